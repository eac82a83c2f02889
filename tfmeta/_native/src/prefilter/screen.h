// What a column must meet to be clear, and the search for the values that do not.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "common/arrow_c.h"
#include "common/bits.h"
#include "prefilter/words.h"

namespace tfmeta {

struct Screen {
    enum Kind { kAnything = 0, kBytes = 1, kInt = 2, kFloat = 3, kStruct = 4 };

    int64_t feature_index;  // Its place in the feature counts.
    int kind;
    bool allows_nulls;
    int64_t shortest, longest;
    std::optional<int64_t> least, most;
    double low, high;
    bool allows_nan;
    const WordSet* words;
    std::map<std::string, const Screen*, std::less<>> fields = {};  // Of a struct.
    bool allows_null_items = true;                                  // Only Parquet's pages are held to this.
    bool needs_a_value = false;                                     // Rows that are null throughout are not cleared.

    const Screen* field(std::string_view name) const {
        const auto found = fields.find(name);
        return found == fields.end() ? nullptr : found->second;
    }

    // Whether each field of a struct type is there once and has a screen, and none that is needed is absent.
    bool takes_fields_of(const ArrowSchema& type) const;

    bool allows_length(int64_t length) const { return shortest <= length && length <= longest; }
    bool allows_booleans() const { return least.value_or(0) <= 0 && most.value_or(1) >= 1; }
};

// The screens of a schema, by column name.
class Screener {
  public:
    void add(nanobind::str name, int64_t feature_index, nanobind::handle spec);
    const Screen* find(nanobind::handle name) const;
    int64_t feature_count() const { return feature_count_; }

  private:
    Screen& compiled(int64_t feature_index, nanobind::handle spec);

    std::deque<Screen> screens_;
    nanobind::dict places_;
    nanobind::list kept_alive_;
    int64_t feature_count_ = 0;
};

// Calls `note(slot)` in order for each value that is bad, until it returns false. The values need not be aligned.
template <typename T, typename Test, typename Note>
bool each_bad(const void* values, int64_t first, int64_t last, Test is_bad, Note note) {
    return on_wide_vectors([=] {
        constexpr int64_t kRun = 64, kBatch = 128, kAtOnce = 6;
        int64_t start = first, slots[kBatch + kRun + kAtOnce], found = 0;
        while (start + kRun <= last) {
            for (; start + kRun <= last && found < kBatch; start += kRun) {
                int hits = 0;
                for (int64_t i = 0; i < kRun; ++i) hits |= is_bad(load<T>(values, start + i));
                if (!hits) continue;
                uint8_t marks[kRun];
                for (int64_t i = 0; i < kRun; ++i) marks[i] = is_bad(load<T>(values, start + i));
                // No CPU can guess how many there are, so a few are written down whether they are there or not.
                uint64_t bits = bytes_reaching(marks, 1);
                int64_t* next = slots + found;
                for (found += ones_in(bits); bits != 0;)
                    for (int64_t i = 0; i < kAtOnce; ++i, bits &= bits - 1)
                        *next++ = start + lowest_bit(bits | uint64_t{1} << 63);
            }
            for (int64_t i = 0; i < found; ++i)
                if (!note(slots[i])) return false;
            found = 0;
        }
        for (; start < last; ++start)
            if (is_bad(load<T>(values, start)) && !note(start)) return false;
        return true;
    });
}

// `each_bad` for the numbers that the screen does not allow. It may take in a few more, and is false if none fits.
template <typename T, typename Note>
bool each_outside(const Screen& screen, const void* values, int64_t first, int64_t last, Note note) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
        using Unsigned = std::make_unsigned_t<T>;
        if (!screen.least && !screen.most) return true;
        const int64_t lowest = static_cast<int64_t>(Limits::min());
        const int64_t highest = static_cast<int64_t>(std::min<uint64_t>(Limits::max(), INT64_MAX));
        const int64_t least = std::max(screen.least.value_or(lowest), lowest);
        const int64_t most = std::min(screen.most.value_or(highest), highest);
        if (least > most) return false;
        const auto from = static_cast<Unsigned>(least);
        const auto width = static_cast<Unsigned>(static_cast<Unsigned>(most) - from);
        const auto is_bad = [=](Unsigned value) { return static_cast<Unsigned>(value - from) > width; };
        return each_bad<Unsigned>(values, first, last, is_bad, note);
    } else {
        constexpr double kLargest = Limits::max(), kInfinity = std::numeric_limits<double>::infinity();
        if (screen.allows_nan && screen.low == -kInfinity && screen.high == kInfinity) return true;
        const auto narrowed = [=](double bound) {
            return static_cast<T>(std::abs(bound) == kInfinity ? bound : std::clamp(bound, -kLargest, kLargest));
        };
        const T low = narrowed(screen.low), high = narrowed(screen.high);
        const auto is_beyond = [=](T value) { return (value < low) | (value > high); };
        const auto is_not_within = [=](T value) { return !((value >= low) & (value <= high)); };
        return screen.allows_nan ? each_bad<T>(values, first, last, is_beyond, note)
                                 : each_bad<T>(values, first, last, is_not_within, note);
    }
}

// The entries of a dictionary that a screen does not allow.
class Strangers {
  public:
    explicit Strangers(int64_t entries = 0) : entries_(static_cast<uint64_t>(entries)) {}

    uint64_t entries() const { return entries_; }
    bool any() const { return count_ > 0; }

    // True of a code out of bounds too.
    bool holds(uint64_t code) const { return code >= entries_ || (any() && marks_[code]); }

    void add(int64_t code) {
        if (count_++ == 0) {
            marks_.assign(entries_ + 1, 0);
            marks_.back() = 1;  // It stands for any code out of bounds.
        }
        marks_[last_ = code] = 1;
    }

    // `each_bad` for the codes of strangers, and those that are out of bounds.
    template <typename Code, typename Note>
    bool each_among(const void* codes, int64_t first, int64_t last, Note note) const {
        using Unsigned = std::make_unsigned_t<Code>;
        if (count_ <= 1 && entries_ > 0) {  // Comparing runs on vectors, which looking up does not.
            const auto top = static_cast<Unsigned>(std::min<uint64_t>(entries_ - 1, std::numeric_limits<Code>::max()));
            const auto stranger = static_cast<Unsigned>(last_);
            const auto is_beyond = [=](Unsigned code) { return code > top; };
            const auto is_either = [=](Unsigned code) { return (code > top) | (code == stranger); };
            return any() ? each_bad<Unsigned>(codes, first, last, is_either, note)
                         : each_bad<Unsigned>(codes, first, last, is_beyond, note);
        }
        const auto is_marked = [size = entries_, marks = marks_.data()](Code code) {
            return marks[std::min(static_cast<uint64_t>(code), size)];
        };
        return each_bad<Code>(codes, first, last, is_marked, note);
    }

  private:
    uint64_t entries_;
    int64_t count_ = 0, last_ = 0;
    std::vector<uint8_t> marks_ = {1};
};

}  // namespace tfmeta
