// One feature of an exported record batch as levels of lists over values, for the plain layouts only.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/arrow_c.h"

namespace tfmeta::tensors {

// `kind` is numpy's letter for the dtype (b, i, u, f, or O for strings), and 0 for any other type.
// `width` is that of a value in bytes or, for strings, of an offset.
// `unit` is the first letter of a time's unit (day, s, ms, us or ns), and 0 for other values.
struct Type {
    char kind = 0;
    int width = 0;
    char unit = 0;

    bool gives(const Type& wanted) const {
        const bool same_unit = unit == 0 || wanted.unit == 0 || unit == wanted.unit;
        return kind == wanted.kind && (kind == 'O' || width == wanted.width) && same_unit;
    }
};

// An array and which of its slots count. `first` includes the array's own offset.
struct Span {
    const ArrowSchema* schema;
    const ArrowArray* array;
    int64_t first;
    int64_t count;

    bool valid(int64_t slot) const { return !has_bitmap() || bit_at(array->buffers[0], first + slot); }
    bool has_bitmap() const { return validity_of(*array) != nullptr; }
    bool has_nulls() const { return has_bitmap() && null_count() > 0; }
    int64_t null_count() const;
};

// List `i` holds the items from `splits[i]` to `splits[i + 1]`. They start at 0 and never fall.
struct Level {
    Span lists;
    const int64_t* borrowed;  // Arrow's own offsets, where they are such splits already.
    std::vector<int64_t> owned;

    const int64_t* splits() const { return borrowed != nullptr ? borrowed : owned.data(); }
    int64_t items() const { return splits()[lists.count]; }
};

// A flat column gets one level, of lists that hold its value or nothing. Only it may have null `values`.
struct Feature {
    std::vector<Level> levels;
    Span values;
    Type type;
    bool flat;
};

// Asks for the first offsets of a column of lists. A short batch would otherwise wait for each column's in turn.
void fetch_offsets(const Span& column);

Type type_of(const ArrowSchema& schema);

// Nothing where the path holds anything unusual: other layouts, null structs or values, values behind a null list.
std::optional<Feature> open_feature(Span column, const std::vector<std::string>& fields);

// A flat column without nulls, or else nothing. Its level has no splits, which would cost more than its values.
std::optional<Feature> open_scalars(Span column);

// Calls `action` with the span's integers, typed. False if it holds none.
template <typename Action>
bool with_integers(const Span& span, Action action) {
    const auto as = [&](auto zero) {
        action(static_cast<const decltype(zero)*>(span.array->buffers[1]) + span.first);
        return true;
    };
    switch (span.schema->format[0]) {
        case 'c':
            return as(int8_t{});
        case 'C':
            return as(uint8_t{});
        case 's':
            return as(int16_t{});
        case 'S':
            return as(uint16_t{});
        case 'i':
            return as(int32_t{});
        case 'I':
            return as(uint32_t{});
        case 'l':
            return as(int64_t{});
        case 'L':
            return as(uint64_t{});
        default:
            return false;
    }
}

}  // namespace tfmeta::tensors
