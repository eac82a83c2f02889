// Memory for large hash tables, which take several times as long to fill and to probe in pages of 4 KB.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace tfmeta {

// Gives an empty vector its size. Where the system has large pages on request, it asks for them first.
template <typename Item>
void resize_in_large_pages(std::vector<Item>& items, size_t count) {
    items.reserve(count);
#if defined(MADV_HUGEPAGE)
    constexpr uintptr_t kPage = 2 << 20;
    const auto start = reinterpret_cast<uintptr_t>(items.data());
    const uintptr_t first = (start + kPage - 1) / kPage * kPage, last = (start + count * sizeof(Item)) / kPage * kPage;
    if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);  // A refusal does no harm.
#endif
    items.resize(count);
}

}  // namespace tfmeta
