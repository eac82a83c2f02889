// Memory for the arrays that a conversion makes.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <new>

namespace tfmeta::tensors {

// Large blocks come from Arrow's pool, which keeps freed memory. The system's allocator would return
// them to the kernel after every batch, and faulting their pages in again takes longer than the conversion.
void* take_block(size_t bytes);
void give_back(void* block) noexcept;

struct GiveBack {
    void operator()(void* block) const noexcept { give_back(block); }
};

template <typename Item>
using Buffer = std::unique_ptr<Item[], GiveBack>;

// Not initialised.
template <typename Item>
Buffer<Item> allocate(size_t count) {
    if (count > std::numeric_limits<size_t>::max() / 2 / sizeof(Item)) throw std::bad_alloc();
    return Buffer<Item>(static_cast<Item*>(take_block(count * sizeof(Item))));
}

}  // namespace tfmeta::tensors
