// For pages so small that a call through Python takes longer than the work on them.
#pragma once

#include <vector>

#include "parquet/pages.h"

namespace tfmeta::parquet {

// Decompresses many small Zstandard pages in one call, and then serves them in the same order.
// Any other page, and all of them if that call fails, are left to `inner` one at a time.
class BatchedCodecs final : public Codecs {
  public:
    explicit BatchedCodecs(const Codecs& inner) : inner_(inner) {}

    // Notes the pages of a chunk, if it is a small one. `decompress` follows the last.
    void gather(const File& file, const Leaf& leaf, const Chunk& chunk, Workspace& workspace);
    void decompress();

    void unzstd(Bytes input, uint8_t* output, int64_t size) const override;
    uint32_t crc32(Bytes page) const override { return inner_.crc32(page); }

  private:
    // Where a page is among the frames, and in the output.
    struct Place {
        int64_t frame, frame_size, output, size;
    };
    class Gatherer;

    void take_page(Bytes frame, int64_t size);

    const Codecs& inner_;
    std::vector<uint8_t> frames_;
    std::vector<Place> places_;
    int64_t output_size_ = 0;
    Buffer buffer_;
    const uint8_t* output_ = nullptr;
    mutable size_t next_ = 0;
};

}  // namespace tfmeta::parquet
