// Checks JSON (RFC 8259, with bare NaN, Infinity and -Infinity) and finds its values. The text is valid UTF-8.
#pragma once

#include "text/text.h"

namespace tfmeta::text {

// As in io/formats/text/json_values.py.
enum Kind : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject, kBroken };

// `text` is the value as written, without the quotes of a string.
struct Token {
    std::string_view text;
    Kind kind = kNull;
    bool has_escapes = false;
    bool has_half_pair = false;  // A surrogate alone, which no UTF-8 can hold.
};

// The four hexadecimal digits at the start of the text, or -1.
inline int32_t code_unit(std::string_view text) {
    if (text.size() < 4) return -1;
    int32_t unit = 0;
    for (const char digit : text.substr(0, 4)) {
        const char letter = digit | 0x20;
        if (!(digit >= '0' && digit <= '9') && !(letter >= 'a' && letter <= 'f')) return -1;
        unit = unit * 16 + (digit <= '9' ? digit - '0' : letter - 'a' + 10);
    }
    return unit;
}

struct Escape {
    int32_t character;
    size_t length;  // 0 if it is no escape.
};

// The text starts with a backslash.
inline Escape read_escape(std::string_view text) {
    constexpr std::string_view kLetters = "\"\\/bfnrt", kMeanings = "\"\\/\b\f\n\r\t";
    if (text.size() < 2) return {0, 0};
    if (const size_t index = kLetters.find(text[1]); index != kLetters.npos) return {kMeanings[index], 2};
    const int32_t high = text[1] == 'u' ? code_unit(text.substr(2)) : -1;
    if (high < 0) return {0, 0};
    const int32_t low = high >> 10 == 0xd800 >> 10 && text.substr(6, 2) == "\\u" ? code_unit(text.substr(8)) : 0;
    if (low < 0xdc00 || low > 0xdfff) return {high, 6};
    return {0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff), 12};
}

// Writes a sound string token, as parts of its text and as single bytes.
template <typename Out>
void unescape(std::string_view text, Out& out) {
    for (size_t plain; (plain = text.find('\\')) != text.npos;) {
        out.append(text.data(), plain);
        const auto [character, length] = read_escape(text.substr(plain));
        const int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
        constexpr int kLeads[] = {0, 0xc0, 0xe0, 0xf0};
        out.append(static_cast<char>(kLeads[following] | character >> 6 * following));
        for (int index = following - 1; index >= 0; --index)
            out.append(static_cast<char>(0x80 | (character >> 6 * index & 0x3f)));
        text.remove_prefix(plain + length);
    }
    out.append(text.data(), text.size());
}

class JsonScanner {
  public:
    JsonScanner(std::string_view text, int max_nesting) : text_(text), stops_(text, {}), max_nesting_(max_nesting) {}

    // Whether the span is one object (or array). Calls `visit(key, value)` for each of its members (or items), and
    // stops if that returns false.
    template <bool kKeyed, typename Visit>
    bool open(size_t start, size_t end, Visit visit) {
        at_ = start;
        end_ = end;
        if (!take(kKeyed ? '{' : '[') || !contents<kKeyed>(1, visit)) return false;
        skip_space();
        return at_ == end_;
    }

    // Whether the span starts with a value that an outermost object may hold. `position` is then where that ends.
    bool member_value(size_t start, size_t end, Token& token) {
        at_ = start;
        end_ = end;
        return value(1, token = Token());
    }
    size_t position() const { return at_; }

  private:
    struct StopsString {
        bool operator()(char byte) const { return (byte == '"') | (byte == '\\') | (uint8_t(byte) < 0x20); }
    };
    struct Ignore {
        bool operator()(const Token&, const Token&) const { return true; }
    };

    char peek() const { return at_ < end_ ? text_[at_] : '\0'; }
    std::string_view rest() const { return {text_.data() + at_, end_ - at_}; }

    void skip_space() {
        for (char byte; (byte = peek()) <= ' ' && (byte == ' ' || byte == '\t' || IsLineEnd()(byte));) ++at_;
    }

    bool take(char byte) {
        if (peek() != byte) {
            skip_space();
            if (peek() != byte) return false;
        }
        ++at_;
        return true;
    }

    bool word(std::string_view spelling) {
        if (rest().substr(0, spelling.size()) != spelling) return false;
        at_ += spelling.size();
        return true;
    }

    template <bool kKeyed, typename Visit>
    bool contents(int depth, Visit visit) {
        constexpr char kClosing = kKeyed ? '}' : ']';
        if (depth > max_nesting_) return false;
        if (take(kClosing)) return true;
        do {
            Token key, item;
            if (kKeyed && !(take('"') && string(key) && take(':'))) return false;
            if (!value(depth, item) || !visit(key, item)) return false;
        } while (take(','));
        return take(kClosing);
    }

    bool value(int depth, Token& token) {
        skip_space();
        const size_t start = at_;
        const char first = peek();
        if (first == '"') return ++at_, string(token);
        bool sound;
        if (first <= '9') {
            token.kind = kNumber, sound = number();
        } else {
            sound = other_value(depth, token.kind);
        }
        token.text = {text_.data() + start, at_ - start};
        return sound;
    }

    bool other_value(int depth, Kind& kind) {
        if (word("{")) return kind = kObject, contents<true>(depth + 1, Ignore());
        if (word("[")) return kind = kArray, contents<false>(depth + 1, Ignore());
        if (word("null")) return kind = kNull, true;
        if (word("true") || word("false")) return kind = kBoolean, true;
        return kind = kNumber, word("NaN") || word("Infinity");
    }

    // After the opening quote.
    bool string(Token& token) {
        const size_t start = at_;
        token.kind = kString;
        for (at_ = std::min(stops_.next(at_), end_); peek() == '\\'; at_ = std::min(stops_.next(at_), end_)) {
            const auto [character, length] = read_escape(rest());
            if (length == 0) return false;
            token.has_escapes = true;
            token.has_half_pair |= character >= 0xd800 && character <= 0xdfff;
            at_ += length;
        }
        if (peek() != '"') return false;
        token.text = {text_.data() + start, at_++ - start};
        return true;
    }

    bool digits() {
        const size_t start = at_;
        for (; end_ - at_ >= 8; at_ += 8) {
            if (const uint64_t others = non_digits(eight_bytes(text_.data() + at_))) {
                at_ += lowest_bit(others) / 8;
                return at_ > start;
            }
        }
        while (peek() >= '0' && peek() <= '9') ++at_;
        return at_ > start;
    }

    bool number() {
        const bool negative = peek() == '-';
        at_ += negative;
        const size_t start = at_;
        if (!digits()) return negative && word("Infinity");
        if (at_ - start > 1 && text_[start] == '0') return false;
        if (peek() == '.' && (++at_, !digits())) return false;
        if ((peek() | 0x20) != 'e') return true;
        ++at_;
        at_ += peek() == '+' || peek() == '-';
        return digits();
    }

    const std::string_view text_;
    Finder<StopsString> stops_;
    const int max_nesting_;
    size_t at_ = 0, end_ = 0;
};

}  // namespace tfmeta::text
