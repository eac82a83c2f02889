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

#ifdef __GNUC__
#define TFMETA_PREFETCH(address) __builtin_prefetch(address)
#else
#define TFMETA_PREFETCH(address) static_cast<void>(address)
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

#ifdef TFMETA_X86_FEATURES
template <typename Work>
__attribute__((target("avx2"), flatten)) auto with_avx2(Work work) {
    return work();
}

template <typename Work>
__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl"), flatten)) auto with_avx512(Work work) {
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

// The same with a third version, for vectors of a whole cache line. That one may fuse a product with a sum.
template <typename Work>
auto on_widest_vectors(Work work) {
#ifdef TFMETA_X86_FEATURES
    // The first CPUs with such vectors slow down for them, and lack VBMI.
    if (__builtin_cpu_supports("avx512vbmi")) return with_avx512(work);
#endif
    return on_wide_vectors(work);
}

}  // namespace tfmeta
