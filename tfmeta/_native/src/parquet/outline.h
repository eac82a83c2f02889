// A footer cut into its row groups, from which the footer of another file can be put together. Their bytes stay as
// they are but for the pages' offsets, so Arrow still judges all of them.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "parquet/bytes.h"

namespace tfmeta::parquet {

// An offset into the file, and the bytes of the footer that spell it.
struct Offset {
    std::string_view spelling;
    int64_t value;
};

// Its pages lie between the file's bytes `start` and `stop`.
struct GroupOutline {
    std::string_view description;
    std::vector<Offset> offsets;
    int64_t rows = 0, start = INT64_MAX, stop = 0;
};

// A footer is `opening`, the number of rows, the list of row groups, and `closing`. It points into that footer.
struct Outline {
    std::string_view opening, closing;
    std::string_view after_metadata;  // What follows the key-value metadata in `closing`.
    std::vector<std::pair<std::string_view, std::string_view>> metadata;
    std::vector<GroupOutline> groups;
};

// `ending` is the last bytes of a file of `size` bytes, with all of its footer. One that is unusual is declined.
Outline read_outline(Bytes ending, int64_t size);

// A row group, and how far its pages move.
struct MovedGroup {
    const GroupOutline* group;
    int64_t shift;
};

// The footer and the last bytes of a file with these groups, and in all else like `model`.
std::string ending_of(const Outline& model, const std::vector<MovedGroup>& groups);

}  // namespace tfmeta::parquet
