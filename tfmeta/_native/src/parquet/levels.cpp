#include "parquet/levels.h"

namespace tfmeta::parquet {
namespace {

// Writes a bitmap from its start, up to kMost bits at a time. It writes eight bytes beyond.
class BitWriter {
  public:
    static constexpr int64_t kMost = 56;

    explicit BitWriter(uint64_t* bitmap) : at_(reinterpret_cast<uint8_t*>(bitmap)) {}

    void add(uint64_t bits, int64_t count) {
        waiting_ |= (bits & before(count)) << held_;
        std::memcpy(at_, &waiting_, 8);
        held_ += count;
        at_ += held_ >> 3, waiting_ >>= held_ & ~7, held_ &= 7;
    }

  private:
    uint8_t* at_;
    uint64_t waiting_ = 0;
    int64_t held_ = 0;
};

// Levels of 0 and 1. Lists give a run or two for each row, so a short run takes no branch on its kind.
void read_bits(Bytes input, int64_t count, uint64_t* bitmap) {
    BitWriter writer(bitmap);
    while (count > 0) {
        require(input.size() >= 2);
        const int64_t head = input.at[0], half = head >> 1, packed = -(head & 1);
        const uint64_t following = eight_bytes(input.at + 1), level = following & 0xFF & ~packed;
        const int64_t length = half + (7 * half & packed);
        if ((static_cast<uint64_t>(length - 1) < BitWriter::kMost) & (length <= count) & (level <= 1)) {
            writer.add((following & packed) | (0 - level), length);
            input.at += 2 + ((half - 1) & packed), count -= length;
            continue;
        }
        const auto repeated = [&](int64_t used, uint64_t bit) {
            require(bit <= 1);
            for (; used > 0; used -= BitWriter::kMost) writer.add(0 - bit, std::min(used, BitWriter::kMost));
        };
        const auto unpacked = [&](int64_t used, const uint8_t* bits) {
            for (; used > 0; used -= BitWriter::kMost, bits += BitWriter::kMost / 8)
                writer.add(eight_bytes(bits), std::min(used, BitWriter::kMost));
        };
        count -= take_run(input, 1, count, repeated, unpacked);
    }
    require(input.size() >= 0);
}

}  // namespace

Levels::Levels(Bytes input, int highest, int64_t count, Buffer& into) : highest_(highest), count_(count) {
    const int64_t size = words(), all = (highest + 2) * size;
    bitmaps_ = reinterpret_cast<uint64_t*>(into.room(8 * all + (highest > 1 ? count : 0)));
    bytes_ = reinterpret_cast<uint8_t*>(bitmaps_ + all);
    std::fill_n(bitmaps_, size - 1, ~uint64_t{0});
    bitmaps_[size - 1] = before(count);
    if (highest <= 1) {
        std::fill_n(bitmaps_ + size, all - size, 0);
        if (highest == 1) read_bits(input, count, bitmaps_ + size);
        return;
    }
    unpack_levels(input, highest, count, bytes_);
    std::memset(bytes_ + count, 0, 64);
    for (int level = 1; level <= highest + 1; ++level) {
        uint64_t* const bitmap = bitmaps_ + level * size;
        const uint8_t* const bytes = bytes_;
        for (int64_t word = 0; word < size; ++word) bitmap[word] = bytes_reaching(bytes + 64 * word, level);
    }
    const uint64_t* too_high = at_least(highest + 1);
    require(std::all_of(too_high, too_high + size, [](uint64_t bits) { return bits == 0; }));
}

}  // namespace tfmeta::parquet
