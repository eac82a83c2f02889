#include "decoder/value_decoder.h"

#include <limits>
#include <type_traits>

#include "common/bits.h"
#include "common/utf8.h"

namespace tfmeta::parquet {
namespace {

constexpr int64_t kShort = 16;

int64_t stored_width(int64_t type) { return type == kInt32 || type == kFloat ? 4 : 8; }

// Both sides have slack, and a copy of a fixed size needs no call.
void copy_string(void* to, const void* from, int64_t size) {
    if (size <= kShort) return void(std::memcpy(to, from, kShort));
    std::memcpy(to, from, static_cast<size_t>(size));
}

// Passes over `count` plain strings, and returns their bytes with the lengths between them.
Bytes take_plain_strings(Bytes& input, int64_t count, bool is_text) {
    const uint8_t* const start = input.at;
    for (int64_t i = 0; i < count; ++i) input.take(load<uint32_t>(input.take(4).at));
    // Short ASCII strings have lengths that look like ASCII too, so one pass clears them all.
    if (is_text && !is_ascii(start, input.at)) {
        for (Bytes rest{start, input.at}; rest.size() > 0;) {
            const Bytes string = rest.prefixed();
            require(is_utf8(string.at, string.end));
        }
    }
    return {start, input.at};
}

// Lays checked plain strings end to end at `text`, which is at the offset `end`.
template <typename Offset>
void join_strings(const uint8_t* strings, int64_t count, uint8_t* text, int64_t end, Offset* ends) {
    for (int64_t i = 0; i < count; ++i) {
        const int64_t size = load<uint32_t>(strings);
        copy_string(text, strings + 4, size);
        strings += 4 + size, text += size, end += size;
        ends[i] = static_cast<Offset>(end);
    }
}

// Moves the first `values` slots to the places whose flag is 1. The others get 0.
template <typename Number>
void spread_numbers(Number* numbers, int64_t values, int64_t count, const uint8_t* flags) {
    while (values > 0 && values < count) {
        const Number flag = flags[--count];
        numbers[count] = static_cast<Number>(numbers[values - 1] * flag);
        values -= static_cast<int64_t>(flag);
    }
    if (values == 0) std::fill_n(numbers, count, Number{0});
}

// A null ends where the string before it does. The first has an offset before it too.
template <typename Offset>
void spread_ends(Offset* ends, int64_t values, int64_t count, const uint8_t* flags) {
    while (values < count) {
        ends[--count] = ends[values - 1];
        values -= flags[count];
    }
}

template <typename Use>
void with_unsigned(int64_t width, Use use) {
    if (width == 1) return use(uint8_t{});
    if (width == 2) return use(uint16_t{});
    width == 4 ? use(uint32_t{}) : use(uint64_t{});
}

}  // namespace

ValueDecoder::ValueDecoder(const ValueForm& form) : form_(form) {
    const int64_t stored = form.stored, width = form.width;
    if (form.slot == Slot::kNumber) {
        const bool is_narrowed = stored == kInt32 && (width == 1 || width == 2);
        require(stored == kInt32 || stored == kInt64 || stored == kFloat || stored == kDouble);
        require(width == stored_width(stored) || is_narrowed);
    } else {
        require(stored == kByteArray && (width == 4 || (width == 8 && form.slot == Slot::kEnd)));
    }
}

void ValueDecoder::take_dictionary(const Page& page) {
    require(entries_ < 0 && (page.encoding == kPlain || page.encoding == kPlainDictionary));
    entries_ = page.count;
    Bytes entries = page.values;
    if (form_.slot == Slot::kNumber) {
        numbers_ = entries.take(entries_ * stored_width(form_.stored)).at;
        return;
    }
    const Bytes strings = take_plain_strings(entries, entries_, form_.is_text);
    words_.offsets.resize(static_cast<size_t>(entries_ + 1));
    words_.text.resize(static_cast<size_t>(strings.size() - 4 * entries_ + Buffer::kSlack));
    join_strings(strings.at, entries_, reinterpret_cast<uint8_t*>(words_.text.data()), 0, words_.offsets.data() + 1);
}

void ValueDecoder::start_page(const Page& page) {
    codes_.reset();
    plain_ = page.values;
    if (page.encoding == kPlain) return require(form_.slot != Slot::kCode);  // Arrow would hash them all.
    require(entries_ >= 0 && (page.encoding == kDictionary || page.encoding == kPlainDictionary));
    codes_.emplace(page.values, entries_);
}

// A narrower number is the low bits of the stored one, as in Arrow.
template <typename Stored, typename Number>
void ValueDecoder::take_numbers(int64_t count, Number* numbers) {
    if (codes_) {
        return codes_->take(count, [&numbers, entries = numbers_](const uint32_t* codes, int64_t some) {
            Number* const run = numbers;
            for (int64_t i = 0; i < some; ++i) run[i] = static_cast<Number>(load<Stored>(entries, codes[i]));
            numbers += some;
        });
    }
    const Bytes stored = plain_.take(count * int64_t{sizeof(Stored)});
    if constexpr (std::is_same_v<Stored, Number>) {
        if (count > 0) std::memcpy(numbers, stored.at, static_cast<size_t>(stored.size()));
    } else {
        for (int64_t i = 0; i < count; ++i) numbers[i] = static_cast<Number>(load<Stored>(stored.at, i));
    }
}

template <typename Offset>
void ValueDecoder::take_strings(int64_t count, Offset* ends, Output& text) {
    const Bytes strings = take_plain_strings(plain_, count, form_.is_text);
    const int64_t start = text.size(), size = strings.size() - 4 * count;
    require(size <= std::numeric_limits<Offset>::max() - start);
    join_strings(strings.at, count, text.append<uint8_t>(size), start, ends);
}

template <typename Offset>
void ValueDecoder::take_words(int64_t count, Offset* ends, Output& text) {
    codes_->take(count, [&](const uint32_t* codes, int64_t some) {
        const int32_t* const offsets = words_.offsets.data();
        const char* const words = words_.text.data();
        int64_t size = 0, end = text.size();
        for (int64_t i = 0; i < some; ++i) size += offsets[codes[i] + 1] - offsets[codes[i]];
        require(size <= std::numeric_limits<Offset>::max() - end);
        uint8_t* const all_text = text.append<uint8_t>(size) - end;
        Offset* const run = ends;
        for (int64_t i = 0; i < some; ++i) {
            const int64_t start = offsets[codes[i]], length = offsets[codes[i] + 1] - start;
            copy_string(all_text + end, words + start, length);
            run[i] = static_cast<Offset>(end += length);
        }
        ends += some;
    });
}

void ValueDecoder::take(int64_t values, int64_t count, const uint8_t* flags, Output& slots, Output& text) {
    if (form_.slot == Slot::kEnd) {
        const auto take_ends = [&](auto* ends) {
            codes_ ? take_words(values, ends, text) : take_strings(values, ends, text);
            spread_ends(ends, values, count, flags);
        };
        return form_.width == 4 ? take_ends(slots.append<int32_t>(count)) : take_ends(slots.append<int64_t>(count));
    }
    with_unsigned(form_.width, [&](auto zero) {
        using Number = decltype(zero);
        Number* const numbers = slots.append<Number>(count);
        if (form_.slot == Slot::kCode) {
            Number* next = numbers;
            codes_->take(values, [&](const uint32_t* codes, int64_t some) { next = std::copy_n(codes, some, next); });
        } else {
            take_numbers<std::conditional_t<sizeof(Number) == 8, uint64_t, uint32_t>>(values, numbers);
        }
        spread_numbers(numbers, values, count, flags);
    });
}

}  // namespace tfmeta::parquet
