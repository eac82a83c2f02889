#include "tensors/layout.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <type_traits>

#include "common/cpu.h"

namespace tfmeta::tensors {
namespace {

// Rows are written in whole blocks of entries, which spares short rows a mispredicted branch each.
// The next row covers the excess, and the buffer has room for that of the last.
constexpr int64_t block = 24, long_block = 2 * block;

// The row and position of one entry, and of the next. Left to find the vectors by itself, GCC makes slower code.
#ifdef __GNUC__
using TwoEntries = int64_t __attribute__((vector_size(32)));
#else
struct TwoEntries {
    int64_t lanes[4];

    void operator+=(const TwoEntries& other) {
        for (int lane = 0; lane < 4; ++lane) lanes[lane] += other.lanes[lane];
    }
};
#endif

std::optional<Feature> open_column(const Columns& columns, size_t place, const std::vector<std::string>& fields) {
    return place < columns.size() && columns[place] ? open_feature(*columns[place], fields) : std::nullopt;
}

// The values of a flat column that are not null.
Selection present_values(const Feature& feature) {
    const int64_t present = feature.levels.back().items();
    if (present == feature.values.count) return {};
    Selection selection{false, std::vector<int64_t>(present + 1), 1};
    const int64_t* splits = feature.levels[0].splits();
    for (int64_t row = 0; row < feature.values.count; ++row) selection.starts[splits[row]] = row;
    selection.starts.pop_back();
    return selection;
}

bool lay_out_dense(const Plan& plan, Layout& layout) {
    const Level& level = layout.feature.levels[0];
    const int64_t* splits = level.splits();
    const int64_t rows = level.lists.count;
    const int64_t size = std::accumulate(plan.shape.begin(), plan.shape.end(), int64_t{1}, std::multiplies<>());
    const int64_t nulls = level.lists.null_count();
    if (nulls == 0) {
        int64_t wrong = 0;
        for (int64_t row = 0; row < rows; ++row) wrong |= splits[row + 1] - splits[row] - size;
        return wrong == 0;
    }
    if (!plan.fill) return false;
    layout.selection = {false, std::vector<int64_t>(rows), size};
    // A null row is empty. So if every row is empty or full, and only as many are empty as are null, all is well.
    return on_widest_vectors([=, starts = layout.selection.starts.data(), flat = layout.feature.flat] {
        int64_t wrong = 0, empty = 0;
        for (int64_t row = 0; row < rows; ++row) {
            const int64_t length = splits[row + 1] - splits[row];
            const int64_t absent = -int64_t{length == 0};  // All ones, as Selection::fill.
            wrong |= (length - size) & ~absent;
            empty -= absent;
            starts[row] = (flat ? row : splits[row]) | absent;
        }
        return wrong == 0 && empty == nulls;
    });
}

// The (row, position) of each entry. Gives the length of the longest row.
template <int64_t size>
int64_t write_positions(const int64_t* splits, int64_t rows, int64_t* indices) {
    constexpr TwoEntries next_row = {1, 0, 1, 0}, next_two = {0, 2, 0, 2};
    TwoEntries first = {0, 0, 0, 1};
    int64_t longest = 0;
    for (const int64_t* const end = splits + rows; splits < end; ++splits, first += next_row) {
        int64_t* out = indices + 2 * splits[0];
        const int64_t* const stop = indices + 2 * splits[1];
        longest = std::max(longest, splits[1] - splits[0]);
        TwoEntries entries = first;
        do {
            for (int64_t step = 0; step < size; step += 2, out += 4, entries += next_two) {
                std::memcpy(out, &entries, sizeof entries);
            }
        } while (out < stop);
    }
    return longest;
}

void lay_out_varlen(Layout& layout) {
    const Level& level = layout.feature.levels[0];
    const int64_t rows = level.lists.count;
    layout.indices = allocate<int64_t>(2 * (level.items() + long_block));
    const auto write = [&] {
        const bool are_long = level.items() > rows * (2 * block / 3);  // Many would then overflow a block.
        if (are_long) return write_positions<long_block>(level.splits(), rows, layout.indices.get());
        return write_positions<block>(level.splits(), rows, layout.indices.get());
    };
    layout.dense_shape = {rows, on_wide_vectors(write)};
}

// The row of each entry. Narrow, so that it stays in the cache until it is read.
void write_rows(const int64_t* splits, int64_t rows, uint32_t* out) {
    for (int64_t row = 0; row < rows; ++row) {
        int64_t entry = splits[row];
        do {
            for (int64_t step = 0; step < block; ++step) out[entry + step] = static_cast<uint32_t>(row);
            entry += block;
        } while (entry < splits[row + 1]);
    }
}

struct Scan {
    bool outside = false;
    bool falls = false;  // Whether an index is below the one before it in its row.
};

// Checks and writes one axis of the indices, and the rows beside it, without a branch on the data.
// `end` is the first index that is too large. `Rank` may be a constant.
template <typename Index, typename Rank>
Scan write_axis(const Index* given, const uint32_t* rows, int64_t entries, uint64_t end, int64_t axis, Rank rank,
                int64_t* __restrict out) {
    uint64_t signs = 0, falls = 0;
    const auto write = [&](int64_t entry, int64_t before) {
        const auto index = static_cast<uint64_t>(given[entry]);
        const uint64_t row = rows[entry];
        signs |= index | (end - 1 - index);
        falls |= (index - static_cast<uint64_t>(given[before])) & (row - rows[before] - 1);
        out[entry * rank] = static_cast<int64_t>(row);
        out[entry * rank + axis] = static_cast<int64_t>(index);
    };
    if (entries > 0) write(0, 0);
    for (int64_t entry = 1; entry < entries; ++entry) write(entry, entry - 1);
    return {signs >> 63 != 0, falls >> 63 != 0};
}

// Puts the entries in row-major order, keeping that of equal ones. False if they should have been in order.
bool sort_entries(const Plan& plan, Layout& layout, int64_t rank) {
    const Level& level = layout.feature.levels[0];
    const int64_t entries = level.items();
    const int64_t* indices = layout.indices.get();
    const auto precedes = [&](int64_t left, int64_t right) {
        for (int64_t axis = 1; axis < rank; ++axis) {
            const int64_t mine = indices[left * rank + axis], theirs = indices[right * rank + axis];
            if (mine != theirs) return mine < theirs;
        }
        return left < right;
    };
    std::vector<int64_t> order(entries);
    std::iota(order.begin(), order.end(), int64_t{0});
    bool moved = false;
    for (int64_t row = 0; row < level.lists.count; ++row) {
        const auto first = order.begin() + level.splits()[row], last = order.begin() + level.splits()[row + 1];
        if (std::is_sorted(first, last, precedes)) continue;
        if (plan.already_sorted) return false;
        std::sort(first, last, precedes);
        moved = true;
    }
    if (!moved) return true;
    auto sorted = allocate<int64_t>(entries * rank);
    for (int64_t entry = 0; entry < entries; ++entry) {
        std::copy_n(indices + order[entry] * rank, rank, sorted.get() + entry * rank);
    }
    layout.indices = std::move(sorted);
    layout.selection = {false, std::move(order), 1};  // Rows of several entries are lists, so all values were chosen.
    return true;
}

// The column's lists of integers, if each is as long as the level's.
std::optional<Feature> open_indices(const Columns& columns, size_t place, const Level& level) {
    auto given = open_column(columns, place, {});
    if (!given || given->levels.size() != 1 || given->type.kind == 'O' || given->values.count != level.items())
        return {};
    const int64_t* splits = level.splits();
    return std::equal(splits, splits + level.lists.count + 1, given->levels[0].splits()) ? std::move(given)
                                                                                         : std::nullopt;
}

bool lay_out_sparse(const Plan& plan, const Columns& columns, Purpose purpose, Layout& layout) {
    const Level& level = layout.feature.levels[0];
    const auto rank = static_cast<int64_t>(plan.columns.size());
    if (rank < 2 || plan.shape.size() + 1 != plan.columns.size()) return false;
    if (level.lists.count > std::numeric_limits<uint32_t>::max()) return false;
    const int64_t entries = level.items();
    const auto rows = allocate<uint32_t>(entries + block);
    on_wide_vectors([&] { write_rows(level.splits(), level.lists.count, rows.get()); });
    layout.indices = allocate<int64_t>(entries * rank);
    bool falls = false;
    for (int64_t axis = 1; axis < rank; ++axis) {
        const auto given = open_indices(columns, plan.columns[axis], level);
        const uint64_t end = plan.shape[axis - 1] < 0 ? uint64_t{1} << 63 : plan.shape[axis - 1];
        Scan scan;
        const auto copy = [&](auto* indices) {
            constexpr std::integral_constant<int64_t, 2> two;
            int64_t* out = layout.indices.get();
            scan = rank == 2
                       ? on_widest_vectors([&] { return write_axis(indices, rows.get(), entries, end, 1, two, out); })
                       : write_axis(indices, rows.get(), entries, end, axis, rank, out);
        };
        if (!given || !with_integers(given->values, copy) || scan.outside) return false;
        falls |= scan.falls;
    }
    layout.dense_shape = plan.shape;
    layout.dense_shape.insert(layout.dense_shape.begin(), level.lists.count);
    return !falls || (purpose == Purpose::check && !plan.already_sorted) || sort_entries(plan, layout, rank);
}

bool splits_fit(const Plan& plan, const Feature& feature) {
    const auto fits = [](const Level& level) { return level.items() <= std::numeric_limits<int32_t>::max(); };
    return !plan.narrow_splits || std::all_of(feature.levels.begin(), feature.levels.end(), fits);
}

// The commonest tensor of all, one value a row, is its column as it stands.
std::optional<Layout> lay_out_scalars(const Plan& plan, const Columns& columns) {
    const bool is_one_value = std::all_of(plan.shape.begin(), plan.shape.end(), [](int64_t size) { return size == 1; });
    if (plan.kind != Kind::dense || !is_one_value || plan.depth != 1 || !plan.fields.empty()) return {};
    if (plan.columns.empty() || plan.columns[0] >= columns.size() || !columns[plan.columns[0]]) return {};
    auto feature = open_scalars(*columns[plan.columns[0]]);
    if (!feature || !feature->type.gives(plan.type)) return {};
    return Layout{std::move(*feature), {}, nullptr, {}};
}

}  // namespace

std::optional<Layout> lay_out(const Plan& plan, const Columns& columns, Purpose purpose) {
    if (auto scalars = lay_out_scalars(plan, columns)) return scalars;
    auto feature = plan.columns.empty() ? std::nullopt : open_column(columns, plan.columns[0], plan.fields);
    if (!feature || static_cast<int64_t>(feature->levels.size()) != plan.depth) return {};
    if (!feature->type.gives(plan.type)) return {};
    if (plan.kind != Kind::ragged && plan.depth != 1) return {};
    Layout layout{std::move(*feature), {}, nullptr, {}};
    if (plan.kind != Kind::dense) layout.selection = present_values(layout.feature);
    bool fits = true;
    switch (plan.kind) {
        case Kind::dense:
            fits = lay_out_dense(plan, layout);
            break;
        case Kind::varlen:
            if (purpose == Purpose::build) lay_out_varlen(layout);
            break;
        case Kind::sparse:
            fits = lay_out_sparse(plan, columns, purpose, layout);
            break;
        case Kind::ragged:
            fits = splits_fit(plan, layout.feature);
            break;
    }
    if (!fits) return {};
    return layout;
}

}  // namespace tfmeta::tensors
