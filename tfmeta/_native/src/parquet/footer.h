// A Parquet file's bytes, and where its footer says that each column's pages are.
#pragma once

#include <vector>

#include "parquet/bytes.h"

namespace tfmeta::parquet {

enum Physical { kBoolean = 0, kInt32 = 1, kInt64 = 2, kFloat = 4, kDouble = 5, kByteArray = 6 };
enum Codec { kUncompressed = 0, kSnappy = 1, kZstd = 6 };

// An open file, or its content. Many threads may read it at once.
struct File {
    int descriptor;
    const uint8_t* content;
    int64_t size;

    Bytes read(int64_t offset, int64_t count, Buffer& into) const;
    void read_into(int64_t offset, int64_t count, uint8_t* bytes) const;
};

// One of Parquet's columns. A definition level of `item_level` or more is an item of its innermost list.
struct Leaf {
    int64_t type = -1;
    int max_definition = 0, max_repetition = 0, item_level = 0;
};

// The pages of one leaf in one row group. `values` counts nulls and empty lists too.
struct Chunk {
    int64_t start = 0, size = 0, values = 0;
    int codec = 0;
    bool is_plain = true;  // False for other codecs, and if Arrow might refuse it or read it in a special way.
};

struct Group {
    int64_t rows = 0;
    std::vector<Chunk> chunks;
};

struct Footer {
    std::vector<Leaf> leaves;
    std::vector<Group> groups;
};

// Of a file whose footer Arrow has accepted.
Footer read_footer(const File& file);

}  // namespace tfmeta::parquet
