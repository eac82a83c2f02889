// Copies whole rows out of the pages of a nested leaf.
#pragma once

#include "parquet/excerpt.h"
#include "parquet/levels.h"
#include "parquet/targets.h"

namespace tfmeta::parquet {

// A data page with its levels read and its values screened. `rows_before` counts the rows that start before it.
struct NestedPage {
    const Page& page;
    const Levels &repetitions, &definitions;
    const ValueScreen& values;
    int64_t rows_before;
};

// A row may go on in the next page, and only then turn out to be suspect. So the last row of each page, the open one,
// is copied too, and taken back if it ends with no mark.
class Gatherer {
  public:
    static constexpr int64_t kOpenRow = -1;

    Gatherer(const LeafTarget& target, int64_t room);

    // Makes a row suspect: that of a place in the next page to be taken, or the open one.
    void mark(int64_t place);
    void take_page(const NestedPage& page);
    void end_row();

    Excerpt& excerpt() { return excerpt_; }

  private:
    struct Sizes {
        size_t rows, offsets, slots, levels, values;
    };
    // The levels of one row in a page. It is `kept` if the row is suspect.
    struct Piece {
        int64_t start, stop;
        bool is_kept;
    };

    std::vector<Piece> pieces_of(const Levels& repetitions);
    void start_row(int64_t row);
    void copy(const NestedPage& page, Piece piece, const Hit*& value);

    const LeafTarget& target_;
    int64_t room_, most_bytes_;
    std::vector<int64_t> marks_;
    Excerpt excerpt_;
    Sizes before_open_row_ = {0, 1, 0, 0, 0};
    bool is_open_row_marked_ = false, is_open_row_whole_ = true;
};

}  // namespace tfmeta::parquet
