// Checks one tensor's preconditions and lays out its parts. Nothing here touches Python.
#pragma once

#include "tensors/arrow.h"
#include "tensors/memory.h"

namespace tfmeta::tensors {

enum class Kind { dense, varlen, sparse, ragged };

enum class Purpose { build, check };  // A check skips the work that cannot fail.

struct Plan {
    Kind kind;
    Type type;
    std::vector<size_t> columns;      // Places in Columns: of the values, then of any indices.
    std::vector<std::string> fields;  // The path within the values' column.
    std::vector<int64_t> shape;       // Of one row, for dense and sparse tensors.
    int64_t depth;
    std::optional<std::string> fill;  // The default, as the bytes of one value.
    bool already_sorted;
    bool narrow_splits;
};

// Which of a feature's values a tensor takes: all in order, or `run` of them from each of `starts`.
struct Selection {
    static constexpr int64_t fill = -1;  // A start that stands for a run of defaults.

    bool all = true;
    std::vector<int64_t> starts;
    int64_t run = 1;
};

struct Layout {
    Feature feature;
    Selection selection;
    Buffer<int64_t> indices;
    std::vector<int64_t> dense_shape;
    Buffer<char> numbers = nullptr;  // The selected values, where they had to be copied.
};

// Those that the plans read. One that the batch lacks, or has twice, is empty.
using Columns = std::vector<std::optional<Span>>;

// Nothing where a layout is unusual or a row is unfit. The Python converters then convert, or say what is wrong.
std::optional<Layout> lay_out(const Plan& plan, const Columns& columns, Purpose purpose);

}  // namespace tfmeta::tensors
