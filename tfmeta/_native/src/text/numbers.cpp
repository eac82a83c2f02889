#include "text/numbers.h"

#include <charconv>

#include "common/arrow_c.h"

namespace tfmeta::text {
namespace {

constexpr uint64_t kTens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
constexpr size_t kDigitsThatFit = 19;  // In 64 unsigned bits, whichever they are.

// Joins eight digit bytes in pairs, then in fours, then whole. Zero bytes count as zeros.
uint64_t decimal(uint64_t bytes) {
    bytes = ((bytes & 0x0f0f0f0f0f0f0f0f) * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    bytes = (bytes * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return bytes * (uint64_t{10000} << 32 | 1) >> 32;
}

// The number that the first `count` of eight bytes spell.
uint64_t leading_number(uint64_t bytes, size_t count) { return decimal(bytes << (32 - 4 * count) << (32 - 4 * count)); }

size_t leading_digits(uint64_t bytes) {
    const uint64_t others = non_digits(bytes);
    return others ? lowest_bit(others) / 8 : 8;
}

// One cell. Bytes up to `readable` may be loaded, though only those up to `end` count.
struct Cursor {
    const char *at, *end, *readable;

    bool take(char byte) {
        const bool found = at < end && *at == byte;
        at += found;
        return found;
    }

    // Appends the digits that follow to `number`, eight at a time, and says how many there were. It may wrap.
    size_t digits(uint64_t& number) {
        const char* const first = at;
        for (size_t count = 8; count == 8 && at < end; at += count) {
            const uint64_t bytes = load();
            count = std::min<size_t>(leading_digits(bytes), end - at);
            number = number * kTens[count] + leading_number(bytes, count);
        }
        return at - first;
    }

  private:
    uint64_t load() const {
        if (readable - at >= 8) return eight_bytes(at);
        char last[8] = {};
        std::copy(at, readable, last);
        return eight_bytes(last);
    }
};

// Doubles are mostly written with 17 digits, which only x86's long double holds exactly. Rounding its quotient
// once more gives the nearest double, unless the quotient lies just halfway between two.
bool scale_many_digits([[maybe_unused]] uint64_t digits, [[maybe_unused]] size_t decimals,
                       [[maybe_unused]] bool negative, [[maybe_unused]] double& number) {
#if defined(TFMETA_X86_FEATURES) && defined(__linux__) && __LDBL_MANT_DIG__ == 64
    const long double quotient = static_cast<long double>(digits) / kScales[decimals];
    number = static_cast<double>(quotient) * kSigns[negative];
    return (eight_bytes(&quotient) & 0x7ff) != 0x400;  // The eleven bits that a double lacks.
#else
    return false;
#endif
}

// For an exponent, or more digits than a double holds. Not every standard library can do this.
bool parse_any_float([[maybe_unused]] std::string_view cell, [[maybe_unused]] char mark,
                     [[maybe_unused]] double& number) {
#if defined(__cpp_lib_to_chars)
    char copy[64];
    if (mark != '.') {
        if (cell.size() > sizeof copy || cell.find('.') != cell.npos) return false;
        std::replace_copy(cell.begin(), cell.end(), copy, mark, '.');
        cell = {copy, cell.size()};
    }
    const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
    return error == std::errc() && stop == cell.data() + cell.size();
#else
    return false;
#endif
}

}  // namespace

// Three zeros after the mark might be a thousand, so at most two are taken.
bool Numerals::parse_slowly(std::string_view text, int64_t& number) const {
    Cursor cell{text.data(), text.data() + text.size(), source.data() + source.size()};
    const bool negative = cell.take('-');
    uint64_t magnitude = 0;
    const size_t count = cell.digits(magnitude);
    if (cell.take(mark) && cell.take('0')) cell.take('0');
    number = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
    return cell.at == cell.end && count > 0 && count <= kDigitsThatFit && magnitude <= INT64_MAX;
}

bool Numerals::parse_slowly(std::string_view text, double& number) const {
    Cursor cell{text.data(), text.data() + text.size(), source.data() + source.size()};
    const bool negative = cell.take('-');
    uint64_t digits = 0;
    const size_t before = cell.digits(digits);
    const size_t after = cell.take(mark) ? cell.digits(digits) : 0;
    if (before + after == 0 || (doubtful && after == 3)) return false;
    if (cell.at != cell.end || before + after > kDigitsThatFit) return parse_any_float(text, mark, number);
    if (digits > uint64_t{1} << 53)
        return scale_many_digits(digits, after, negative, number) || parse_any_float(text, mark, number);
    number = scaled(digits, after, negative);
    return true;
}

namespace {

template <typename T>
void parse_each(nb::handle schema, nb::handle capsule, char mark, bool doubtful, Vector<T> numbers,
                Vector<bool> parsed) {
    const auto& array = unwrap<ArrowArray>(capsule, "arrow_array");
    const size_t length = static_cast<size_t>(array.length);
    if (std::strcmp(unwrap<ArrowSchema>(schema, "arrow_schema").format, "u") != 0)
        throw std::invalid_argument("numbers are parsed from an array of strings");
    if (numbers.size() != length || parsed.size() != length) throw std::invalid_argument("the lengths differ");
    if (length == 0) return;
    nb::gil_scoped_release unlocked;
    const void* const validity = validity_of(array);
    const int32_t* const offsets = static_cast<const int32_t*>(array.buffers[1]) + array.offset;
    const char* const text = static_cast<const char*>(array.buffers[2]);
    const Numerals numerals{{text, static_cast<size_t>(offsets[length])}, mark, doubtful};
    T* const number_at = numbers.data();
    bool* const parsed_at = parsed.data();
    for (size_t slot = 0; slot < length; ++slot) {
        const std::string_view cell(text + offsets[slot], static_cast<size_t>(offsets[slot + 1] - offsets[slot]));
        T number = 0;
        const bool found = !cell.empty() &&
                           (validity == nullptr || bit_at(validity, array.offset + static_cast<int64_t>(slot))) &&
                           (numerals.parse_quickly(cell, number) || numerals.parse_slowly(cell, number));
        number_at[slot] = found ? number : 0;
        parsed_at[slot] = found;
    }
}

}  // namespace

void bind_numbers(nb::module_& module) {
    module.def("plain_integers", &parse_each<int64_t>);
    module.def("plain_floats", &parse_each<double>);
}

}  // namespace tfmeta::text
