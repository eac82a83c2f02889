// The distinct values of a column chunk, for as long as they are few enough to be worth codes.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "common/cpu.h"
#include "common/strings.h"
#include "writing/runs.h"

namespace tfmeta::writing {

// With its size, a key tells apart numbers, and words of up to eight bytes. That of a longer word is its hash.
inline uint64_t key_of(uint64_t bits) { return bits; }
inline uint64_t key_of(std::string_view word) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(word.data());
    if (word.size() > 8) return strings::table_hash(bytes, word.size());
    if (word.size() == 8) return eight_bytes(bytes);
    uint64_t key = 0;
    for (size_t at = 0; at < word.size(); ++at) key = key << 8 | bytes[at];
    return key;
}

// An `Entry` is the bits of a number, or a string.
template <typename Entry>
class Dictionary {
  public:
    static constexpr uint32_t kFull = ~uint32_t{0};

    explicit Dictionary(int64_t limit) : limit_(static_cast<size_t>(limit)) {}

    const std::vector<Entry>& entries() const { return entries_; }

    // kFull if the entry is new, and one too many.
    uint32_t code_of(Entry entry) { return code_of(entry, key_of(entry)); }

    // The same for many. A large table misses the cache, so the slots of a run are fetched side by side.
    template <typename At>
    bool put_codes(At entry_at, int64_t count, uint32_t* codes) {
        constexpr int64_t kRun = 32;
        for (int64_t first = 0; first < count; first += kRun) {
            const int64_t length = std::min(kRun, count - first);
            uint64_t keys[kRun];
            for (int64_t at = 0; at < length; ++at) keys[at] = key_of(entry_at(first + at));
            for (int64_t at = 0; at < length && width_ > kFirstWidth; ++at) {
                TFMETA_PREFETCH(&slots_[home_of(keys[at])]);
            }
            for (int64_t at = 0; at < length; ++at) {
                if ((codes[first + at] = code_of(entry_at(first + at), keys[at])) == kFull) return false;
            }
        }
        return true;
    }

  private:
    static constexpr int kFirstWidth = 13;

    struct Slot {
        uint64_t key = 0;
        uint32_t code = kFull, size = 0;
    };

    static uint32_t size_of(uint64_t) { return 0; }
    static uint32_t size_of(std::string_view word) { return static_cast<uint32_t>(std::min<size_t>(word.size(), 9)); }

    size_t home_of(uint64_t key) const { return (key ^ key >> 29) * strings::kOdd >> (64 - width_); }
    size_t after(size_t place) const { return (place + 1) & (slots_.size() - 1); }

    uint32_t code_of(Entry entry, uint64_t key) {
        const uint32_t size = size_of(entry);
        size_t place = home_of(key);
        for (; slots_[place].code != kFull; place = after(place)) {
            const Slot& slot = slots_[place];
            if (slot.key == key && slot.size == size && (size <= 8 || entries_[slot.code] == entry)) return slot.code;
        }
        if (entries_.size() == limit_) return kFull;
        const auto code = static_cast<uint32_t>(entries_.size());
        slots_[place] = {key, code, size};
        entries_.push_back(entry);
        if (2 * entries_.size() > slots_.size()) grow();
        return code;
    }

    void grow() {
        const std::vector<Slot> before = std::exchange(slots_, std::vector<Slot>(size_t{1} << ++width_));
        for (const Slot& slot : before) {
            if (slot.code == kFull) continue;
            size_t place = home_of(slot.key);
            while (slots_[place].code != kFull) place = after(place);
            slots_[place] = slot;
        }
    }

    size_t limit_;
    int width_ = std::min(kFirstWidth, width_of(static_cast<int64_t>(limit_)) + 2);
    std::vector<Slot> slots_ = std::vector<Slot>(size_t{1} << width_);  // At most half are taken.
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
