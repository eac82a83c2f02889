// Checked reading of bytes. The page screen reports no damage: it declines a column, which Arrow then reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

namespace tfmeta::parquet {

struct Declined {};

inline void require(bool holds) {
    if (!holds) throw Declined{};
}

// Bytes of a Buffer, taken from the front.
struct Bytes {
    const uint8_t* at = nullptr;
    const uint8_t* end = nullptr;

    int64_t size() const { return end - at; }

    Bytes take(int64_t count) {
        require(count >= 0 && count <= size());
        at += count;
        return {at - count, at};
    }

    uint8_t byte() { return *take(1).at; }

    uint32_t little_endian(int64_t width) {
        const uint8_t* first = take(width).at;
        uint32_t value = 0;
        for (int64_t i = 0; i < width; ++i) value |= uint32_t{first[i]} << (8 * i);
        return value;
    }

    // A piece that starts with its length in four bytes.
    Bytes prefixed() { return take(little_endian(4)); }

    uint64_t varint(int bits) {
        uint64_t value = 0;
        for (int shift = 0;; shift += 7) {
            const uint64_t next = byte();
            require(shift + 7 < bits || next >> (bits - shift) == 0);
            value |= (next & 0x7F) << shift;
            if (next < 0x80) return value;
        }
    }
};

// Memory that is used again and again. Loops may read and write up to kSlack bytes past what was asked for.
class Buffer {
  public:
    static constexpr int64_t kSlack = 128;

    // Room for `size` bytes. What the buffer held is lost.
    uint8_t* room(int64_t size) {
        if (!fits(size)) {
            data_.reset();
            capacity_ = -1;
            data_.reset(new uint8_t[static_cast<size_t>(size + kSlack)]);
            capacity_ = size;
        }
        return data_.get();
    }

    // Room for `size` bytes, which starts with those that are `kept` of what the buffer held.
    uint8_t* room_after(Bytes kept, int64_t size) {
        Buffer old;
        if (!fits(size)) std::swap(old, *this);
        uint8_t* const start = room(size);
        if (kept.size() > 0) std::memmove(start, kept.at, static_cast<size_t>(kept.size()));
        return start;
    }

    void release_above(int64_t size) {
        if (capacity_ > size) *this = {};
    }

  private:
#ifdef __SANITIZE_ADDRESS__
    bool fits(int64_t) const { return false; }  // Spare room would hide an overrun.
#else
    bool fits(int64_t size) const { return size <= capacity_; }
#endif

    std::unique_ptr<uint8_t[]> data_;
    int64_t capacity_ = -1;
};

}  // namespace tfmeta::parquet
