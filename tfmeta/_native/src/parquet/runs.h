// Parquet's encoding of levels and dictionary codes: runs of one number, and runs of numbers packed into bits.
#pragma once

#include <algorithm>
#include <cstring>

#include "common/cpu.h"
#include "parquet/bytes.h"

#ifdef TFMETA_X86_FEATURES
#include <immintrin.h>
#endif

namespace tfmeta::parquet {

// Takes one run of numbers of `width` bits, and returns how many of them are used, which is at most `wanted`.
// Calls `repeated(used, number)` or `packed(used, bits)`.
template <typename Repeated, typename Packed>
int64_t take_run(Bytes& input, int width, int64_t wanted, Repeated repeated, Packed packed) {
    const auto head = static_cast<int64_t>(input.varint(31));
    const int64_t length = head & 1 ? head / 2 * 8 : head / 2, used = std::min(length, wanted);
    require(length > 0 && length <= INT32_MAX);
    if (head & 1) {
        packed(used, input.take(length / 8 * width).at);
    } else {
        repeated(used, input.little_endian((width + 7) / 8));
    }
    return used;
}

// Goes through `count` numbers of `width` bits. Calls `repeated(first, length, number)` or
// `packed(first, length, bits)` for each run, where `first` counts the numbers before it.
template <typename Repeated, typename Packed>
void each_run(Bytes input, int width, int64_t count, Repeated repeated, Packed packed) {
    for (int64_t first = 0; first < count;) {
        first += take_run(
            input, width, count - first, [&](int64_t length, uint32_t number) { repeated(first, length, number); },
            [&](int64_t length, const uint8_t* bits) { packed(first, length, bits); });
    }
}

// Whether a flat page's definition levels are one run of 1, as writers give them where no value is null.
inline bool has_no_nulls(Bytes levels, int64_t count) {
    bool are_ones = false;
    const auto repeated = [&](int64_t, uint32_t level) { are_ones = level == 1; };
    return take_run(levels, 1, count, repeated, [](int64_t, const uint8_t*) {}) == count && are_ones;
}

// Unpacks numbers of one width, eight at a time. Both sides must have a Buffer's slack.
class Unpacker {
  public:
    static constexpr int kWidest = 25;  // With its offset in a byte, a number then lies within four.

    explicit Unpacker(int width) : width_(width) {
        require(width <= kWidest);
        for (int number = 0; number < 8; ++number) {
            const int bit = number * width - (number < 4 ? 0 : width / 2 * 8);  // From the start of its half.
            shifts_[number] = static_cast<uint32_t>(bit % 8);
            for (int byte = 0; byte < 4; ++byte) sources_[4 * number + byte] = static_cast<uint8_t>(bit / 8 + byte);
        }
    }

    void operator()(const uint8_t* bits, int64_t count, uint32_t* numbers) const {
#ifdef TFMETA_X86_FEATURES
        if (__builtin_cpu_supports("avx2")) return shuffled(bits, count, numbers);
#endif
        for (int64_t i = 0; i < count; ++i) numbers[i] = one(bits, i);
    }

    uint32_t one(const uint8_t* bits, int64_t place) const {
        uint32_t word;
        std::memcpy(&word, bits + place * width_ / 8, 4);
        return word >> (place * width_ % 8) & mask();
    }

  private:
    uint32_t mask() const { return (uint32_t{1} << width_) - 1; }

#ifdef TFMETA_X86_FEATURES
    __attribute__((target("avx2"))) void shuffled(const uint8_t* bits, int64_t count, uint32_t* numbers) const {
        const __m256i sources = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(sources_));
        const __m256i shifts = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(shifts_));
        const __m256i masks = _mm256_set1_epi32(static_cast<int>(mask()));
        for (int64_t i = 0, step = width_; i < count; i += 8, bits += step) {
            const __m256i halves = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(bits + step / 2),
                                                       reinterpret_cast<const __m128i*>(bits));
            const __m256i words = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, sources), shifts);
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(numbers + i), _mm256_and_si256(words, masks));
        }
    }
#endif

    int width_;
    uint8_t sources_[32];
    uint32_t shifts_[8];
};

// Eight packed levels, a byte each. Each step moves the upper half of every part up.
inline uint64_t spread(uint64_t bits, int width) {
    const auto split = [](uint64_t parts, int size, int step, uint64_t each) {
        const uint64_t mask = ((uint64_t{1} << size) - 1) * each;
        return (parts & mask) | (parts >> size & mask) << step;
    };
    return split(split(split(bits, 4 * width, 32, 1), 2 * width, 16, 0x100000001), width, 8, 0x1000100010001);
}

constexpr int kHighestLevel = 15;

// A page's levels, a byte each, into memory with a Buffer's slack. A damaged page may give one above `highest`.
inline void unpack_levels(Bytes input, int highest, int64_t count, uint8_t* levels) {
    const int width = 1 + (highest > 1) + (highest > 3) + (highest > 7);
    const auto repeated = [=](int64_t first, int64_t length, uint32_t level) {
        require(level <= static_cast<uint32_t>(highest));
        std::memset(levels + first, static_cast<int>(level), 64);  // Most runs are short, and this needs no call.
        if (length > 64) std::memset(levels + first, static_cast<int>(level), static_cast<size_t>(length));
    };
    const auto packed = [=](int64_t first, int64_t length, const uint8_t* bits) {
        for (int64_t i = first; i < first + length; i += 8, bits += width) {
            const uint64_t eight = spread(eight_bytes(bits), width);
            std::memcpy(levels + i, &eight, 8);
        }
    };
    each_run(input, width, count, repeated, packed);
}

inline const uint8_t* read_levels(Bytes input, int highest, int64_t count, Buffer& into) {
    uint8_t* const levels = into.room(count);
    unpack_levels(input, highest, count, levels);
    return levels;
}

}  // namespace tfmeta::parquet
