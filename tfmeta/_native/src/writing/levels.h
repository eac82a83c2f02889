// Some rows of a flat column, or of one of lists, as Parquet's levels and the slots of their values.
#pragma once

#include <optional>
#include <vector>

#include "common/arrow_c.h"
#include "writing/room.h"

namespace tfmeta::writing {

struct Rows {
    const int64_t* numbers;
    int64_t count;
};

// How many levels and values lie before a row at which a page may end.
struct Cut {
    int64_t levels, values;
};

struct Levels {
    const ArrowSchema* leaf_schema;
    const ArrowArray* leaf;
    int max_definition;
    const uint8_t* repetitions;  // Null for a flat column.
    const uint8_t* definitions;  // Null if all are the highest.
    const int64_t* slots;        // Of the values that are not null, without the leaf's own offset.
    std::vector<Cut> cuts;       // The last is the column's end.

    int64_t value_count() const { return cuts.back().values; }
};

// Each result lasts until the next.
class LevelMaker {
  public:
    // Nothing for a null where the column allows none, or for offsets out of bounds.
    std::optional<Levels> levels_of(const ArrowSchema& schema, const ArrowArray& array, bool is_nullable, Rows rows);

  private:
    std::optional<Levels> of_flat(const ArrowSchema& schema, const ArrowArray& array, bool is_nullable, Rows rows);

    template <typename Start>
    std::optional<Levels> of_lists(const ArrowSchema& schema, const ArrowArray& array, bool is_nullable, Rows rows,
                                   Start start_of);

    Room<uint8_t> repetitions_, definitions_;
    Room<int64_t> slots_;
};

}  // namespace tfmeta::writing
