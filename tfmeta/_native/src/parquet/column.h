// Screens one column of a Parquet file, row group after row group, without decoding it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parquet/values.h"

namespace tfmeta::parquet {

// A flat column, or one of lists. `list_size` is that of a list type that fixes it.
struct Target {
    size_t leaf;
    Screen screen;
    Reading reading;
    std::optional<int64_t> list_size;
};

// The rows of a flat column that may be at fault, in order, with their values end to end as in Arrow.
struct Excerpt {
    std::vector<int64_t> rows, offsets = {0};
    std::vector<uint8_t> is_valid;
    std::string values;
};

class ColumnScreen {
  public:
    // More than `room` suspect rows decline the column, and so does any in a column of lists.
    ColumnScreen(const Target& target, const Leaf& leaf, int64_t room) : target_(target), leaf_(leaf), room_(room) {}

    void take_chunk(Pages pages, const Chunk& chunk, int64_t rows, Workspace& workspace);

    int64_t present() const { return rows_ - nulls_; }
    int64_t values() const { return values_; }
    Excerpt& excerpt() { return excerpt_; }

  private:
    void take_flat(const Page& page, ValueScreen& screen, Workspace& workspace);
    void take_lists(const Page& page, ValueScreen& screen, Workspace& workspace);
    void check_lengths(const uint8_t* repetitions, const uint8_t* definitions, int64_t count);
    void end_list();
    void suspect(int64_t row, std::optional<std::string_view> value);

    const Target& target_;
    const Leaf& leaf_;
    int64_t room_;
    int64_t rows_ = 0, nulls_ = 0, values_ = 0;
    bool is_in_list_ = false;  // Whether the last level was an item, which the next page may add to.
    int64_t length_ = -1;      // Of the last list so far, or -1 if it is null or checked.
    Excerpt excerpt_;
};

}  // namespace tfmeta::parquet
