// A set of byte strings, built once and asked many times: those of a list, or all that have a form.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/bits.h"
#include "common/large_pages.h"
#include "prefilter/form.h"

namespace tfmeta {

class WordSet {
  public:
    explicit WordSet(const std::vector<std::string_view>& words) {
        if (words.size() >> 30) throw std::length_error("there are too many words for one table");
        resize_in_large_pages(slots_, 16 + (words.size() < 4096 ? 8 * words.size() : 5 * words.size() / 2));
        for (size_t index = 0; index < words.size(); ++index) {
            if (index + kAhead < words.size()) TFMETA_PREFETCH(&slots_[key_of(words[index + kAhead]).home]);
            const std::string_view word = words[index];
            const Key key = key_of(word);
            Slot& slot = slots_[find(word, key)];
            if (slot.tail != kFree) continue;
            slot = {key.head, key.tail};
            if (key.tail != kLong) continue;
            slot.tail |= text_.size();
            const uint64_t size = word.size();
            text_.append(reinterpret_cast<const char*>(&size), sizeof size).append(word);
        }
    }

    explicit WordSet(Form form) : form_(std::move(form)) {}

    bool contains(std::string_view word) const {
        return form_ ? form_->fits(word) : slots_[find(word, key_of(word))].tail != kFree;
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
                TFMETA_PREFETCH(&slots_[keys[i].home]);
            }
            for (int64_t i = 0; text_.size() > kCachedText && i < count; ++i) {
                const uint64_t place = slots_[keys[i].home].tail - kLong;
                if (place < text_.size()) TFMETA_PREFETCH(text_.data() + place);
            }
            for (int64_t i = 0; i < count; ++i)
                if (!visit(start + i, slots_[find(word_at(start + i), keys[i])].tail != kFree)) return false;
        }
        return true;
    }

  private:
    static constexpr size_t kAhead = 16;
    static constexpr size_t kCachedText = 1 << 18;
    static constexpr size_t kInline = 15;
    static constexpr uint64_t kFree = UINT64_MAX, kLong = uint64_t{0x80} << 56;

    // A word of up to `kInline` bytes is all here, with its size as the top byte of the tail. A longer one has its hash
    // as the head, and as the tail `kLong` plus the place in `text_` of its size, which its bytes follow.
    struct Slot {
        uint64_t head = 0, tail = kFree;
    };
    // As in a slot, but with no place in `text_`. `home` is the first slot to try.
    struct Key {
        uint64_t head, tail, home;
    };

    static uint64_t mix(uint64_t hash, uint64_t word) {
        hash = (hash ^ word) * 0x9E3779B97F4A7C15;
        return hash ^ (hash >> 32);
    }

    Key key_of(std::string_view word) const {
        const char* at = word.data();
        const uint64_t size = word.size();
        uint64_t head = 0, tail = size << 56;
        if (size > kInline) {
            head = size, tail = kLong;
            for (size_t start = 0; start + 8 < size; start += 8) head = mix(head, load<uint64_t>(at + start));
            head = mix(head, load<uint64_t>(at + size - 8));
        } else if (size >= 8) {
            head = load<uint64_t>(at);
            tail |= load<uint64_t>(at + size - 8) >> 8;
        } else if (size >= 4) {
            head = load<uint32_t>(at);
            tail |= load<uint32_t>(at + size - 4);
        } else if (size > 0) {
            head = load<uint8_t>(at) | load<uint8_t>(at + size / 2) << 8 | load<uint8_t>(at + size - 1) << 16;
        }
        return {head, tail, (mix(mix(mix(0, head), tail), 0) >> 32) * slots_.size() >> 32};
    }

    bool holds(const Slot& slot, std::string_view word, const Key& key) const {
        if (slot.head != key.head) return false;
        if (key.tail != kLong || slot.tail < kLong) return slot.tail == key.tail;
        const char* const stored = text_.data() + (slot.tail - kLong);
        return std::string_view(stored + sizeof(uint64_t), load<uint64_t>(stored)) == word;
    }

    // The word's slot, or the free one where it would go.
    size_t find(std::string_view word, const Key& key) const {
        size_t place = key.home;
        while (slots_[place].tail != kFree && !holds(slots_[place], word, key))
            if (++place == slots_.size()) place = 0;
        return place;
    }

    std::vector<Slot> slots_;
    std::string text_;
    std::optional<Form> form_;
};

}  // namespace tfmeta
