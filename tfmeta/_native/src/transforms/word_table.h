// Distinct byte strings, numbered in the order in which they came, each with a count.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/large_pages.h"

namespace tfmeta {

// `Words` has `size()`, and `at(index, scratch)`, which may spell the word in the kScratch bytes of `scratch`.
constexpr size_t kScratch = 20;

class WordTable {
  public:
    size_t size() const { return counts_.size(); }
    const std::string& text() const { return text_; }
    const std::vector<int64_t>& offsets() const { return offsets_; }
    const std::vector<int64_t>& counts() const { return counts_; }

    std::string_view word(int64_t number) const {
        return {text_.data() + offsets_[number], static_cast<size_t>(offsets_[number + 1] - offsets_[number])};
    }

    // Counts each word `weight(index)` times. One whose weight is 0 is not added.
    template <typename Words, typename Weight>
    void add(const Words& words, Weight weight) {
        if (size() + words.size() >= kFree) throw std::length_error("there are too many words for one table");
        if (size() == 0) make_room(std::min(words.size(), kFirstRoom));
        const bool was_empty = size() == 0;
        visit(words, [&](size_t index, std::string_view word, uint64_t key) {
            const int64_t count = weight(index);
            if (count == 0) return;
            Slot& slot = slots_[place_of(word, key)];
            if (slot.number != kFree) {
                counts_[slot.number] += count;
                return;
            }
            slot = {key, static_cast<uint32_t>(size()), static_cast<uint32_t>(word.size())};
            text_.append(word);
            offsets_.push_back(static_cast<int64_t>(text_.size()));
            counts_.push_back(count);
            // A long run of new words is most likely a stored vocabulary, whose table is then made in one piece.
            if (was_empty && size() == kFirstRoom && index + 1 == kFirstRoom) reserve(words.size());
            make_room(size());
        });
    }

    // The number of each word plus `first`, or else `absent`. Any number of threads may ask at once.
    template <typename Words>
    void find(const Words& words, int64_t first, int64_t absent, int64_t* numbers) const {
        visit(words, [&](size_t index, std::string_view word, uint64_t key) {
            const uint32_t number = slots_[place_of(word, key)].number;
            numbers[index] = number == kFree ? absent : first + number;
        });
    }

  private:
    static constexpr uint32_t kFree = UINT32_MAX;
    static constexpr size_t kFirstRoom = size_t{1} << 16;
    static constexpr size_t kShort = 8;  // With its size, the key tells words of up to this length apart.

    struct Slot {
        uint64_t key = 0;
        uint32_t number = kFree, size = 0;
    };

    template <typename Number>
    static uint64_t load(const char* at) {
        Number number;
        std::memcpy(&number, at, sizeof number);
        return number;
    }

    static uint64_t mixed(uint64_t number) {
        number = (number ^ number >> 32) * 0x9E3779B97F4A7C15u;
        number = (number ^ number >> 29) * 0xBF58476D1CE4E5B9u;
        return number ^ number >> 32;
    }

    static uint64_t key_of(std::string_view word) {
        const char* at = word.data();
        const size_t size = word.size();
        if (size > kShort) {
            uint64_t key = size;
            for (size_t start = 0; start + 8 < size; start += 8) key = mixed(key ^ load<uint64_t>(at + start));
            return key ^ load<uint64_t>(at + size - 8);
        }
        if (size >= 4) return load<uint32_t>(at) | load<uint32_t>(at + size - 4) << 32;
        return size ? load<uint8_t>(at) | load<uint8_t>(at + size / 2) << 8 | load<uint8_t>(at + size - 1) << 16 : 0;
    }

    size_t home_of(uint64_t key) const { return mixed(key) & (slots_.size() - 1); }

    // The word's slot, or the free one where it would go.
    size_t place_of(std::string_view word, uint64_t key) const {
        for (size_t place = home_of(key);; place = (place + 1) & (slots_.size() - 1)) {
            const Slot& slot = slots_[place];
            if (slot.number == kFree) return place;
            if (slot.key == key && slot.size == word.size() &&
                (word.size() <= kShort || std::memcmp(&text_[offsets_[slot.number]], word.data(), word.size()) == 0))
                return place;
        }
    }

    void reserve(size_t words) {
        text_.reserve((text_.size() / size() + 1) * words);
        offsets_.reserve(words + 1);
        counts_.reserve(words);
        make_room(words);
    }

    // Keeps at least a third of the slots free with this many words.
    void make_room(size_t words) {
        size_t capacity = slots_.size();
        while (3 * words > 2 * capacity) capacity *= 2;
        if (capacity == slots_.size()) return;
        std::vector<Slot> before;
        resize_in_large_pages(before, capacity);
        before.swap(slots_);
        for (const Slot& slot : before) {
            if (slot.number == kFree) continue;
            size_t place = home_of(slot.key);
            while (slots_[place].number != kFree) place = (place + 1) & (capacity - 1);
            slots_[place] = slot;
        }
    }

    // A large table misses the cache, so the slots of a run of words are fetched side by side.
    template <typename Words, typename Visit>
    void visit(const Words& words, Visit each) const {
        constexpr size_t kRun = 32;
        char scratch[kRun][kScratch];
        std::string_view run[kRun];
        uint64_t keys[kRun];
        for (size_t start = 0; start < words.size(); start += kRun) {
            const size_t count = std::min(kRun, words.size() - start);
            for (size_t index = 0; index < count; ++index) {
                run[index] = words.at(start + index, scratch[index]);
                keys[index] = key_of(run[index]);
#if defined(__GNUC__)
                __builtin_prefetch(&slots_[home_of(keys[index])]);
#endif
            }
            for (size_t index = 0; index < count; ++index) each(start + index, run[index], keys[index]);
        }
    }

    std::vector<Slot> slots_ = std::vector<Slot>(16);
    std::string text_;
    std::vector<int64_t> offsets_{0}, counts_;
};

}  // namespace tfmeta
