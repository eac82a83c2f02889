// The least and the greatest value of a chunk, as Parquet's statistics order and store them.
#pragma once

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/cpu.h"

namespace tfmeta::writing {

using Extremes = std::optional<std::pair<std::string, std::string>>;

template <typename Number>
using Bits = std::conditional_t<sizeof(Number) == 4, uint32_t, uint64_t>;

template <typename To, typename From>
To same_bits(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

template <typename Number>
std::string as_bytes(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Floats are compared as integers of the same order, which compilers can do on vectors.
template <typename Number>
auto sort_key(Number number) {
    if constexpr (std::is_integral_v<Number>) {
        return number;
    } else {
        using Signed = std::make_signed_t<Bits<Number>>;
        const auto bits = same_bits<Signed>(number);
        return bits ^ (bits >> (8 * sizeof(Signed) - 1) & std::numeric_limits<Signed>::max());
    }
}

// Nothing if there is a NaN, on whose place readers disagree.
template <typename Number>
Extremes extremes_of(const Number* numbers, int64_t count) {
    if (count == 0) return {};
    const auto [low, high] = on_wide_vectors([=] {
        auto least = sort_key(numbers[0]), most = least;
        for (int64_t at = 0; at < count; ++at) {
            least = std::min(least, sort_key(numbers[at])), most = std::max(most, sort_key(numbers[at]));
        }
        return std::pair(least, most);
    });
    if constexpr (std::is_integral_v<Number>) {
        return std::pair(as_bytes(low), as_bytes(high));
    } else {
        const auto number_of = [](auto key) { return same_bits<Number>(sort_key(same_bits<Number>(key))); };
        const Number least = number_of(low), most = number_of(high), zero = 0;
        if (least != least || most != most) return {};
        return std::pair(as_bytes(least == 0 ? -zero : least), as_bytes(most == 0 ? zero : most));  // As specified.
    }
}

// Most words differ in their first eight bytes, and then no call is needed.
inline bool precedes(std::string_view word, std::string_view other) {
    if (word.size() < 8 || other.size() < 8) return word < other;
    const uint64_t differences = eight_bytes(word.data()) ^ eight_bytes(other.data());
    if (differences == 0) return word < other;
    const auto first = static_cast<size_t>(lowest_bit(differences) / 8);
    return static_cast<uint8_t>(word[first]) < static_cast<uint8_t>(other[first]);
}

// Nothing if one is so long that it would swell the footer.
template <typename At>
Extremes extreme_words(At word_at, int64_t count) {
    constexpr size_t kLongest = 4096;
    if (count == 0) return {};
    std::string_view least = word_at(0), most = least;
    for (int64_t at = 1; at < count; ++at) {
        least = std::min(least, word_at(at), precedes), most = std::max(most, word_at(at), precedes);
    }
    if (std::max(least.size(), most.size()) > kLongest) return {};
    return std::pair(std::string(least), std::string(most));
}

}  // namespace tfmeta::writing
