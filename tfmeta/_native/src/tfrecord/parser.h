// Checks one serialized Example or SequenceExample by protobuf's rules, and finds where its values lie.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "common/cpu.h"

namespace tfmeta::tfrecord {

// A record stands in its frame, so this many bytes before its start may be read.
constexpr size_t header_size = 12;

// The last `size` bytes before `end`, from 1 to 8, of a record.
inline uint64_t word_before(const void* end, size_t size) {
    return eight_bytes(static_cast<const char*>(end) - 8) >> (64 - 8 * size);
}

enum Wire : uint32_t { varint = 0, fixed64 = 1, delimited = 2, group_start = 3, group_end = 4, fixed32 = 5 };

constexpr uint32_t tag_of(uint32_t number, Wire wire) { return number << 3 | wire; }

// A list's field number within a Feature.
enum class Kind : uint8_t { none = 0, bytes = 1, floats = 2, integers = 3 };

struct Span {
    const uint8_t* at;
    const uint8_t* end;

    size_t size() const { return static_cast<size_t>(end - at); }
    bool empty() const { return at == end; }
};

// A Feature's values are in `runs[first_run:end_run]`. A run is one string, or whole floats, or whole varints.
struct Feature {
    Kind kind;
    uint32_t first_run, end_run;
};

// A map entry's steps are `features[first_step:end_step]`, and an entry of the context has exactly one.
// A plain entry, which has a `plain_kind`, instead holds the one run of its one feature itself.
struct Entry {
    std::string_view key;
    bool sequence = false;
    Kind plain_kind = Kind::none;
    uint32_t first_step = 0, end_step = 0;
    Span plain_run{};

    Entry(std::string_view name, bool is_list, uint32_t first, uint32_t end)
        : key(name), sequence(is_list), first_step(first), end_step(end) {}
    Entry(std::string_view name, Kind kind, const uint8_t* at, const uint8_t* end)
        : key(name), plain_kind(kind), plain_run{at, end} {}
};

// What `parse` found in the last record. It points into that record. Entries may repeat a key.
class Parser {
  public:
    std::vector<Entry> entries;
    std::vector<Feature> features;
    std::vector<Span> runs;

    // False if the record is not well-formed, or if it `overflows`. It must be under 2 GB.
    bool parse(Span record);
    // An entry takes up to thirty times its size here, so a record may not have any number of them.
    bool overflows() const { return entries.size() > max_entries; }

  private:
    static constexpr size_t max_entries = 1'000'000;

    bool parse_map(Span map, bool sequence);
    const uint8_t* parse_plain_entries(const uint8_t* at, const uint8_t* end);
    bool parse_entry(Span entry, bool sequence);
    bool parse_steps(Span steps);
    bool parse_feature(Span body, int depth);
    bool parse_list(Span list, Kind kind, int depth);
    void add_feature();
};

// Reads one varint of at most ten bytes, and moves past it.
inline bool read_varint(Span& input, uint64_t& value) {
    if (!input.empty() && *input.at < 0x80) {
        value = *input.at++;
        return true;
    }
    value = 0;
    for (int shift = 0; shift < 70 && !input.empty(); shift += 7) {
        const uint8_t byte = *input.at++;
        value |= static_cast<uint64_t>(byte & 0x7F) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

inline bool holds_whole_values(Span run, Kind kind) {
    if (kind != Kind::integers) return kind == Kind::bytes || run.size() % 4 == 0;
    if (run.size() > 10) {
        int unfinished = 0;
        for (const uint8_t* at = run.at; at != run.end; ++at) {
            unfinished = (unfinished + 1) & -(*at >> 7);
            if (unfinished == 10) return false;
        }
    }
    return run.empty() || run.end[-1] < 0x80;
}

struct PlainEntry {
    std::string_view key;
    Kind kind;
    Span run;
};

// Nearly every entry is spelled alike: under 128 bytes, the key first, and one list of one run, or no list. Such a one
// is read here at a fraction of the cost, and checked but for its key's UTF-8. Any other is left in the map.
inline bool read_plain_entry(Span& map, PlainEntry& entry) {
    constexpr uint64_t first = tag_of(1, delimited), second = tag_of(2, delimited);
    // A Feature, its list and the run, each a tag and a length. The list's kind and the run's size are yet to be added.
    constexpr uint64_t opening = second | 4 << 8 | delimited << 16 | 2 << 24 | first << 32, lengths = 0x010001000100;
    const uint8_t* const at = map.at;
    if (map.size() < 4) return false;
    const size_t size = at[1], key_size = at[3];
    if (at[0] != first || at[2] != first || size > 127 || size + 2 > map.size()) return false;
    entry.key = {reinterpret_cast<const char*>(at + 4), key_size};
    entry.run.at = entry.run.end = at + 2 + size;
    entry.kind = Kind::none;
    if (size >= key_size + 8) {
        entry.run.at = at + key_size + 10;
        const uint64_t found = word_before(entry.run.at, 6), kind = found >> 19 & 3;
        if (kind == 0 || found != opening + entry.run.size() * lengths + (kind << 19)) return false;
        entry.kind = static_cast<Kind>(kind);
        if (!holds_whole_values({entry.run.at, entry.run.end}, entry.kind)) return false;
    } else if (size != key_size + 4 || word_before(entry.run.end, 2) != second) {
        return false;
    }
    map.at = entry.run.end;
    return true;
}

}  // namespace tfmeta::tfrecord
