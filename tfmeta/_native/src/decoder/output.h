// The buffers of an Arrow array, as they are filled.
#pragma once

#include <algorithm>
#include <vector>

#include "common/cpu.h"
#include "parquet/bytes.h"

namespace tfmeta::parquet {

// Bytes that grow at their end. Like a Buffer, they have slack after it.
class Output {
  public:
    virtual ~Output() = default;

    int64_t size() const { return size_; }

    // Room for `count` more items, which are not initialised. Those before them may move.
    template <typename Item>
    Item* append(int64_t count) {
        const int64_t start = size_, size = start + count * int64_t{sizeof(Item)};
        if (size > capacity_) reserve(std::max(size, 2 * capacity_));
        size_ = size;
        return end<Item>() - count;
    }

    template <typename Item>
    Item* end() {
        return reinterpret_cast<Item*>(data_ + size_);
    }

    void reserve(int64_t capacity) {
        data_ = moved(data_, size_, capacity + Buffer::kSlack);
        capacity_ = capacity;
    }

  private:
    // New memory of `capacity` bytes, which starts with the `size` bytes of the old.
    virtual uint8_t* moved(const uint8_t* old, int64_t size, int64_t capacity) = 0;

    uint8_t* data_ = nullptr;
    int64_t size_ = 0, capacity_ = -1;
};

// Which entries of an array are not null. It takes no memory until one is.
class Validity {
  public:
    int64_t size() const { return size_; }
    int64_t nulls() const { return nulls_; }

    void add_valid(int64_t count) { size_ += count; }

    // Adds a flag of 0 or 1 for each entry, and returns how many are 1.
    int64_t add(const uint8_t* flags, int64_t count) {
        const int64_t valid = on_wide_vectors([=] {
            uint32_t sum = 0;
            for (int64_t i = 0; i < count; ++i) sum += flags[i];
            return sum;
        });
        if (valid < count) {
            flags_.resize(static_cast<size_t>(size_), 1);
            flags_.insert(flags_.end(), flags, flags + count);
        }
        size_ += count, nulls_ += count - valid;
        return valid;
    }

    // Arrow's bitmap, or nothing if no entry is null.
    std::vector<uint8_t> bitmap() {
        if (nulls_ == 0) return {};
        std::vector<uint8_t> bits(static_cast<size_t>((size_ + 7) / 8));
        flags_.resize(static_cast<size_t>(size_), 1);
        flags_.resize(8 * bits.size(), 0);
        for (size_t i = 0; i < bits.size(); ++i)  // The product has the eight flags in its highest byte.
            bits[i] = static_cast<uint8_t>(eight_bytes(&flags_[8 * i]) * 0x0102040810204080 >> 56);
        return bits;
    }

  private:
    std::vector<uint8_t> flags_;  // Up to the last entry that is null, or a little further.
    int64_t size_ = 0, nulls_ = 0;
};

}  // namespace tfmeta::parquet
