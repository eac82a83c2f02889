// Loading numbers, counting bits, and making bits of bytes.
#pragma once

#include <bitset>

#include "common/cpu.h"

#ifdef TFMETA_X86_FEATURES
#include <emmintrin.h>
#endif

namespace tfmeta {

// The values need not be aligned.
template <typename T>
T load(const void* values, int64_t slot = 0) {
    T value;
    std::memcpy(&value, static_cast<const char*>(values) + slot * static_cast<int64_t>(sizeof(T)), sizeof(T));
    return value;
}

inline int64_t ones_in(uint64_t bits) { return static_cast<int64_t>(std::bitset<64>(bits).count()); }

// Which of 64 bytes, all below 128, are at least `least`.
inline uint64_t bytes_reaching(const uint8_t* bytes, int least) {
    uint64_t bits = 0;
#ifdef TFMETA_X86_FEATURES
    const __m128i lower = _mm_set1_epi8(static_cast<char>(least - 1));
    for (int part = 0; part < 4; ++part) {
        const __m128i some = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes) + part);
        bits |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpgt_epi8(some, lower))) << 16 * part;
    }
#else
    for (int place = 0; place < 64; ++place) bits |= uint64_t{bytes[place] >= least} << place;
#endif
    return bits;
}

}  // namespace tfmeta
