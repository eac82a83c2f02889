// The quick way through a CSV line: a bit for each byte that matters, and arithmetic on those bits.
#include <bitset>

#include "text/csv.h"

namespace tfmeta::text {
namespace {

struct PortableBytes {
    static uint64_t equal(const char* run, char wanted) {
        return hits_in(run, 64, [=](char byte) { return byte == wanted; });
    }
    static size_t place(uint64_t bits) { return lowest_bit(bits | uint64_t{1} << 63); }
    // Each bit becomes the parity of itself and all below it.
    static uint64_t running_parity(uint64_t bits) {
        for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
        return bits;
    }
};

// The quotes of one line.
template <typename Bytes>
struct Quotes {
    uint64_t open = 0, closed = 0, border = 1;  // Of the last byte of the 64 before.
    uint64_t seen = 0, doubled = 0;

    Quoting quoting() const { return doubled ? Quoting::any : seen ? Quoting::tight : Quoting::none; }

    // Clears the `borders` that are quoted. False if the line is not simple.
    bool take(uint64_t quotes, uint64_t line_end, uint64_t& borders) {
        if (quotes | open | closed) {
            const uint64_t inside = Bytes::running_parity(quotes) ^ (0 - open);
            const uint64_t opening = quotes & inside, closing = quotes & ~inside, after_closing = closing << 1 | closed;
            borders &= ~inside;
            const uint64_t stray = opening & ~(borders << 1 | border | after_closing);
            if (stray | (after_closing & ~(borders | opening)) | (inside & line_end)) return false;
            seen |= quotes, doubled |= opening & after_closing;
            open = inside >> 63, closed = closing >> 63;
        }
        border = borders >> 63;
        return true;
    }
};

// Writes the places of the bits in rounds of a fixed length, since a loop over their number is mispredicted.
template <typename Bytes>
void write_places(uint64_t bits, uint32_t base, uint32_t* places) {
    do {
        for (int index = 0; index < 8; ++index, bits &= bits - 1) *places++ = base + uint32_t(Bytes::place(bits));
    } while (bits);
}

template <typename Bytes, bool kQuotes>
Record scan_line(std::string_view text, size_t start, char delimiter, char quote, uint32_t* ends, int64_t width) {
    Quotes<Bytes> quotes;
    int32_t cells = 0;
    for (size_t at = start; text.size() - at >= 64; at += 64) {
        const char* const run = text.data() + at;
        const uint64_t line_ends = Bytes::equal(run, '\n') | Bytes::equal(run, '\r');
        const uint64_t line = line_ends ^ (line_ends - 1);  // Up to the first, or else all.
        uint64_t borders = (Bytes::equal(run, delimiter) | line_ends) & line;
        if (kQuotes && !quotes.take(Bytes::equal(run, quote) & line, line_ends & line, borders)) break;
        if (ends != nullptr && cells < width) write_places<Bytes>(borders, static_cast<uint32_t>(at), ends + cells);
        cells += static_cast<int32_t>(std::bitset<64>(borders).count());
        if (line_ends) return {at + lowest_bit(line_ends), cells, quotes.quoting()};
    }
    return {start, 0};
}

#ifdef TFMETA_AVX2
struct Avx2Bytes {
    TFMETA_AVX2 static uint64_t equal(const char* run, char wanted) {
        uint64_t hits = 0;
        for (int half = 0; half < 64; half += 32) {
            const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(run + half));
            hits |= uint64_t{uint32_t(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(wanted))))}
                    << half;
        }
        return hits;
    }
    TFMETA_AVX2 static size_t place(uint64_t bits) { return _tzcnt_u64(bits); }
    TFMETA_AVX2 static uint64_t running_parity(uint64_t bits) {
        return uint64_t(
            _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(int64_t(bits)), _mm_set1_epi8(-1), 0)));
    }
};

template <bool kQuotes>
TFMETA_AVX2 Record scan_line_avx2(std::string_view text, size_t start, char delimiter, char quote, uint32_t* ends,
                                  int64_t width) {
    return scan_line<Avx2Bytes, kQuotes>(text, start, delimiter, quote, ends, width);
}
#endif

}  // namespace

LineScanner line_scanner(bool quotes, [[maybe_unused]] bool wide) {
#ifdef TFMETA_AVX2
    if (wide) return quotes ? scan_line_avx2<true> : scan_line_avx2<false>;
#endif
    return quotes ? scan_line<PortableBytes, true> : scan_line<PortableBytes, false>;
}

}  // namespace tfmeta::text
