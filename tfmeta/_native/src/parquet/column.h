// Screens one column of a Parquet file, row group after row group, without decoding it.
#pragma once

#include "parquet/leaf.h"

namespace tfmeta::parquet {

// The column itself, or a field of a struct in it.
struct ScreenedFeature {
    int64_t feature_index;
    Counts counts;
    std::vector<int64_t> fields;    // Its place in each struct on the way to it.
    std::vector<Excerpt> excerpts;  // Of the same rows, from each of its leaves. None if no row is suspect.
};

class ColumnScreen {
  public:
    // More than `room` suspect rows of one feature decline the column.
    ColumnScreen(const Target& target, int64_t room);

    void take_group(const File& file, const Group& group, const Codecs& codecs, Workspace& workspace);

    // Those that are checked. It may be called once, after the last group.
    std::vector<ScreenedFeature> features();

  private:
    const Target& target_;
    std::vector<std::unique_ptr<LeafScreen>> leaves_;
};

}  // namespace tfmeta::parquet
