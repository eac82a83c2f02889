// Screens one Arrow array in memory, with the lists and structs in it.
#pragma once

#include <string_view>
#include <vector>

#include "prefilter/screen.h"

namespace tfmeta {

// Slots `start` to `stop` of an array's buffers.
struct Span {
    const ArrowArray& array;
    int64_t start, stop;

    const void* validity() const { return validity_of(array); }
    bool is_valid(int64_t slot) const { return validity() == nullptr || bit_at(validity(), slot); }
    template <typename T>
    const T* buffer(int index) const {
        return static_cast<const T*>(array.buffers[index]);
    }

    int64_t nulls() const {
        if (validity() == nullptr) return 0;
        if (array.null_count > 0 && stop - start == array.length) return array.null_count;
        int64_t count = 0;
        for (int64_t slot = start; slot < stop; ++slot) count += !bit_at(validity(), slot);
        return count;
    }
};

// The slots that may be at fault. Past `room` of them, the whole column is.
struct Suspects {
    size_t room = 0;
    std::vector<int64_t> slots = {};

    bool note(int64_t slot) {
        if (slots.size() >= room) return false;
        slots.push_back(slot);
        return true;
    }

    // Makes rows of the slots: ascending, and each there once.
    void count_from(int64_t first) {
        for (int64_t& slot : slots) slot -= first;
        if (!std::is_sorted(slots.begin(), slots.end())) std::stable_sort(slots.begin(), slots.end());
        slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
    }
};

inline Span whole(const ArrowArray& array) { return {array, array.offset, array.offset + array.length}; }

// Calls `use` with a function from a slot to its bytes. False if the array is not of plain strings.
template <typename Use>
bool with_strings(std::string_view format, const ArrowArray& array, Use use) {
    const auto by_offsets = [&](auto* offsets) {
        const char* text = static_cast<const char*>(array.buffers[2]);
        return use([=](int64_t slot) {
            return std::string_view(text + offsets[slot], static_cast<size_t>(offsets[slot + 1] - offsets[slot]));
        });
    };
    if (format == "u" || format == "z") return by_offsets(static_cast<const int32_t*>(array.buffers[1]));
    return (format == "U" || format == "Z") && by_offsets(static_cast<const int64_t*>(array.buffers[1]));
}

// Writes the counts of a feature and its fields, if it is clear but for the suspects. It may be a field of `structs`.
bool clear(const Screen& screen, const ArrowSchema& type, const Span& span, const Span* structs, Suspects& suspects,
           int64_t* feature_counts);

}  // namespace tfmeta
