// A set of byte strings, built once and asked many times: those of a list, or all that have a form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/large_pages.h"
#include "prefilter/form.h"

namespace tfmeta {

class WordSet {
  public:
    explicit WordSet(const std::vector<std::string_view>& words) {
        size_t capacity = 16;
        while (capacity < words.size() * (words.size() < 4096 ? 8 : 2)) capacity *= 2;
        resize_in_large_pages(slots_, capacity);
        for (size_t index = 0; index < words.size(); ++index) {
#if defined(__GNUC__)
            if (index + kAhead < words.size())
                __builtin_prefetch(&slots_[key_of(words[index + kAhead]).hash & (capacity - 1)]);
#endif
            const std::string_view word = words[index];
            const Key key = key_of(word);
            Slot& slot = slots_[find(word, key)];
            if (slot.size != kFree) continue;
            slot = {key.head, key.tail, word.size(), text_.size()};
            if (word.size() > kInline) text_.append(word);
        }
    }

    explicit WordSet(Form form) : form_(std::move(form)) {}

    bool contains(std::string_view word) const {
        return form_ ? form_->fits(word) : slots_[find(word, key_of(word))].size != kFree;
    }

    // Calls `visit(slot, is_member)` for each slot in order, until it returns false.
    template <typename WordAt, typename Visit>
    bool look_up(int64_t start, int64_t stop, WordAt word_at, Visit visit) const {
        for (; form_ && start < stop; ++start)
            if (!visit(start, form_->fits(word_at(start)))) return false;
        constexpr int64_t kRun = 128;  // A large table misses the cache, so a run's slots are fetched side by side.
        Key keys[kRun];
        for (; start < stop; start += kRun) {
            const int64_t count = std::min(kRun, stop - start);
            for (int64_t i = 0; i < count; ++i) {
                keys[i] = key_of(word_at(start + i));
#if defined(__GNUC__)
                __builtin_prefetch(&slots_[keys[i].hash & (slots_.size() - 1)]);
#endif
            }
            for (int64_t i = 0; i < count; ++i)
                if (!visit(start + i, slots_[find(word_at(start + i), keys[i])].size != kFree)) return false;
        }
        return true;
    }

  private:
    static constexpr size_t kFree = SIZE_MAX;
    static constexpr size_t kAhead = 16;
    static constexpr size_t kInline = 16;  // With its size, a key tells words of up to this length apart.

    struct Key {
        uint64_t head, tail, hash;
    };
    struct Slot {
        uint64_t head = 0, tail = 0;
        size_t size = kFree, start = 0;
    };

    template <typename Word>
    static uint64_t load(const char* at) {
        Word word;
        std::memcpy(&word, at, sizeof word);
        return word;
    }

    static uint64_t mix(uint64_t hash, uint64_t word) {
        hash = (hash ^ word) * 0x9E3779B97F4A7C15;
        return hash ^ (hash >> 32);
    }

    static Key key_of(std::string_view word) {
        const char* at = word.data();
        const size_t size = word.size();
        Key key{0, 0, size};
        if (size >= 8) {
            key.head = load<uint64_t>(at);
            key.tail = load<uint64_t>(at + size - 8);
            for (size_t middle = 8; middle + 8 < size; middle += 8)
                key.hash = mix(key.hash, load<uint64_t>(at + middle));
        } else if (size >= 4) {
            key.head = load<uint32_t>(at);
            key.tail = load<uint32_t>(at + size - 4);
        } else if (size > 0) {
            key.head = load<uint8_t>(at) | load<uint8_t>(at + size / 2) << 8 | load<uint8_t>(at + size - 1) << 16;
        }
        key.hash = mix(mix(mix(key.hash, key.head), key.tail), 0);
        return key;
    }

    // The word's slot, or the free one where it would go.
    size_t find(std::string_view word, const Key& key) const {
        const size_t mask = slots_.size() - 1;
        for (size_t place = key.hash & mask;; place = (place + 1) & mask) {
            const Slot& slot = slots_[place];
            if (slot.size == kFree) return place;
            if (slot.size == word.size() && slot.head == key.head && slot.tail == key.tail &&
                (word.size() <= kInline || std::memcmp(text_.data() + slot.start, word.data(), word.size()) == 0))
                return place;
        }
    }

    std::vector<Slot> slots_;
    std::string text_;
    std::optional<Form> form_;
};

}  // namespace tfmeta
