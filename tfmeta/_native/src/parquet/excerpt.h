// What is known of a feature once its pages are screened.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tfmeta::parquet {

// `signature` sums up where the entries and nulls of a feature are, if several leaves tell of it.
struct Counts {
    int64_t present = 0, values = 0;
    uint64_t signature = 0;

    bool operator==(const Counts& other) const {
        return present == other.present && values == other.values && signature == other.signature;
    }
};

// What one leaf holds in the rows that may be at fault, which ascend. The values are laid out as in Arrow, with
// offsets only for strings. A flat column has no levels.
struct Excerpt {
    std::vector<int64_t> rows, offsets = {0};
    std::vector<uint8_t> is_valid, repetitions, definitions;
    std::string values;

    // `width` is 0 for strings.
    void add_value(std::string_view bytes, int64_t width) { add_slot(true, bytes, width); }
    void add_null(int64_t width) { add_slot(false, {"\0\0\0\0\0\0\0", static_cast<size_t>(width)}, width); }

    int64_t size() const {
        return static_cast<int64_t>(values.size() + is_valid.size() + 2 * definitions.size() + 8 * offsets.size());
    }

  private:
    void add_slot(bool valid, std::string_view bytes, int64_t width) {
        is_valid.push_back(valid);
        values += bytes;
        if (width == 0) offsets.push_back(static_cast<int64_t>(values.size()));
    }
};

}  // namespace tfmeta::parquet
