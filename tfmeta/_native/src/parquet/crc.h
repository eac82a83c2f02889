// The checksum of Parquet's pages, which is that of gzip.
#pragma once

#include "common/cpu.h"
#include "common/crc_tables.h"
#include "parquet/bytes.h"

#ifdef TFMETA_X86_FEATURES
#include <immintrin.h>
#endif

namespace tfmeta::parquet {

constexpr uint32_t kGzipPolynomial = 0xEDB88320;

#ifdef TFMETA_X86_FEATURES
// Folds all whole runs of 64 bytes into one with the same remainder, and returns that remainder.
__attribute__((target("pclmul"))) inline uint32_t folded_crc(Bytes& page) {
    // x^(512 - 32) and x^(512 + 32) modulo the polynomial, with their bits reversed.
    const __m128i factors = _mm_set_epi64x(0x1C6E41596, 0x154442BD4);
    __m128i lanes[4];
    const auto* at = reinterpret_cast<const __m128i*>(page.at);
    for (__m128i& lane : lanes) lane = _mm_loadu_si128(at++);
    lanes[0] = _mm_xor_si128(lanes[0], _mm_cvtsi32_si128(-1));
    for (int64_t runs = page.take(page.size() / 64 * 64).size() / 64; runs > 1; --runs) {
        for (__m128i& lane : lanes) {
            const __m128i low = _mm_clmulepi64_si128(lane, factors, 0x00);
            const __m128i high = _mm_clmulepi64_si128(lane, factors, 0x11);
            lane = _mm_xor_si128(_mm_xor_si128(low, high), _mm_loadu_si128(at++));
        }
    }
    return extend_crc<kGzipPolynomial>(0, reinterpret_cast<const uint8_t*>(lanes), sizeof lanes);
}
#endif

inline uint32_t page_crc(Bytes page) {
    uint32_t crc = ~0u;
#ifdef TFMETA_X86_FEATURES
    if (page.size() >= 64 && __builtin_cpu_supports("pclmul")) crc = folded_crc(page);
#endif
    return ~extend_crc<kGzipPolynomial>(crc, page.at, static_cast<size_t>(page.size()));
}

}  // namespace tfmeta::parquet
