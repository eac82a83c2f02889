// The checksum of TFRecord files.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tfmeta::tfrecord {

// CRC-32C, rotated and offset as the format asks. It uses the CPU's own instruction where there is one.
uint32_t masked_crc(const uint8_t* data, size_t size);

// The same without that instruction, so that tests reach it on any machine.
uint32_t portable_masked_crc(const uint8_t* data, size_t size);

template <typename Unsigned>
Unsigned load_little_endian(const uint8_t* at) {
    Unsigned value = 0;
    for (size_t i = 0; i < sizeof value; ++i) value |= static_cast<Unsigned>(at[i]) << (8 * i);
    return value;
}

}  // namespace tfmeta::tfrecord
