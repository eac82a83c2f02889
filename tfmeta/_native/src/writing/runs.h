// Writes Parquet's encoding of levels and dictionary codes: runs of one number, and runs of numbers packed into bits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace tfmeta::writing {

// The room that `put_runs` and `put_packed` need. They write eight bytes at a time.
inline int64_t room_for_runs(int64_t count, int width) { return (count / 8 + 1) * (width + 2) + 16; }

// Eight numbers of at most 24 bits.
template <typename Number>
uint8_t* put_eight(const Number* numbers, int width, uint8_t* out) {
    uint64_t bits = 0;
    for (int pair = 0, filled = 0; pair < 8; pair += 2) {
        bits |= (numbers[pair] | uint64_t{numbers[pair + 1]} << width) << filled;
        std::memcpy(out, &bits, 8);
        filled += 2 * width;
        out += filled / 8, bits >>= filled & ~7, filled %= 8;
    }
    return out;
}

// The last eight are filled up with zeros.
template <typename Number>
uint8_t* put_packed(const Number* numbers, int64_t count, int width, uint8_t* out) {
    for (; count >= 8; count -= 8, numbers += 8) out = put_eight(numbers, width, out);
    if (count == 0) return out;
    Number last[8] = {};
    std::copy_n(numbers, count, last);
    return put_eight(last, width, out);
}

inline uint8_t* put_repeated(uint32_t number, int64_t count, int width, uint8_t* out) {
    auto head = static_cast<uint64_t>(count) << 1;
    for (; head > 127; head >>= 7) *out++ = static_cast<uint8_t>(head | 128);
    *out++ = static_cast<uint8_t>(head);
    std::memcpy(out, &number, 4);
    return out + (width + 7) / 8;
}

// How many of the numbers equal the first, or 0 unless the first eight do.
template <typename Number>
int64_t repeats(const Number* numbers, int64_t count) {
    const auto differ = [=](int64_t first) {
        uint32_t bits = 0;
        for (int64_t at = 0; at < 8; ++at) bits |= numbers[first + at] ^ numbers[0];
        return bits != 0;
    };
    int64_t length = 0;
    while (length + 8 <= count && !differ(length)) length += 8;
    while (length > 0 && length < count && numbers[length] == numbers[0]) ++length;
    return length;
}

template <typename Number>
uint8_t* put_runs(const Number* numbers, int64_t count, int width, uint8_t* out) {
    constexpr int64_t kLongestPacked = 63 * 8;   // Its head then takes one byte.
    const int64_t worth_a_run = 8 + 32 / width;  // Fewer are smaller when packed.
    for (int64_t done = 0; done < count;) {
        const int64_t most = std::min(count - done, kLongestPacked);
        int64_t packed = 0, repeated = 0;
        while (packed < most && (repeated = repeats(numbers + done + packed, count - done - packed)) < worth_a_run) {
            packed = std::min(packed + 8, most);
        }
        if (packed > 0) {
            *out++ = static_cast<uint8_t>((packed + 7) / 8 << 1 | 1);
            out = put_packed(numbers + done, packed, width, out);
            done += packed;
        }
        if (repeated >= worth_a_run) {
            out = put_repeated(numbers[done], repeated, width, out);
            done += repeated;
        }
    }
    return out;
}

inline int width_of(int64_t highest) {
    int width = 1;
    while (highest >> width != 0) ++width;
    return width;
}

}  // namespace tfmeta::writing
