// The levels of one kind in a page, as bitmaps: which of them are at least 1, which at least 2, and so on.
#pragma once

#include "common/bits.h"
#include "parquet/runs.h"

namespace tfmeta::parquet {

// The bits of a word that come before a place.
inline uint64_t before(int64_t place) { return (uint64_t{1} << (place & 63)) - 1; }

// How many bits are set in the words that `word_at` gives.
template <typename WordAt>
int64_t count_ones(int64_t words, WordAt word_at) {
    return on_wide_vectors([=] {
        int64_t total = 0;
        for (int64_t word = 0; word < words; ++word) total += ones_in(word_at(word));
        return total;
    });
}

// Calls `visit(place)` for each bit that is set in the words that `word_at` gives.
template <typename WordAt, typename Visit>
void each_one(int64_t words, WordAt word_at, Visit visit) {
    for (int64_t word = 0; word < words; ++word)
        for (uint64_t bits = word_at(word); bits != 0; bits &= bits - 1) visit(64 * word + lowest_bit(bits));
}

// Goes forward through a bitmap, between the places of its bits and the counts of those that are set.
class Ranks {
  public:
    explicit Ranks(const uint64_t* bits) : bits_(bits) {}

    int64_t ones_before(int64_t place) {
        for (; word_ < place / 64; ++word_) passed_ += ones_in(bits_[word_]);
        return passed_ + ones_in(bits_[word_] & before(place));
    }

    // Of the set bit that has `ones` before it, which must be there.
    int64_t place_of(int64_t ones) {
        for (; passed_ + ones_in(bits_[word_]) <= ones; ++word_) passed_ += ones_in(bits_[word_]);
        const uint64_t bits = bits_[word_];
        int64_t place = ones - passed_;
        if (bits != ~uint64_t{0}) {
            place = 0;
            for (int64_t step = 32; step > 0; step /= 2)
                place += step & -int64_t{ones_in(bits & before(place + step)) <= ones - passed_};
        }
        return 64 * word_ + place;
    }

  private:
    const uint64_t* bits_;
    int64_t word_ = 0, passed_ = 0;
};

class Levels {
  public:
    // They last as long as what `into` holds. Where `highest` is 0 there is no input.
    Levels(Bytes input, int highest, int64_t count, Buffer& into);

    int64_t count() const { return count_; }
    int64_t words() const { return count_ / 64 + 1; }

    // For a level of up to one above the highest. No bit is set beyond the count.
    const uint64_t* at_least(int level) const { return bitmaps_ + level * words(); }

    uint8_t operator[](int64_t place) const {
        return highest_ > 1 ? bytes_[place] : static_cast<uint8_t>(at_least(1)[place / 64] >> (place & 63) & 1);
    }

  private:
    int highest_;
    int64_t count_;
    uint64_t* bitmaps_;
    uint8_t* bytes_;
};

}  // namespace tfmeta::parquet
