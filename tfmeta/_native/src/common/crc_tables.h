// CRC-32 by tables, for any polynomial and any CPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tfmeta {

// Row k gives the remainder of a byte that k zero bytes follow, so that eight bytes are taken at a step.
using CrcTables = std::array<std::array<uint32_t, 256>, 8>;

inline CrcTables make_crc_tables(uint32_t polynomial) {
    CrcTables tables{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
        uint32_t crc = byte;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) ? polynomial : 0);
            table[byte] = crc;
        }
    }
    return tables;
}

// The remainder after more data. A checksum starts from all ones, and is inverted at the end.
template <uint32_t kPolynomial>
uint32_t extend_crc(uint32_t crc, const uint8_t* data, size_t size) {
    static const CrcTables tables = make_crc_tables(kPolynomial);
    for (; size >= 8; data += 8, size -= 8) {
        const uint64_t before = crc;
        crc = 0;
        for (size_t i = 0; i < 8; ++i) crc ^= tables[7 - i][(data[i] ^ before >> (8 * i)) & 0xFF];
    }
    for (; size > 0; ++data, --size) crc = (crc >> 8) ^ tables[0][(crc ^ *data) & 0xFF];
    return crc;
}

}  // namespace tfmeta
