// Short strings that a screen has lately cleared. Plain pages repeat theirs, and this finds them with no branch.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "common/cpu.h"

namespace tfmeta::parquet {

// A word must lie in memory with a Buffer's slack.
class RecentWords {
  public:
    bool has(std::string_view word) const {
        const Key key = key_of(word);
        const Key& known = keys_[place_of(key)];
        return ((known.head ^ key.head) | (known.tail ^ key.tail)) == 0;
    }

    void add(std::string_view word) {
        if (word.size() > kLongest) return;
        const Key key = key_of(word);
        keys_[place_of(key)] = key;
    }

  private:
    static constexpr size_t kLongest = 15;
    static constexpr int kPlaceBits = 11;

    // A word's bytes, padded with zeros, and its length plus one. That of a longer word is never added.
    struct Key {
        uint64_t head = 0, tail = 0;
    };

    static Key key_of(std::string_view word) {
        static constexpr auto kMasks = [] {
            std::array<uint8_t, 2 * kLongest + 2> masks{};
            for (size_t place = 0; place <= kLongest; ++place) masks[place] = 0xFF;
            return masks;
        }();
        const size_t size = std::min(word.size(), kLongest + 1);
        const uint8_t* mask = kMasks.data() + kLongest + 1 - size;
        const uint64_t tail = eight_bytes(word.data() + 8) & eight_bytes(mask + 8);
        return {eight_bytes(word.data()) & eight_bytes(mask), tail << 8 | (size + 1)};
    }

    static size_t place_of(Key key) {
        return (key.head * 0x9E3779B97F4A7C15 + key.tail * 0xBF58476D1CE4E5B9) >> (64 - kPlaceBits);
    }

    std::vector<Key> keys_ = std::vector<Key>(size_t{1} << kPlaceBits);
};

}  // namespace tfmeta::parquet
