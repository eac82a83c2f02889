// What differs from one CPU or compiler to the next.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef _MSC_VER
#include <intrin.h>
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define TFMETA_X86_FEATURES
#endif

namespace tfmeta {

// The first byte is the lowest, on every platform that the module is built for.
inline uint64_t eight_bytes(const void* at) {
    uint64_t word;
    std::memcpy(&word, at, 8);
    return word;
}

// Of bits that are not all 0.
inline int lowest_bit(uint64_t bits) {
#ifdef _MSC_VER
    unsigned long place;
    _BitScanForward64(&place, bits);
    return static_cast<int>(place);
#else
    return __builtin_ctzll(bits);
#endif
}

inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
}

#ifdef TFMETA_X86_FEATURES
template <typename Work>
__attribute__((target("avx2"), flatten)) auto with_avx2(Work work) {
    return work();
}
#endif

// The result of `work()`, which is compiled twice, and runs on wide vectors where the CPU has them.
template <typename Work>
auto on_wide_vectors(Work work) {
#ifdef TFMETA_X86_FEATURES
    if (__builtin_cpu_supports("avx2")) return with_avx2(work);
#endif
    return work();
}

}  // namespace tfmeta
