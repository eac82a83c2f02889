#include "parquet/column.h"

#include "parquet/runs.h"

namespace tfmeta::parquet {
namespace {

constexpr char kZeros[8] = {};  // What a null slot holds.
constexpr int64_t kBytesForEachSuspect = 64;
constexpr int64_t kLevelsForEachByte = 4096;  // A few bytes can claim millions, and this loop cannot be interrupted.

// How many of the places from `first` to `count` meet a test.
template <typename Test>
int64_t count_where(int64_t first, int64_t count, Test test) {
    return on_wide_vectors([=] {
        constexpr int64_t kRun = 224;  // Whole vectors, and few enough to count in a byte.
        int64_t total = 0;
        for (int64_t start = first; start < count; start += kRun) {
            uint8_t some = 0;
            for (int64_t i = start, stop = std::min(start + kRun, count); i < stop; ++i) some += test(i);
            total += some;
        }
        return total;
    });
}

// The place of the first level from `first` on that is 0, or else `count`.
int64_t next_zero(const uint8_t* levels, int64_t first, int64_t count) {
    const void* found = std::memchr(levels + first, 0, static_cast<size_t>(count - first));
    return found == nullptr ? count : static_cast<const uint8_t*>(found) - levels;
}

}  // namespace

void ColumnScreen::take_chunk(Pages pages, const Chunk& chunk, int64_t rows, Workspace& workspace) {
    require(chunk.values / kLevelsForEachByte <= chunk.size);
    ValueScreen screen(target_.screen, target_.reading);
    const int64_t rows_before = rows_;
    int64_t levels = 0;
    while (pages.has_more()) {
        const Page page = pages.next();
        if (page.is_dictionary) {
            require(levels == 0);
            screen.take_dictionary(page);
            continue;
        }
        levels += page.count;
        require(page.count > 0 && levels <= chunk.values);
        if (leaf_.max_repetition == 0) {
            take_flat(page, screen, workspace);
        } else {
            take_lists(page, screen, workspace);
        }
        require(rows_ - rows_before <= rows);
    }
    end_list();
    is_in_list_ = false;
    require(levels == chunk.values && rows_ - rows_before == rows);
}

void ColumnScreen::suspect(int64_t row, std::optional<std::string_view> value) {
    require(static_cast<int64_t>(excerpt_.rows.size()) < room_);
    excerpt_.rows.push_back(row);
    excerpt_.is_valid.push_back(value.has_value());
    excerpt_.values += value.value_or(std::string_view(kZeros, static_cast<size_t>(width_of(target_.reading))));
    excerpt_.offsets.push_back(static_cast<int64_t>(excerpt_.values.size()));
    require(excerpt_.offsets.back() <= room_ * kBytesForEachSuspect);
}

void ColumnScreen::take_flat(const Page& page, ValueScreen& screen, Workspace& workspace) {
    const int64_t count = page.count;
    const uint8_t* levels =
        leaf_.max_definition ? read_levels(page.definitions, 1, count, workspace.definitions) : nullptr;
    const int64_t nulls = levels ? count_where(0, count, [=](int64_t i) { return levels[i] == 0; }) : 0;

    // A value's row is its place, plus the nulls before it.
    int64_t passed = 0, next_null = nulls ? next_zero(levels, 0, count) : count;
    const auto pass_nulls_before = [&](int64_t place) {
        for (; next_null < count && next_null <= place + passed; ++passed) {
            if (!target_.screen.allows_nulls) suspect(rows_ + next_null, {});
            next_null = next_zero(levels, next_null + 1, count);
        }
    };
    for (const Hit& hit : screen.hits(page, count - nulls, room_)) {
        pass_nulls_before(hit.place);
        suspect(rows_ + hit.place + passed, hit.bytes);
    }
    if (!target_.screen.allows_nulls) pass_nulls_before(count);
    rows_ += count, nulls_ += nulls, values_ += count - nulls;
}

void ColumnScreen::take_lists(const Page& page, ValueScreen& screen, Workspace& workspace) {
    const int64_t count = page.count;
    const uint8_t* repetitions = read_levels(page.repetitions, 1, count, workspace.repetitions);
    const uint8_t* definitions = read_levels(page.definitions, leaf_.max_definition, count, workspace.definitions);
    const auto value = static_cast<uint8_t>(leaf_.max_definition), empty = static_cast<uint8_t>(leaf_.item_level - 1);
    const int64_t values = count_where(0, count, [=](int64_t i) { return definitions[i] == value; });
    const int64_t items = count_where(0, count, [=](int64_t i) { return definitions[i] > empty; });
    const int64_t nulls = count_where(0, count, [=](int64_t i) { return definitions[i] < empty; });
    // An item that is no value is a null, or a level too high.
    require(items == values && (nulls == 0 || (target_.screen.allows_nulls && !target_.list_size)));

    // Only an item can go on with a list, and only after another.
    require(repetitions[0] == 0 || (is_in_list_ && definitions[0] == value));
    const auto is_stray = [=](int64_t i) {
        return repetitions[i] & ((definitions[i] != value) | (definitions[i - 1] != value));
    };
    require(count_where(1, count, is_stray) == 0);
    is_in_list_ = definitions[count - 1] == value;

    if (target_.list_size || target_.screen.shortest > 0 || target_.screen.longest < INT64_MAX)
        check_lengths(repetitions, definitions, count);
    screen.hits(page, values, 0);
    rows_ += count_where(0, count, [=](int64_t i) { return repetitions[i] == 0; });
    nulls_ += nulls, values_ += values;
}

void ColumnScreen::check_lengths(const uint8_t* repetitions, const uint8_t* definitions, int64_t count) {
    int64_t start = next_zero(repetitions, 0, count);
    length_ += start;
    while (start < count) {
        end_list();
        const int64_t stop = next_zero(repetitions, start + 1, count), level = definitions[start];
        length_ = level >= leaf_.item_level ? stop - start : level == leaf_.item_level - 1 ? 0 : -1;
        start = stop;
    }
}

void ColumnScreen::end_list() {
    require(length_ < 0 || (target_.screen.allows_length(length_) && length_ == target_.list_size.value_or(length_)));
    length_ = -1;
}

}  // namespace tfmeta::parquet
