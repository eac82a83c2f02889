#include "prefilter/arrays.h"

#include <cstdlib>

namespace tfmeta {
namespace {

// Notes a bad slot, unless it is null and so may hold anything.
auto noting(const Span& span, Suspects& suspects) {
    return [&](int64_t slot) { return !span.is_valid(slot) || suspects.note(slot); };
}

template <typename T>
bool numbers_fit(const Screen& screen, const Span& span, Suspects& suspects) {
    return each_outside<T>(screen, span.array.buffers[1], span.start, span.stop, noting(span, suspects));
}

// Calls `use` with a value of the integer type that an Arrow format stands for. False for any other format.
template <typename Use>
bool with_integer_type(std::string_view format, Use use) {
    if (format == "c") return use(int8_t{});
    if (format == "C") return use(uint8_t{});
    if (format == "s") return use(int16_t{});
    if (format == "S") return use(uint16_t{});
    if (format == "i" || format == "tdD") return use(int32_t{});
    if (format == "I") return use(uint32_t{});
    if (format == "l" || format.substr(0, 2) == "ts") return use(int64_t{});
    return format == "L" && use(uint64_t{});
}

bool strings_fit(const Screen& screen, std::string_view format, const Span& span, Suspects& suspects) {
    return with_strings(format, span.array, [&](auto string_at) {
        const auto fits = [&](int64_t slot, bool is_member) {
            return is_member || !span.is_valid(slot) || suspects.note(slot);
        };
        return !screen.words || screen.words->look_up(span.start, span.stop, string_at, fits);
    });
}

template <typename Code, typename WordAt>
bool codes_fit(const WordSet& known, const Span& words, WordAt word_at, const Span& codes, Suspects& suspects) {
    const void* values = codes.array.buffers[1];
    if (words.array.length > codes.stop - codes.start) {
        const auto is_stranger = [&, size = static_cast<uint64_t>(words.array.length)](Code code) {
            return static_cast<uint64_t>(code) >= size || !known.contains(word_at(words.start + code));
        };
        return each_bad<Code>(values, codes.start, codes.stop, is_stranger, noting(codes, suspects));
    }
    Strangers strangers(words.array.length);
    known.look_up(words.start, words.stop, word_at, [&](int64_t slot, bool is_member) {
        if (!is_member) strangers.add(slot - words.start);
        return true;
    });
    return !strangers.any() || strangers.each_among<Code>(values, codes.start, codes.stop, noting(codes, suspects));
}

bool dictionary_fits(const Screen& screen, const ArrowSchema& type, const Span& span, Suspects& suspects) {
    const Span words = whole(*span.array.dictionary);
    if (type.dictionary->dictionary != nullptr) return false;
    return with_strings(type.dictionary->format, words.array, [&](auto word_at) {
        if (words.nulls()) return false;
        if (!screen.words) return true;
        return with_integer_type(type.format, [&](auto code) {
            return codes_fit<decltype(code)>(*screen.words, words, word_at, span, suspects);
        });
    });
}

bool values_fit(const Screen& screen, const ArrowSchema& type, const Span& span, Suspects& suspects) {
    const std::string_view format = type.format;
    if (type.dictionary != nullptr)
        return screen.kind == Screen::kBytes && dictionary_fits(screen, type, span, suspects);
    if (screen.kind == Screen::kBytes) return strings_fit(screen, format, span, suspects);
    if (screen.kind == Screen::kFloat)
        return format == "f" ? numbers_fit<float>(screen, span, suspects)
                             : format == "g" && numbers_fit<double>(screen, span, suspects);
    if (format == "b") return screen.allows_booleans();
    return with_integer_type(format, [&](auto value) { return numbers_fit<decltype(value)>(screen, span, suspects); });
}

bool fields_fit(const Screen& screen, const ArrowSchema& type, const Span& structs, Suspects& suspects,
                int64_t* feature_counts) {
    if (std::string_view(type.format) != "+s" || !screen.takes_fields_of(type)) return false;
    for (int64_t place = 0; place < type.n_children; ++place) {
        const ArrowSchema& field = *type.children[place];
        const ArrowArray& array = *structs.array.children[place];
        const Span span{array, array.offset + structs.start, array.offset + structs.stop};
        const size_t known = suspects.slots.size();
        if (structs.stop > array.length ||
            !clear(*screen.field(name_of(field)), field, span, &structs, suspects, feature_counts))
            return false;
        for (size_t next = known; next < suspects.slots.size(); ++next) suspects.slots[next] -= array.offset;
    }
    return true;
}

bool items_fit(const Screen& screen, const ArrowSchema& type, const Span& span, Suspects& suspects,
               int64_t* feature_counts) {
    return screen.kind == Screen::kStruct ? fields_fit(screen, type, span, suspects, feature_counts)
                                          : values_fit(screen, type, span, suspects);
}

// Notes the null slots, but for those whose struct is null itself.
bool note_nulls(const Span& span, const Span* structs, Suspects& suspects) {
    for (int64_t slot = span.start; span.validity() && slot < span.stop; ++slot) {
        if (span.is_valid(slot) || (structs && !structs->is_valid(slot - span.array.offset))) continue;
        if (!suspects.note(slot)) return false;
    }
    return true;
}

// How many values the lists hold, if all but the suspect ones fit.
template <typename OffsetAt>
std::optional<int64_t> lists_fit(const Screen& screen, const ArrowSchema& type, const Span& lists, OffsetAt offset_at,
                                 Suspects& suspects, int64_t* feature_counts) {
    for (int64_t slot = lists.start; slot < lists.stop; ++slot) {
        const int64_t length = offset_at(slot + 1) - offset_at(slot);
        if (lists.is_valid(slot) ? !screen.allows_length(length) && !suspects.note(slot) : length != 0) return {};
    }
    const ArrowArray& items = *lists.array.children[0];
    const int64_t first = offset_at(lists.start), last = offset_at(lists.stop);
    if (first < 0 || last < first || last > items.length) return {};
    const Span values{items, items.offset + first, items.offset + last};
    const size_t known = suspects.slots.size();
    if (!items_fit(screen, *type.children[0], values, suspects, feature_counts)) return {};
    // A null item does not count toward a list's length.
    if (screen.shortest > 0 && !note_nulls(values, nullptr, suspects)) return {};
    for (size_t next = known; next < suspects.slots.size(); ++next) {
        const int64_t item = suspects.slots[next] - items.offset;
        int64_t holder = lists.start;  // The last list that starts at or before the item.
        for (int64_t beyond = lists.stop; beyond - holder > 1;) {
            const int64_t middle = holder + (beyond - holder) / 2;
            (offset_at(middle) <= item ? holder : beyond) = middle;
        }
        suspects.slots[next] = holder;
    }
    return last - first - values.nulls();
}

// Whether a field has a value where its struct is null, which the field's own counts would take in.
bool hides_values(const Span& structs, const Span& field) {
    for (int64_t slot = structs.start; structs.validity() && slot < structs.stop; ++slot)
        if (!structs.is_valid(slot) && field.is_valid(slot + field.array.offset)) return true;
    return false;
}

}  // namespace

bool clear(const Screen& screen, const ArrowSchema& type, const Span& span, const Span* structs, Suspects& suspects,
           int64_t* feature_counts) {
    if (screen.kind == Screen::kAnything) return true;
    const std::string_view format = type.format;
    if (span.array.length == 0 || (structs && hides_values(*structs, span))) return false;
    if (!screen.allows_nulls && !note_nulls(span, structs, suspects)) return false;
    const auto as_lists = [&](auto offset_at) {
        return lists_fit(screen, type, span, offset_at, suspects, feature_counts);
    };
    const int64_t present = span.stop - span.start - span.nulls();
    if (present == 0 && screen.needs_a_value) return false;
    std::optional<int64_t> values;
    if (format == "+l") {
        values = as_lists([at = span.buffer<int32_t>(1)](int64_t slot) { return int64_t{at[slot]}; });
    } else if (format == "+L") {
        values = as_lists([at = span.buffer<int64_t>(1)](int64_t slot) { return at[slot]; });
    } else if (format.substr(0, 3) == "+w:") {
        values = as_lists([size = std::atoll(type.format + 3)](int64_t slot) { return slot * size; });
    } else if (screen.allows_length(1) && items_fit(screen, type, span, suspects, feature_counts)) {
        values = present;
    }
    if (!values) return false;
    int64_t* counts = feature_counts + 3 * screen.feature_index;
    counts[0] = 1;
    counts[1] = present;
    counts[2] = *values;
    return true;
}

}  // namespace tfmeta
