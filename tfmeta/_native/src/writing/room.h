// Memory that the columns of a row group use in turn.
#pragma once

#include <cstdint>
#include <memory>

namespace tfmeta::writing {

template <typename Item>
class Room {
  public:
    // At least `count` items, which are not initialised. What the room held is lost.
    Item* for_items(int64_t count) {
        if (count > capacity_) {
            items_.reset();
            capacity_ = -1;
            items_.reset(new Item[static_cast<size_t>(count)]);
            capacity_ = count;
        }
        return items_.get();
    }

  private:
    std::unique_ptr<Item[]> items_;
    int64_t capacity_ = -1;
};

}  // namespace tfmeta::writing
