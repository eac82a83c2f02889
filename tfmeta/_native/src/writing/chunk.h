// Encodes one column of a row group as Parquet's pages, which are left to be compressed.
#pragma once

#include <functional>

#include "writing/extremes.h"
#include "writing/levels.h"

namespace tfmeta::writing {

// What the file's schema says of a column. `type` is the number of its physical type in parquet.thrift.
struct Leaf {
    int type;
    bool is_nullable;
    int max_definition;
};

// `count` is that of the levels, or of a dictionary's entries. Data pages after a dictionary hold its codes.
using TakePage = std::function<void(bool is_dictionary, int64_t count, const uint8_t* content, int64_t size)>;

struct Statistics {
    int64_t nulls = 0;
    Extremes extremes;
};

class ChunkEncoder {
  public:
    // Nothing, and no page, for a column that it leaves to Arrow. There is at least one row, and all are in bounds.
    std::optional<Statistics> encode(const ArrowSchema& schema, const ArrowArray& array, Leaf leaf, Rows rows,
                                     const TakePage& take);

  private:
    friend class Chunk;

    LevelMaker levels_;
    Room<uint8_t> values_, page_;
    Room<uint32_t> codes_;
};

}  // namespace tfmeta::writing
