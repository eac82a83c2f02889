// Parses four cells at a time. Each lies at the right of its own sixteen bytes, so no branch depends on its length.
#include "text/csv_cells.h"

namespace tfmeta::text {

#ifdef TFMETA_AVX2
namespace {

constexpr size_t kSlot = 16;  // The bytes of a cell in a vector. As the place of a mark, it stands for none.

struct Tables {
    uint8_t last_bytes[kSlot + 1][kSlot];    // By a length: a mask of so many bytes at the right.
    uint8_t without_mark[kSlot + 1][kSlot];  // By the place of the mark: the shuffle that closes its gap.
    double scale[kSlot + 1];                 // By the same: what the digits are divided by.
};

constexpr Tables make_tables() {
    constexpr uint8_t kZero = 0x80;
    Tables tables{};
    for (size_t index = 0; index <= kSlot; ++index) {
        for (size_t byte = 0; byte < kSlot; ++byte) {
            tables.last_bytes[index][byte] = byte + index >= kSlot ? 0xff : 0;
            const bool moves = index < kSlot && byte <= index;
            tables.without_mark[index][byte] = static_cast<uint8_t>(!moves ? byte : byte ? byte - 1 : kZero);
        }
        tables.scale[index] = index < kSlot ? kScales[kSlot - 1 - index] : 1;
    }
    return tables;
}

alignas(kSlot) constexpr Tables kTables = make_tables();

TFMETA_AVX2 __m256i both(const void* low, const void* high) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(low))),
                                   _mm_loadu_si128(static_cast<const __m128i*>(high)), 1);
}

TFMETA_AVX2 __m256i all(int byte) { return _mm256_set1_epi8(static_cast<char>(byte)); }

// In each half, a mask of the byte at this place.
TFMETA_AVX2 __m256i byte_at(size_t place) {
    const uint8_t *from = kTables.last_bytes[kSlot - place], *after = kTables.last_bytes[kSlot - place - 1];
    return both(from, from) ^ both(after, after);
}

// Two cells, one in each half of every vector.
struct Pair {
    __m256i digits;  // Their values, with zeros on their left.
    __m256i minus;   // Not all 0 where the cell has a sign.
    __m256i flaws;   // Not all 0 where the cell is left to others.
    size_t low_mark = kSlot, high_mark = kSlot;

    // A cell that is too long is taken as empty, which is a flaw.
    TFMETA_AVX2 Pair(std::string_view low, std::string_view high) {
        const __m256i inside = both(kTables.last_bytes[low.size() <= kSlot ? low.size() : 0],
                                    kTables.last_bytes[high.size() <= kSlot ? high.size() : 0]);
        const __m256i bytes = both(low.data() + low.size() - kSlot, high.data() + high.size() - kSlot);
        const __m256i first = inside & ~_mm256_slli_si256(inside, 1);
        minus = _mm256_cmpeq_epi8(bytes, all('-')) & first;
        const __m256i unsigned_part = inside ^ minus;
        digits = (bytes ^ all('0')) & unsigned_part;
        flaws = byte_at(kSlot - 1) & ~unsigned_part;
    }

    TFMETA_AVX2 void remove_mark(__m256i mark, __m256i refused_places) {
        const __m256i marks = _mm256_cmpeq_epi8(digits, mark);
        const auto bits = static_cast<uint32_t>(_mm256_movemask_epi8(marks));
        low_mark = _tzcnt_u32(bits | 1 << kSlot), high_mark = _tzcnt_u32(bits >> kSlot | 1 << kSlot);
        digits = _mm256_shuffle_epi8(digits, both(kTables.without_mark[low_mark], kTables.without_mark[high_mark]));
        flaws |= marks & refused_places;
    }

    TFMETA_AVX2 __m256i flaws_or_letters() const { return flaws | _mm256_subs_epu8(digits, all(9)); }

    TFMETA_AVX2 __m256i digits_in_fours() const {
        return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10)),
                                 _mm256_set1_epi32(1 << 16 | 100));
    }
};

