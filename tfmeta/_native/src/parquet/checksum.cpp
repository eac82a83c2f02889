#include "parquet/checksum.h"

#include <array>

#include "common/cpu.h"

#ifdef TFMETA_X86_FEATURES
#include <immintrin.h>
#endif

namespace tfmeta::parquet {

#ifdef TFMETA_X86_FEATURES
namespace {

// A remainder times a power of x. Its lowest bit stands for x^31.
constexpr uint32_t times_x(uint32_t remainder, int power) {
    for (; power > 0; --power) remainder = remainder >> 1 ^ (remainder & 1 ? 0xEDB88320 : 0);
    return remainder;
}

constexpr std::array<uint32_t, 256> make_table() {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < 256; ++byte) table[byte] = times_x(byte, 8);
    return table;
}

uint32_t by_bytes(uint32_t remainder, const uint8_t* at, const uint8_t* end) {
    static constexpr auto kTable = make_table();
    for (; at < end; ++at) remainder = remainder >> 8 ^ kTable[(remainder ^ *at) & 0xFF];
    return remainder;
}

// Sixteen bytes have the same remainder as their product, where that is added `kBytes` further on.
template <int kBytes>
__attribute__((target("pclmul"))) __m128i moved(__m128i bytes) {
    constexpr uint32_t kOne = 0x80000000;
    constexpr int64_t kFirst = times_x(kOne, 8 * kBytes + 31), kSecond = times_x(kOne, 8 * kBytes - 33);
    const __m128i factors = _mm_set_epi64x(kSecond, kFirst);
    return _mm_xor_si128(_mm_clmulepi64_si128(bytes, factors, 0x00), _mm_clmulepi64_si128(bytes, factors, 0x11));
}

constexpr int kLanes = 4, kStride = 16 * kLanes;

// Folds a page of at least kStride bytes into its last few.
__attribute__((target("pclmul"))) uint32_t by_folding(Bytes page) {
    const auto next = [&] {
        page.at += 16;
        return _mm_loadu_si128(reinterpret_cast<const __m128i*>(page.at - 16));
    };
    __m128i lanes[kLanes];
    for (__m128i& lane : lanes) lane = next();
    lanes[0] = _mm_xor_si128(lanes[0], _mm_cvtsi32_si128(-1));
    while (page.size() >= kStride)
        for (__m128i& lane : lanes) lane = _mm_xor_si128(moved<kStride>(lane), next());
    __m128i all = lanes[0];
    for (int lane = 1; lane < kLanes; ++lane) all = _mm_xor_si128(moved<16>(all), lanes[lane]);
    while (page.size() >= 16) all = _mm_xor_si128(moved<16>(all), next());
    const auto* folded = reinterpret_cast<const uint8_t*>(&all);
    return by_bytes(by_bytes(0, folded, folded + 16), page.at, page.end);
}

}  // namespace

std::optional<uint32_t> quick_crc32(Bytes page) {
    if (!__builtin_cpu_supports("pclmul")) return {};
    return ~(page.size() < kStride ? by_bytes(~0u, page.at, page.end) : by_folding(page));
}
#else
std::optional<uint32_t> quick_crc32(Bytes) { return {}; }
#endif

}  // namespace tfmeta::parquet
