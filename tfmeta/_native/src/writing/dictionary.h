// The distinct values of a column chunk, for as long as they are few enough to be worth codes.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "common/strings.h"
#include "writing/runs.h"

namespace tfmeta::writing {

inline uint64_t hash_of(uint64_t bits) { return (bits ^ bits >> 29) * strings::kOdd; }
inline uint64_t hash_of(std::string_view word) {
    return strings::table_hash(reinterpret_cast<const uint8_t*>(word.data()), word.size());
}

// An `Entry` is the bits of a number, or a string.
template <typename Entry>
class Dictionary {
  public:
    static constexpr uint32_t kFull = ~uint32_t{0};

    explicit Dictionary(int64_t limit)
        : limit_(static_cast<size_t>(limit)), width_(width_of(limit - 1) + 1), places_(size_t{1} << width_, kFull) {
        entries_.reserve(limit_);
    }

    const std::vector<Entry>& entries() const { return entries_; }

    // kFull if the entry is new, and one too many.
    uint32_t code_of(Entry entry) {
        size_t place = hash_of(entry) >> (64 - width_);
        for (; places_[place] != kFull; place = (place + 1) & (places_.size() - 1)) {
            if (entries_[places_[place]] == entry) return places_[place];
        }
        if (entries_.size() == limit_) return kFull;
        entries_.push_back(entry);
        return places_[place] = static_cast<uint32_t>(entries_.size() - 1);
    }

  private:
    size_t limit_;
    int width_;
    std::vector<uint32_t> places_;  // At most half are taken.
    std::vector<Entry> entries_;
};

// Whether a sample shows that a dictionary of `limit` entries would only be built to be given up.
// It takes neighbours together, so that it sees the repeats of a sorted column too.
template <typename At>
bool seldom_repeats(At entry_at, int64_t count, int64_t limit) {
    constexpr int64_t kSample = 1024, kNeighbours = 4;
    if (count < 4 * kSample) return false;
    Dictionary<decltype(entry_at(0))> sample(kSample);
    for (int64_t taken = 0; taken < kSample; ++taken) {
        sample.code_of(entry_at(taken / kNeighbours * (count / (kSample / kNeighbours)) + taken % kNeighbours));
    }
    // Among n draws from k values, about n * n / 2k are repeats. This asks whether k is over twice the limit.
    const int64_t repeated = kSample - static_cast<int64_t>(sample.entries().size());
    return 4 * limit * repeated < kSample * kSample && repeated < kSample / 16;
}

}  // namespace tfmeta::writing
