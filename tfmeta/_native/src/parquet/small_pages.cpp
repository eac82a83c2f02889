// Frames are as in RFC 8878, by which several in a row decompress to their contents end to end.
#include "parquet/small_pages.h"

#include <algorithm>
#include <random>

#include "common/cpu.h"

namespace tfmeta::parquet {
namespace {

constexpr uint32_t kFrameMagic = 0xFD2FB528;
constexpr int64_t kLargestChunk = 1 << 14, kLargestPage = 1 << 18, kLargestOutput = 8 << 20;

// A frame need not state its size. So each is followed by one that holds a mark, which must come out in its place.
constexpr int64_t kMarkSize = 8;
constexpr uint8_t kMarkHead[] = {0x28, 0xB5, 0x2F, 0xFD, 0x20, kMarkSize, kMarkSize << 3 | 1, 0, 0};

uint64_t mark_of(size_t page) {
    static const uint64_t unforeseeable = [] {
        std::random_device device;
        return uint64_t{device()} << 32 | device();
    }();
    return unforeseeable + page;
}

// A frame that is cut short would take the next one's bytes for its own.
void require_one_frame(Bytes frame) {
    enum Block { kRepeatedByte = 1 };
    require(frame.little_endian(4) == kFrameMagic);
    const int flags = frame.byte(), size_code = flags >> 6;
    const bool is_one_segment = flags & 0x20, has_checksum = flags & 0x04;
    require((flags & 0x03) == 0);  // It names no dictionary.
    frame.take(!is_one_segment + (size_code == 0 ? is_one_segment : 1 << size_code));
    for (bool is_last = false; !is_last;) {
        const uint32_t head = frame.little_endian(3);
        is_last = head & 1;
        frame.take((head >> 1 & 3) == kRepeatedByte ? 1 : head >> 3);
    }
    require(frame.size() == (has_checksum ? 4 : 0));
}

}  // namespace

// Stands in for the decompressor while `Pages` walks a chunk. What it gives reads as a page with empty levels.
class BatchedCodecs::Gatherer final : public Codecs {
  public:
    explicit Gatherer(BatchedCodecs& batch) : batch_(batch) {}

    void unzstd(Bytes input, uint8_t* output, int64_t size) const override {
        batch_.take_page(input, size);
        std::fill_n(output, std::min<int64_t>(size, 8), 0);
    }

    uint32_t crc32(Bytes page) const override { return batch_.crc32(page); }

  private:
    BatchedCodecs& batch_;
};

void BatchedCodecs::gather(const File& file, const Leaf& leaf, const Chunk& chunk, Workspace& workspace) {
    if (chunk.codec != kZstd || chunk.size > kLargestChunk || output_size_ > kLargestOutput) return;
    const Gatherer gatherer(*this);
    try {
        for (Pages pages(file, leaf, chunk, gatherer, workspace); pages.has_more();) pages.next();
    } catch (const Declined&) {  // Reading the chunk will tell.
    }
}

void BatchedCodecs::take_page(Bytes frame, int64_t size) {
    require(size <= kLargestPage && output_size_ <= kLargestOutput);
    require_one_frame(frame);
    const uint64_t mark = mark_of(places_.size());
    const auto* const mark_bytes = reinterpret_cast<const uint8_t*>(&mark);
    places_.push_back({static_cast<int64_t>(frames_.size()), frame.size(), output_size_, size});
    frames_.insert(frames_.end(), frame.at, frame.end);
    frames_.insert(frames_.end(), std::begin(kMarkHead), std::end(kMarkHead));
    frames_.insert(frames_.end(), mark_bytes, mark_bytes + kMarkSize);
    output_size_ += size + kMarkSize;
}

void BatchedCodecs::decompress() {
    if (places_.empty()) return;
    try {
        uint8_t* const output = buffer_.room(output_size_);
        inner_.unzstd({frames_.data(), frames_.data() + frames_.size()}, output, output_size_);
        for (size_t page = 0; page < places_.size(); ++page)
            require(eight_bytes(output + places_[page].output + places_[page].size) == mark_of(page));
        output_ = output;
    } catch (const Declined&) {
        places_.clear();
    }
}

void BatchedCodecs::unzstd(Bytes input, uint8_t* output, int64_t size) const {
    if (next_ < places_.size()) {
        const Place& place = places_[next_];
        const uint8_t* const frame = frames_.data() + place.frame;
        if (size == place.size && std::equal(input.at, input.end, frame, frame + place.frame_size)) {
            std::copy_n(output_ + place.output, size, output);
            return void(++next_);
        }
    }
    inner_.unzstd(input, output, size);
}

}  // namespace tfmeta::parquet
