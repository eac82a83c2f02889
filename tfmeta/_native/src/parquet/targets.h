// How a column's screen applies to the leaves that Parquet stores it in.
#pragma once

#include <optional>
#include <vector>

#include "common/arrow_c.h"
#include "parquet/values.h"

namespace tfmeta::parquet {

// One of the features on the way to a leaf: the column itself, and then a field of each struct.
struct Tier {
    const Screen* screen = nullptr;
    size_t number = 0;   // Among all the features of the column.
    int64_t field = 0;   // Its place in the struct above.
    int repetition = 0;  // The highest level that starts an entry.
    // The least definition levels at which Arrow has a slot for an entry, the struct above is not null, the entry is
    // not null, it holds an item, and that is not null. An entry that is no list is its own item.
    int slot = 0, expected = 0, present = 0, item = 0, value = 0;
    bool is_list = false;
    bool is_shared = false;            // By several leaves, which must then agree on it.
    std::optional<int64_t> list_size;  // Of a list type that fixes it.

    int item_repetition() const { return repetition + is_list; }
    bool is_checked() const { return screen->kind != Screen::kAnything; }
};

// `screen` is that of the last tier, narrowed to what its type can hold.
struct LeafTarget {
    size_t number;
    Leaf leaf;
    Screen screen;
    Reading reading;
    std::vector<Tier> tiers;

    bool is_flat() const { return tiers.size() == 1 && !tiers[0].is_list; }
};

struct Target {
    std::vector<LeafTarget> leaves;
    size_t features = 0;
};

// Declines a column whose pages cannot be screened. `first` is the number of its first leaf among `leaves`.
Target target_of(const ArrowSchema& type, size_t first, const std::vector<Leaf>& leaves, const Screen& screen);

}  // namespace tfmeta::parquet
