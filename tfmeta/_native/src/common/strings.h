// Byte strings that arrive as numpy buffers, and their hash for tables.
#pragma once

#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace tfmeta::strings {

template <typename Item>
using Vector = nanobind::ndarray<Item, nanobind::ndim<1>, nanobind::c_contig, nanobind::device::cpu>;

inline void require(bool holds, const char* message) {
    if (!holds) throw std::invalid_argument(message);
}

// A large_binary array without nulls, whose offsets are checked once.
class Strings {
  public:
    Strings(const Vector<const uint8_t>& data, const Vector<const int64_t>& offsets)
        : data_(data.data()), offsets_(offsets.data()), size_(offsets.size() - 1) {
        require(offsets.size() > 0 && offsets_[0] >= 0 && std::is_sorted(offsets_, offsets_ + offsets.size()) &&
                    static_cast<uint64_t>(offsets_[size_]) <= data.size(),
                "an offset is out of bounds");
    }

    size_t size() const { return size_; }
    const uint8_t* bytes(size_t index) const { return data_ + offsets_[index]; }
    size_t length(size_t index) const { return static_cast<size_t>(offsets_[index + 1] - offsets_[index]); }

    bool equal(size_t one, size_t other) const { return equal(one, *this, other); }
    bool equal(size_t one, const Strings& others, size_t other) const {
        const size_t size = length(one);
        return size == others.length(other) && (size == 0 || std::memcmp(bytes(one), others.bytes(other), size) == 0);
    }

  private:
    const uint8_t* data_;
    const int64_t* offsets_;
    size_t size_;
};

constexpr uint64_t kOdd = 0x9E3779B97F4A7C15u;

inline uint64_t mixed(uint64_t hash) {
    hash = (hash ^ (hash >> 30)) * 0xBF58476D1CE4E5B9u;
    hash = (hash ^ (hash >> 27)) * 0x94D049BB133111EBu;
    return hash ^ (hash >> 31);
}

// Eight bytes at a time. It only places strings in a table, so it may differ between platforms.
inline uint64_t table_hash(const uint8_t* bytes, size_t length) {
    uint64_t hash = length * kOdd, word = 0;
    if (length < 8) {
        for (size_t at = 0; at < length; ++at) word = word << 8 | bytes[at];
        return mixed(hash ^ word);
    }
    for (size_t at = 0; at + 8 < length; at += 8) {
        std::memcpy(&word, bytes + at, 8);
        hash = (hash ^ word) * kOdd;
        hash ^= hash >> 32;
    }
    std::memcpy(&word, bytes + length - 8, 8);
    return mixed(hash ^ word);
}

}  // namespace tfmeta::strings
