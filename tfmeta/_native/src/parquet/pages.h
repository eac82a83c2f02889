// The pages of a chunk, one at a time: read, checked against their checksums, and decompressed.
#pragma once

#include "parquet/footer.h"

namespace tfmeta::parquet {

enum Encoding { kPlain = 0, kPlainDictionary = 2, kRuns = 3, kDictionary = 8 };

// `count` is that of the levels, or of a dictionary's entries. Levels are empty where a leaf has none of their kind.
struct Page {
    bool is_dictionary = false;
    int64_t count = 0, encoding = 0;
    Bytes repetitions, definitions, values;
};

// What libraries do for us, through Python.
class Codecs {
  public:
    virtual ~Codecs() = default;
    // Fills exactly `size` bytes from a Zstandard page.
    virtual void unzstd(Bytes input, uint8_t* output, int64_t size) const = 0;
    virtual uint32_t crc32(Bytes page) const = 0;
};

// What one thread reuses from chunk to chunk.
struct Workspace {
    Buffer stored, page, dictionary, repetitions, definitions;

    // Frees the buffers that are too large for a thread to keep.
    void trim() {
        constexpr int64_t kKeptBytes = 4 << 20;
        for (Buffer* own : {&stored, &page, &dictionary, &repetitions, &definitions}) own->release_above(kKeptBytes);
    }
};

class Pages {
  public:
    Pages(const File& file, const Leaf& leaf, const Chunk& chunk, const Codecs& codecs, Workspace& workspace);

    bool has_more() const { return window_.size() > 0 || unread_ > 0; }

    // A data page lasts until the next call, and a dictionary until the next chunk.
    Page next();

  private:
    void fill(int64_t wanted);
    Bytes decompressed(Bytes input, int64_t size, Buffer& into) const;

    const File& file_;
    const Leaf& leaf_;
    const Codecs& codecs_;
    Workspace& workspace_;
    int codec_;
    int64_t position_, unread_;  // Of the chunk's bytes beyond the window.
    Bytes window_;
};

}  // namespace tfmeta::parquet
