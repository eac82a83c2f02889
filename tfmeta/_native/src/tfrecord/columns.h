// Gathers parsed records into the buffers of Arrow columns.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <new>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tfrecord/parser.h"

namespace tfmeta::tfrecord {

// A growing array that, unlike a vector, leaves new room as it is and can give its memory away.
template <typename Item>
class Buffer {
  public:
    Buffer() = default;
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { std::free(items_); }

    size_t size() const { return size_; }
    void push(Item item) { *extend(1) = item; }
    Item& operator[](size_t index) { return items_[index]; }
    void drop_last(size_t count) { size_ -= count; }

    Item* extend(size_t count) {
        if (count > capacity_ - size_) reserve(2 * size_ + count + 8);
        size_ += count;
        return items_ + (size_ - count);
    }

    void swap(Buffer& other) {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    // Makes room for `factor` times what it holds, which spares the copying of growth.
    void expect(size_t factor) {
        if (size_ > 1 && size_ * factor > capacity_) reserve(size_ * factor);
    }

    // The items, never null, for the caller to free.
    Item* release() {
        reserve(size_ + 1);
        size_ = capacity_ = 0;
        return std::exchange(items_, nullptr);
    }

  private:
    void reserve(size_t capacity) {
        void* moved = std::realloc(items_, capacity * sizeof(Item));
        if (moved == nullptr) throw std::bad_alloc();
        items_ = static_cast<Item*>(moved);
        capacity_ = capacity;
    }

    Item* items_ = nullptr;
    size_t size_ = 0, capacity_ = 0;
};

// One level of lists. While every list holds one item, as most features do, nothing is stored but their number.
// Null lists take no room until `finish`, so that a rare key costs little.
struct Level {
    int64_t length = 0, null_count = 0;
    Buffer<int64_t> offsets;
    Buffer<uint8_t> validity;

    void add_list(int64_t end) {
        if (offsets.size() > 0 || end != end_ + 1) spelled_out().push(end);
        ++length;
        end_ = end;
    }
    void add_singles(int64_t count);
    void add_nulls(int64_t count);
    // Gives the null lists their offsets and bits, as Arrow has them.
    void finish();
    // In the place of `finish`: leaves the null lists out, and gives the places that the others had.
    void drop_nulls(Buffer<int64_t>& places);

  private:
    struct Gap {
        int64_t start, end;
    };

    Buffer<int64_t>& spelled_out();

    int64_t end_ = 0;
    Buffer<Gap> gaps_;
};

// Lists of values of one kind.
struct Lists {
    Level level;
    int64_t count = 0;
    Buffer<uint8_t> data;
    Buffer<int64_t> string_offsets;

    Lists() { string_offsets.push(0); }
    void add(const Feature& feature, const Parser& parser);
    // Adds a list for each run.
    void add_each(const Span* runs, size_t size, Kind kind);

  private:
    void add_run(Span run, Kind kind);
    size_t add_lone_values(const Span* runs, size_t size, Kind kind);
};

// The rows whose feature has one and the same wrong kind, and the values that each holds.
struct Misfits {
    Buffer<int64_t> rows;
    Lists lists;
};

struct Column {
    std::string_view name;
    bool sequence = false, scattered = false;
    Kind kind = Kind::none;
    Level steps;           // Used by feature lists only.
    Buffer<int64_t> rows;  // Of a scattered column: those that `lists` has.
    Lists lists;
    std::unique_ptr<Misfits> misfits[4];  // By kind.

    void add(int64_t row, const Entry& entry, const Parser& parser);
    void add_plain(int64_t row, Kind found, Span run);
    // Brings `lists` and `steps` up to this many rows.
    void pad(int64_t count);

  private:
    bool takes(Kind found);
    Lists& blame(int64_t row, Kind found);
    void flush();

    // The plain runs of the rows just before `next_row_`. They are added faster together than one by one.
    int64_t next_row_ = 0;
    size_t waiting_count_ = 0;
    Span waiting_[32];
};

// For the context and then the feature lists: the kind that each named feature must have, or none for any.
struct Plan {
    std::unordered_map<std::string_view, Kind> kinds[2];
    bool keep_others = true;
    std::unordered_set<std::string_view> named;  // The features of the context to scatter, or else those not to.
    bool scatters_named = true;
};

// Columns stand in order of first appearance. Their names point into the records.
class Table {
  public:
    std::deque<Column> columns;
    Buffer<int64_t> malformed;
    int64_t rows = 0;
    size_t whole_columns = 0;  // Those that are not scattered, and so take room in every row.

    Table(const Plan& plan, size_t max_columns) : plan_(plan), max_columns_(max_columns) {}

    // Makes no column past one more than `max_columns`, which is enough to tell that there are too many.
    void add(Span record);
    bool overflows() const { return columns.size() > max_columns_ || parser_.overflows(); }
    void expect(size_t factor);
    void finish();

  private:
    struct Name {
        std::string_view key;
        bool sequence;
        Column* column = nullptr;       // Null for a feature that is dropped.
        Name* next = nullptr;           // What followed it last time: most writers keep their keys in one order.
        const Entry* latest = nullptr;  // The entry that wins in the record at hand.
        int64_t row = -1;               // The last in which `add_plain` met it, with this kind and run.
        Kind kind = Kind::none;
        Span run{};
    };

    Name& name_of(const Entry& entry);
    bool add_plain(int64_t row, Span record);

    const Plan& plan_;
    size_t max_columns_;
    Parser parser_;
    std::unordered_map<std::string_view, Name> names_[2];
    Name* first_ = nullptr;     // Of the record before.
    std::vector<Name*> named_;  // For each entry of the record at hand.
};

}  // namespace tfmeta::tfrecord
