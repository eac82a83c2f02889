// Most records are spelled like the one before, but for their values. Comparing is quicker than parsing them.
#pragma once

#include <vector>

#include "text/json.h"

namespace tfmeta::text {

// The text around the values of one sound object. An object that has the same text around sound values is sound too,
// and has the same keys in the same order.
class JsonTemplate {
  public:
    explicit JsonTemplate(std::string_view text) : text_(text) {}

    // `values` are all those of the sound object between `start` and `end`.
    void learn(size_t start, size_t end, const Token* values, size_t count) {
        borders_.clear();
        const char* from = text_.data() + start;
        for (const Token* value = values; value != values + count; ++value) {
            const size_t quoted = value->kind == kString;
            borders_.emplace_back(from, static_cast<size_t>(value->text.data() - quoted - from));
            from = value->text.data() + value->text.size() + quoted;
        }
        borders_.emplace_back(from, static_cast<size_t>(text_.data() + end - from));
    }

    void forget() { borders_.clear(); }

    // Whether the span fits the template. If so, `values` has its values.
    bool fits(JsonScanner& scanner, size_t start, size_t end, Token* values) const {
        if (borders_.empty() || text_.size() - end < kReach) return false;
        const char *at = text_.data() + start, *const stop = text_.data() + end;
        for (const std::string_view *border = borders_.data(), *last = &borders_.back();; ++border, ++values) {
            if (stop - at < static_cast<ptrdiff_t>(border->size()) || !starts_with(at, *border)) return false;
            at += border->size();
            if (border == last) return at == stop;
            if (const char* const after = past_short_value(at, *values)) {
                at = after;
            } else if (scanner.member_value(static_cast<size_t>(at - text_.data()), end, *values)) {
                at = text_.data() + scanner.position();
            } else {
                return false;
            }
        }
    }

  private:
    static constexpr size_t kShort = 32, kReach = 2 * kShort;  // Bytes may be loaded this far past a span.

#ifdef TFMETA_SSE2
    static __m128i load(const char* at) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(at)); }
    static __m128i all(char byte) { return _mm_set1_epi8(byte); }
    static uint64_t bits(__m128i flags) { return static_cast<uint32_t>(_mm_movemask_epi8(flags)); }
    static __m128i at_most(__m128i bytes, char limit) { return _mm_cmpeq_epi8(_mm_min_epu8(bytes, all(limit)), bytes); }

    static uint64_t digits(const char* at) { return bits(at_most(_mm_xor_si128(load(at), all('0')), 9)); }
    static uint64_t string_stops(const char* at) {
        const __m128i bytes = load(at);
        const __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, all('"')), _mm_cmpeq_epi8(bytes, all('\\')));
        return bits(_mm_or_si128(marks, at_most(bytes, 0x1f)));
    }

    // The border lies in an earlier span, so bytes past it can be loaded too.
    static bool starts_with(const char* at, std::string_view border) {
        if (border.size() > 16) return std::memcmp(at, border.data(), border.size()) == 0;
        return size_t(lowest_bit(~bits(_mm_cmpeq_epi8(load(at), load(border.data()))))) >= border.size();
    }

    // Takes a short string without escapes, or a short number without an exponent. Null for any other text.
    static const char* past_short_value(const char* at, Token& token) {
        if (*at == '"') {
            const size_t size = lowest_bit(string_stops(at + 1) | string_stops(at + 17) << 16 | uint64_t{1} << kShort);
            token = {{at + 1, size}, kString};
            return at[size + 1] == '"' ? at + size + 2 : nullptr;
        }
        const uint64_t others = ~(digits(at) | digits(at + 16) << 16);
        const size_t sign = *at == '-', whole = lowest_bit(others >> sign), point = sign + whole;
        const size_t marks = at[point] == '.', decimals = lowest_bit(others >> (point + marks));
        const size_t size = point + marks + decimals;
        token = {{at, size}, kNumber};
        const bool is_sound = (whole > 0) & ((whole == 1) | (at[sign] != '0')) & (decimals >= marks);
        return is_sound && size < kShort && (at[size] | 0x20) != 'e' ? at + size : nullptr;
    }
#else
    static bool starts_with(const char* at, std::string_view border) {
        return std::memcmp(at, border.data(), border.size()) == 0;
    }
    static const char* past_short_value(const char*, Token&) { return nullptr; }
#endif

    const std::string_view text_;
    std::vector<std::string_view> borders_;  // Before each value, and after the last.
};

}  // namespace tfmeta::text
