#include "tensors/memory.h"

#include <array>
#include <atomic>

namespace tfmeta::tensors {
namespace {

// It stands before each block. Its alignment is that of a cache line, and what JAX and torch like to be given.
struct alignas(64) Header {
    size_t capacity;
};

constexpr size_t least_kept = size_t{64} << 10, most_kept = size_t{8} << 20;

// Atomic slots in place of a lock, which a forked worker might inherit while it is held.
std::array<std::atomic<Header*>, 8> kept{};
std::atomic<size_t> next_evicted{0};

void release(Header* header) noexcept { ::operator delete(header, std::align_val_t{alignof(Header)}); }

void keep(Header* header) noexcept {
    for (auto& slot : kept) {
        Header* empty = nullptr;
        if (slot.compare_exchange_strong(empty, header)) return;
    }
    release(kept[next_evicted++ % kept.size()].exchange(header));
}

Header* reuse(size_t bytes) {
    for (auto& slot : kept) {
        Header* header = slot.exchange(nullptr);
        if (header == nullptr) continue;
        if (bytes <= header->capacity && header->capacity <= 2 * bytes) return header;
        release(slot.exchange(header));
    }
    return nullptr;
}

}  // namespace

void* take_block(size_t bytes) {
    const bool recycled = least_kept <= bytes && bytes <= most_kept;
    if (Header* header = recycled ? reuse(bytes) : nullptr) return header + 1;
    const size_t capacity = recycled ? bytes + bytes / 8 : bytes;  // The next batch's may be a little larger.
    return new (::operator new(sizeof(Header) + capacity, std::align_val_t{alignof(Header)})) Header{capacity} + 1;
}

void give_back(void* block) noexcept {
    Header* header = static_cast<Header*>(block) - 1;
    if (least_kept <= header->capacity && header->capacity <= most_kept + most_kept / 8) {
        keep(header);
    } else {
        release(header);
    }
}

}  // namespace tfmeta::tensors
