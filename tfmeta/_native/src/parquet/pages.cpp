// The field ids are those of parquet.thrift, in the format's specification.
#include "parquet/pages.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "parquet/checksum.h"
#include "parquet/snappy.h"
#include "parquet/thrift.h"

namespace tfmeta::parquet {
namespace {

enum PageType { kDataPage = 0, kDictionaryPage = 2, kDataPageV2 = 3 };
constexpr int64_t kLargestHeader = 1 << 14;
constexpr int64_t kAhead = 1 << 15;  // Read beyond what is wanted, so that small pages share a call.
constexpr int64_t kLargestPage = 1 << 26;
constexpr int64_t kMostLevels = 1 << 24;

struct Header {
    int64_t type = -1, size = 0, stored_size = 0;
    bool is_compressed = true;
    std::optional<uint32_t> checksum;
    int64_t numbers[7] = {};  // The first fields of the header of its type, by id.
};

// The header of a page's own type: integers with the ids 1 to `integers`, and then a flag or statistics.
void read_particulars(Thrift particulars, int64_t integers, Header& header) {
    const uint64_t seen = particulars.fields([&](int64_t id, Thrift value) {
        if (id <= integers) return require((header.numbers[id] = value.i32()) >= 0);
        if (header.type != kDataPageV2 || id != 7) return value.skip();
        header.is_compressed = value.flag();
    });
    require(has_all(seen, (uint64_t{2} << integers) - 2));
}

Header read_header(Bytes& input) {
    Header header;
    const uint64_t seen = Thrift::root(input).fields([&](int64_t id, Thrift value) {
        if (id == 1) {
            header.type = value.i32();
        } else if (id == 2) {
            header.size = value.i32();
        } else if (id == 3) {
            header.stored_size = value.i32();
        } else if (id == 4) {
            header.checksum = static_cast<uint32_t>(value.i32());
        } else if (id == 5 && header.type == kDataPage) {
            read_particulars(value, 4, header);
        } else if (id == 7 && header.type == kDictionaryPage) {
            read_particulars(value, 2, header);
        } else {
            require(id == 8 && header.type == kDataPageV2);
            read_particulars(value, 6, header);
        }
    });
    require(has_all(seen, ids(1, 2, 3)) && (seen & ids(5, 7, 8)) != 0);
    require(header.size >= 0 && header.size <= kLargestPage && header.stored_size <= kLargestPage);
    require(header.numbers[1] <= kMostLevels);
    return header;
}

}  // namespace

Pages::Pages(const File& file, const Leaf& leaf, const Chunk& chunk, const Codecs& codecs, Workspace& workspace)
    : file_(file),
      leaf_(leaf),
      codecs_(codecs),
      workspace_(workspace),
      codec_(chunk.codec),
      position_(chunk.start),
      unread_(chunk.size) {
    require(chunk.is_plain && chunk.size > 0 && chunk.size <= file.size);
}

// Makes the window hold `wanted` bytes, or all that are left.
void Pages::fill(int64_t wanted) {
    const int64_t kept = window_.size();
    if (kept >= wanted || unread_ == 0) return;
    const int64_t more = std::min(unread_, wanted - kept + kAhead);
    uint8_t* const start = workspace_.stored.room_after(window_, kept + more);
    file_.read_into(position_, more, start + kept);
    window_ = {start, start + kept + more};
    position_ += more, unread_ -= more;
}

Bytes Pages::decompressed(Bytes input, int64_t size, Buffer& into) const {
    uint8_t* const output = into.room(size);
    if (codec_ == kUncompressed) {
        require(input.size() == size);
        std::memcpy(output, input.at, static_cast<size_t>(size));
    } else if (input.size() == 0) {
        require(size == 0);
    } else if (codec_ == kSnappy) {
        unsnap(input, output, size);
    } else {
        codecs_.unzstd(input, output, size);
    }
    return {output, output + size};
}

Page Pages::next() {
    fill(kLargestHeader);
    const Header header = read_header(window_);
    fill(header.stored_size);
    Bytes stored = window_.take(header.stored_size);
    if (header.checksum) {
        const std::optional<uint32_t> quick = quick_crc32(stored);
        require(*header.checksum == (quick ? *quick : codecs_.crc32(stored)));
    }

    Page page;
    page.is_dictionary = header.type == kDictionaryPage;
    page.count = header.numbers[1];
    page.encoding = header.numbers[header.type == kDataPageV2 ? 4 : 2];
    if (header.type == kDataPageV2) {  // Its levels are not compressed.
        page.repetitions = stored.take(header.numbers[6]);
        page.definitions = stored.take(header.numbers[5]);
        const int64_t size = header.size - page.repetitions.size() - page.definitions.size();
        require(size >= 0 && (header.is_compressed || size == stored.size()));
        require(leaf_.max_repetition > 0 || page.repetitions.size() == 0);
        require(leaf_.max_definition > 0 || page.definitions.size() == 0);
        page.values = header.is_compressed ? decompressed(stored, size, workspace_.page) : stored;
        return page;
    }
    const bool is_at_hand = codec_ == kUncompressed && !page.is_dictionary && stored.size() == header.size;
    Buffer& into = page.is_dictionary ? workspace_.dictionary : workspace_.page;
    page.values = is_at_hand ? stored : decompressed(stored, header.size, into);
    if (page.is_dictionary) return page;
    const auto levels = [&](int64_t encoding) {
        require(encoding == kRuns);
        return page.values.prefixed();
    };
    if (leaf_.max_repetition > 0) page.repetitions = levels(header.numbers[4]);
    if (leaf_.max_definition > 0) page.definitions = levels(header.numbers[3]);
    return page;
}

}  // namespace tfmeta::parquet