// For each of four cells, 64 bits that are set if its half of `even` or `odd` is all 0.
TFMETA_AVX2 __m256i are_zero(__m256i even, __m256i odd) {
    return _mm256_cmpeq_epi64(_mm256_packs_epi16(even, odd), _mm256_setzero_si256());
}

// For each of four cells, the numbers that its first and last eight digits spell.
TFMETA_AVX2 __m256i digits_in_eights(const Pair& even, const Pair& odd) {
    return _mm256_madd_epi16(_mm256_packs_epi32(even.digits_in_fours(), odd.digits_in_fours()),
                             _mm256_set1_epi32(1 << 16 | 10000));
}

TFMETA_AVX2 void store(const Pair& even, const Pair& odd, int64_t* values) {
    const __m256i eights = digits_in_eights(even, odd), negative = ~are_zero(even.minus, odd.minus);
    const __m256i magnitudes =
        _mm256_add_epi64(_mm256_mul_epu32(eights, _mm256_set1_epi64x(100'000'000)), _mm256_srli_epi64(eights, 32));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(values), _mm256_sub_epi64(magnitudes ^ negative, negative));
}

// The product is exact. So is the sum, unless there is no mark, and so a number is rounded once.
TFMETA_AVX2 void store(const Pair& even, const Pair& odd, double* values) {
    const __m256i eights =
        _mm256_permutevar8x32_epi32(digits_in_eights(even, odd), _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    const __m256d magnitudes = _mm256_cvtepi32_pd(_mm256_castsi256_si128(eights)) * _mm256_set1_pd(1e8) +
                               _mm256_cvtepi32_pd(_mm256_extracti128_si256(eights, 1));
    const double* const scale = kTables.scale;
    const __m256d scales =
        _mm256_setr_pd(scale[even.low_mark], scale[odd.low_mark], scale[even.high_mark], scale[odd.high_mark]);
    const __m256d signs = _mm256_andnot_pd(_mm256_castsi256_pd(are_zero(even.minus, odd.minus)), _mm256_set1_pd(-0.0));
    _mm256_storeu_pd(values, _mm256_or_pd(magnitudes / scales, signs));
}

template <bool kTight, typename T>
TFMETA_AVX2 uint64_t parse_in_fours(const Cells cells, const Numerals& numerals, T* values) {
    const __m256i mark = all(numerals.mark ^ '0');
    const __m256i refused_places = byte_at(kSlot - 1) | byte_at(numerals.doubtful ? kSlot - 4 : kSlot - 1);
    size_t row = 0;
    while (row < cells.rows && cells.borders[row * cells.stride + 1] <= kSlot) ++row;  // Too near the text's start.
    uint64_t parsed = 0;
    for (; row + 4 <= cells.rows; row += 4) {
        Pair even(cells.bare<kTight>(row), cells.bare<kTight>(row + 2));
        Pair odd(cells.bare<kTight>(row + 1), cells.bare<kTight>(row + 3));
        if constexpr (std::is_floating_point_v<T>) {
            even.remove_mark(mark, refused_places);
            odd.remove_mark(mark, refused_places);
        }
        store(even, odd, values + row);
        const __m256i sound = are_zero(even.flaws_or_letters(), odd.flaws_or_letters());
        parsed |= static_cast<uint64_t>(_mm256_movemask_pd(_mm256_castsi256_pd(sound))) << row;
    }
    return parsed;
}

template <typename T>
uint64_t parse_if_wide(const Cells& cells, const Numerals& numerals, T* values) {
    if (!cells.syntax.wide) return 0;
    return cells.quoting == Quoting::tight ? parse_in_fours<true>(cells, numerals, values)
                                           : parse_in_fours<false>(cells, numerals, values);
}

}  // namespace

uint64_t parse_side_by_side(const Cells& cells, const Numerals& numerals, int64_t* values) {
    return parse_if_wide(cells, numerals, values);
}
uint64_t parse_side_by_side(const Cells& cells, const Numerals& numerals, double* values) {
    return parse_if_wide(cells, numerals, values);
}
#else
uint64_t parse_side_by_side(const Cells&, const Numerals&, int64_t*) { return 0; }
uint64_t parse_side_by_side(const Cells&, const Numerals&, double*) { return 0; }
#endif

}  // namespace tfmeta::text
