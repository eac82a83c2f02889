#include "writing/levels.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace tfmeta::writing {
namespace {

constexpr int64_t kRowsBetweenCuts = 64;
constexpr int64_t kNullableFlag = 2;

}  // namespace

std::optional<Levels> LevelMaker::levels_of(const ArrowSchema& schema, const ArrowArray& array, bool is_nullable,
                                            Rows rows) {
    const std::string_view format = schema.format;
    const auto with_offsets = [&](auto zero) {
        const auto* offsets = static_cast<const decltype(zero)*>(array.buffers[1]) + array.offset;
        return of_lists(schema, array, is_nullable, rows, [=](int64_t row) -> int64_t { return offsets[row]; });
    };
    if (format == "+l") return with_offsets(int32_t{});
    if (format == "+L") return with_offsets(int64_t{});
    if (format.substr(0, 3) != "+w:") return of_flat(schema, array, is_nullable, rows);
    const int64_t size = std::atoll(format.data() + 3), offset = array.offset;
    return of_lists(schema, array, is_nullable, rows, [=](int64_t row) { return (offset + row) * size; });
}

std::optional<Levels> LevelMaker::of_flat(const ArrowSchema& schema, const ArrowArray& array, bool is_nullable,
                                          Rows rows) {
    Levels levels{&schema, &array, is_nullable, nullptr, nullptr, rows.numbers, {}};
    const void* const bitmap = validity_of(array);
    uint8_t* const definitions = bitmap ? definitions_.for_items(rows.count) : nullptr;
    int64_t* const slots = bitmap ? slots_.for_items(rows.count) : nullptr;
    const int64_t offset = array.offset;
    int64_t values = 0;
    for (int64_t done = 0; done < rows.count;) {
        const int64_t stop = std::min(done + kRowsBetweenCuts, rows.count);
        if (!bitmap) done = values = stop;
        for (; done < stop; ++done) {
            const int64_t row = rows.numbers[done];
            const bool is_valid = bit_at(bitmap, offset + row);
            definitions[done] = is_valid, slots[values] = row, values += is_valid;
        }
        levels.cuts.push_back({stop, values});
    }
    if (values == rows.count) return levels;
    if (!is_nullable) return {};
    levels.definitions = definitions, levels.slots = slots;
    return levels;
}

template <typename Start>
std::optional<Levels> LevelMaker::of_lists(const ArrowSchema& schema, const ArrowArray& array, bool is_nullable,
                                           Rows rows, Start start_of) {
    const ArrowArray& items = *array.children[0];
    const void *const bitmap = validity_of(array), *const item_bitmap = validity_of(items);
    const bool has_nullable_items = schema.children[0]->flags & kNullableFlag;
    if (item_bitmap && !has_nullable_items) return {};
    const auto is_null = [&](int64_t row) { return bitmap && !bit_at(bitmap, array.offset + row); };
    int64_t room = 0;
    for (int64_t at = 0; at < rows.count; ++at) {
        const int64_t row = rows.numbers[at], start = start_of(row), stop = start_of(row + 1);
        if (start < 0 || stop < start || stop > items.length || (!is_nullable && is_null(row))) return {};
        room += std::max<int64_t>(stop - start, 1);
    }
    const uint8_t empty = is_nullable, null_item = empty + 1, present = null_item + has_nullable_items;
    uint8_t *const repetitions = repetitions_.for_items(room), *const definitions = definitions_.for_items(room);
    int64_t* const slots = slots_.for_items(room);
    std::fill_n(repetitions, room, 1);
    std::fill_n(definitions, room, present);
    Levels levels{schema.children[0], &items, present, repetitions, definitions, slots, {}};
    int64_t level = 0, values = 0;
    for (int64_t at = 0; at < rows.count; ++at) {
        const int64_t row = rows.numbers[at], start = start_of(row), stop = start_of(row + 1);
        repetitions[level] = 0;
        if (is_null(row) || start == stop) {
            definitions[level++] = is_null(row) ? 0 : empty;
        } else if (!item_bitmap) {
            for (int64_t slot = start; slot < stop; ++slot) slots[values++] = slot;
            level += stop - start;
        } else {
            for (int64_t slot = start; slot < stop; ++slot) {
                const bool is_valid = bit_at(item_bitmap, items.offset + slot);
                definitions[level++] = is_valid ? present : null_item, slots[values] = slot, values += is_valid;
            }
        }
        if ((at + 1) % kRowsBetweenCuts == 0 || at + 1 == rows.count) levels.cuts.push_back({level, values});
    }
    return levels;
}

}  // namespace tfmeta::writing
