#include "tfrecord/crc.h"

#include <array>
#include <cstring>

#if defined(__x86_64__) || defined(_M_X64)
#include <nmmintrin.h>
#define CRC_OF_WORD(crc, word) static_cast<uint32_t>(_mm_crc32_u64(crc, word))
#define CRC_OF_BYTE _mm_crc32_u8
#ifdef _MSC_VER
#include <intrin.h>
#endif
#if defined(__GNUC__) || defined(__clang__)
#define CRC_TARGET __attribute__((target("sse4.2")))
#endif
#elif defined(__aarch64__) && defined(__ARM_FEATURE_CRC32)
#include <arm_acle.h>
#define CRC_OF_WORD __crc32cd
#define CRC_OF_BYTE __crc32cb
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#ifdef __clang__
#define CRC_OF_WORD __builtin_arm_crc32cd
#define CRC_OF_BYTE __builtin_arm_crc32cb
#define CRC_TARGET __attribute__((target("crc")))
#else
#define CRC_OF_WORD __builtin_aarch64_crc32cx
#define CRC_OF_BYTE __builtin_aarch64_crc32cb
#define CRC_TARGET __attribute__((target("+crc")))
#endif
#endif

#ifndef CRC_TARGET
#define CRC_TARGET
#endif

namespace tfmeta::tfrecord {
namespace {

constexpr uint32_t kCastagnoli = 0x82F63B78;

constexpr std::array<uint32_t, 256> make_table() {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) ? kCastagnoli : 0);
        table[byte] = crc;
    }
    return table;
}

// For a CPU without the instruction.
uint32_t table_crc(const uint8_t* data, size_t size) {
    static constexpr auto table = make_table();
    uint32_t crc = ~0u;
    for (; size > 0; ++data, --size) crc = (crc >> 8) ^ table[(crc ^ *data) & 0xFF];
    return ~crc;
}

#ifdef CRC_OF_WORD
CRC_TARGET uint32_t hardware_crc(const uint8_t* data, size_t size) {
    uint32_t crc = ~0u;
    for (; size >= 8; data += 8, size -= 8) {
        uint64_t word;
        std::memcpy(&word, data, 8);
        crc = CRC_OF_WORD(crc, word);
    }
    for (; size > 0; ++data, --size) crc = CRC_OF_BYTE(crc, *data);
    return ~crc;
}

bool has_hardware_crc() {
#if defined(_M_X64)
    int registers[4];
    __cpuid(registers, 1);
    return (registers[2] >> 20) & 1;
#elif defined(__x86_64__)
    __builtin_cpu_init();
    return __builtin_cpu_supports("sse4.2");
#elif defined(__ARM_FEATURE_CRC32)
    return true;
#else
    return (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
#endif
}

const auto best_crc = has_hardware_crc() ? hardware_crc : table_crc;
#else
const auto best_crc = table_crc;
#endif

uint32_t mask(uint32_t crc) { return ((crc >> 15) | (crc << 17)) + 0xA282EAD8u; }

}  // namespace

uint32_t masked_crc(const uint8_t* data, size_t size) { return mask(best_crc(data, size)); }

uint32_t portable_masked_crc(const uint8_t* data, size_t size) { return mask(table_crc(data, size)); }

}  // namespace tfmeta::tfrecord
