// Decodes the chunk of a flat column, or of one of lists, some rows at a time.
#pragma once

#include <memory>

#include "decoder/value_decoder.h"

namespace tfmeta::parquet {

struct Form {
    ValueForm values;
    int64_t offset_width;  // Of the lists, in bytes. 0 for a flat column.
    int64_t list_size;     // -1 unless the type fixes it.
};

// The buffers of one batch. A flat column has only items.
struct Decoded {
    Output &offsets, &slots, &text;
    Validity lists, items;
};

class ChunkDecoder {
  public:
    ChunkDecoder(const File& file, const Leaf& leaf, const Chunk& chunk, const Codecs& codecs, const Form& form,
                 int64_t rows);

    // The next rows. With the last of them, the chunk must end.
    void take(int64_t rows, Decoded& decoded);

    const Words& words() const { return values_.words(); }

  private:
    bool has_levels();
    void start_page(const Page& page);
    void take_flat(int64_t rows, Decoded& decoded);
    template <typename Offset>
    void take_lists(int64_t rows, Decoded& decoded);
    void take_items(int64_t first, int64_t count, Decoded& decoded);

    const File& file_;
    const Leaf& leaf_;
    const Chunk& chunk_;
    const Codecs& codecs_;
    Form form_;
    ValueDecoder values_;
    std::unique_ptr<Workspace> workspace_;  // Held only while the chunk is being read.
    std::optional<Pages> pages_;
    int64_t rows_left_, levels_seen_ = 0;

    // The current page. A flat one has no definitions if it has no nulls.
    const uint8_t *repetitions_ = nullptr, *definitions_ = nullptr;
    int64_t count_ = 0, done_ = 0;
};

}  // namespace tfmeta::parquet
