// Parses the plainest spellings of numbers. It never blames a cell: what it leaves, numbers.py examines.
#pragma once

#include "text/text.h"

namespace tfmeta::text {

inline constexpr double kScales[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                     1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
inline constexpr double kSigns[] = {1, -1};

// Both operands are exact, or else the divisor is 1, so the result is rounded once, and correctly.
inline double scaled(uint64_t digits, size_t decimals, bool negative) {
    return static_cast<double>(static_cast<int64_t>(digits)) / kScales[decimals] * kSigns[negative];
}

#ifdef TFMETA_SSE2
// Up to sixteen characters at the right of a vector. Each digit is its value, and all on their left are 0.
class Digits {
  public:
    // The sixteen bytes before `end` are readable.
    Digits(const char* end, size_t count)
        : values_(_mm_and_si128(_mm_xor_si128(load(end - 16), all('0')), last(count))) {}

    // Closes the gap of the first mark, and gives the place that it had, or 16.
    size_t remove(char mark) {
        static constexpr uint8_t kStaying[] = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 16};
        const size_t place = lowest_bit(bits(_mm_cmpeq_epi8(values_, all(mark ^ '0'))) | 1 << 16);
        const __m128i staying = last(kStaying[place]);
        values_ = _mm_or_si128(_mm_and_si128(staying, values_), _mm_andnot_si128(staying, _mm_slli_si128(values_, 1)));
        return place;
    }

    bool are_all_digits() const { return bits(_mm_adds_epu8(values_, all(0x80 - 10))) == 0; }

    // Joins them in pairs, then in fours, then in eights.
    uint64_t number() const {
        const __m128i pairs = _mm_srli_epi16(_mm_mullo_epi16(values_, _mm_set1_epi16(10 << 8 | 1)), 8);
        const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
        const __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
        const auto halves = static_cast<uint64_t>(_mm_cvtsi128_si64(eights));
        return (halves & UINT32_MAX) * 100'000'000 + (halves >> 32);
    }

  private:
    static __m128i load(const void* at) { return _mm_loadu_si128(static_cast<const __m128i*>(at)); }
    static __m128i all(int byte) { return _mm_set1_epi8(static_cast<char>(byte)); }
    static uint32_t bits(__m128i flags) { return static_cast<uint32_t>(_mm_movemask_epi8(flags)); }
    static __m128i last(size_t count) {
        alignas(32) static constexpr int64_t kEdge[] = {0, 0, -1, -1};
        return load(reinterpret_cast<const char*>(kEdge) + count);
    }

    __m128i values_;
};
#endif

// Parses cells that lie in `source` and are not empty. With `doubtful`, a float with three decimals is left.
struct Numerals {
    std::string_view source;
    char mark;
    bool doubtful;

    // Of the form -12 or -12.0.
    bool parse_slowly(std::string_view cell, int64_t& number) const;
    // Of the form -1.5e3.
    bool parse_slowly(std::string_view cell, double& number) const;

    // Takes only a sign and sixteen more characters, but with no branch that depends on how many.
    template <typename T>
    bool parse_quickly([[maybe_unused]] std::string_view cell, [[maybe_unused]] T& number) const {
#ifdef TFMETA_SSE2
        const char* const end = cell.data() + cell.size();
        const bool negative = cell[0] == '-';
        const size_t length = cell.size() - negative;
        if (length - 1 >= 16 || end - source.data() < 16) return false;
        Digits digits(end, length);
        if constexpr (std::is_integral_v<T>) {
            if (!digits.are_all_digits()) return false;
            number = (static_cast<T>(digits.number()) ^ -T{negative}) + negative;
        } else {
            static constexpr uint8_t kDecimals[] = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0};
            const size_t place = digits.remove(mark);
            if (!digits.are_all_digits() || (doubtful && place == 12) || (place == 15 && length == 1)) return false;
            number = scaled(digits.number(), kDecimals[place], negative);
        }
        return true;
#else
        return false;
#endif
    }
};

}  // namespace tfmeta::text
