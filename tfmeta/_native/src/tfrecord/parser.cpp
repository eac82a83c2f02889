#include "tfrecord/parser.h"

#include <algorithm>

#include "common/utf8.h"

namespace tfmeta::tfrecord {
namespace {

// Protobuf's own limit on nesting, which counts messages and groups alike.
constexpr int max_depth = 100;
// How deep each message lies. A feature list puts one more level above its features.
enum Depth { in_record = 0, in_map, in_entry, in_feature };

struct Field {
    uint32_t tag;
    Span body;
};

bool take(Span& input, uint64_t size, Span& taken) {
    if (size > input.size()) return false;
    taken = {input.at, input.at + size};
    input.at = taken.end;
    return true;
}

// Tags and lengths are varints of at most five bytes and 32 bits.
bool read_short_varint(Span& input, uint32_t& value) {
    const uint8_t* start = input.at;
    uint64_t wide;
    if (!read_varint(input, wide) || input.at - start > 5 || wide > UINT32_MAX) return false;
    value = static_cast<uint32_t>(wide);
    return true;
}

bool skip_group(Span& input, uint32_t number, int depth);

bool read_body(Span& input, int depth, Field& field) {
    uint64_t ignored;
    uint32_t size;
    field.body = {input.at, input.at};
    switch (field.tag & 7) {
        case varint:
            if (!read_varint(input, ignored)) return false;
            field.body.end = input.at;
            return true;
        case fixed64:
            return take(input, 8, field.body);
        case delimited:
            return read_short_varint(input, size) && take(input, size, field.body);
        case group_start:
            return skip_group(input, field.tag >> 3, depth + 1);
        case fixed32:
            return take(input, 4, field.body);
        default:
            return false;
    }
}

bool skip_group(Span& input, uint32_t number, int depth) {
    if (depth > max_depth) return false;
    for (Field field; read_short_varint(input, field.tag);) {
        if (field.tag == tag_of(number, group_end)) return true;
        if (field.tag < 8 || !read_body(input, depth, field)) return false;
    }
    return false;
}

inline bool read_field(Span& input, int depth, Field& field) {
    const uint8_t* at = input.at;
    if (input.size() >= 2 && (at[0] & 0x87) == delimited && at[0] >= 8 && at[1] < 0x80) {
        field.tag = at[0];
        input.at += 2;
        return take(input, at[1], field.body);
    }
    return read_short_varint(input, field.tag) && field.tag >= 8 && read_body(input, depth, field);
}

// The text has at least eight bytes.
inline bool words_are_ascii(Span text) {
    uint64_t seen = eight_bytes(text.at) | eight_bytes(text.end - 8);
    for (; text.size() > 16; text.at += 8) seen |= eight_bytes(text.at + 8);
    return (seen & 0x8080808080808080) == 0;
}

std::string_view as_text(Span span) { return {reinterpret_cast<const char*>(span.at), span.size()}; }

template <typename Item>
uint32_t count(const std::vector<Item>& items) {
    return static_cast<uint32_t>(items.size());
}

}  // namespace

bool Parser::parse(Span record) {
    entries.clear();
    features.clear();
    runs.clear();
    for (Field field; !record.empty();) {
        if (!read_field(record, in_record, field)) return false;
        const bool sequence = field.tag == tag_of(2, delimited);
        if ((sequence || field.tag == tag_of(1, delimited)) && !parse_map(field.body, sequence)) return false;
    }
    return true;
}

bool Parser::parse_map(Span map, bool sequence) {
    for (Field field; !map.empty();) {
        if (!sequence && (map.at = parse_plain_entries(map.at, map.end)) == map.end) break;
        if (overflows()) return false;
        if (!read_field(map, in_map, field)) return false;
        if (field.tag == tag_of(1, delimited) && !parse_entry(field.body, sequence)) return false;
    }
    return !overflows();
}

// The first entry that is not plain, has no list or is wrong is left to `parse_entry`.
const uint8_t* Parser::parse_plain_entries(const uint8_t* at, const uint8_t* end) {
    for (size_t room = max_entries - std::min(entries.size(), max_entries); room > 0; --room) {
        Span rest{at, end};
        PlainEntry entry;
        if (!read_plain_entry(rest, entry) || entry.kind == Kind::none) break;
        if (!words_are_ascii({at, entry.run.at}) && !is_utf8(at + 4, at + 4 + entry.key.size())) break;
        entries.emplace_back(entry.key, entry.kind, entry.run.at, entry.run.end);
        at = rest.at;
    }
    return at;
}

inline bool Parser::parse_entry(Span entry, bool sequence) {
    std::string_view key;
    const uint32_t first_step = count(features);
    if (!sequence) add_feature();
    for (Field field; !entry.empty();) {
        if (!read_field(entry, in_entry, field)) return false;
        if (field.tag == tag_of(1, delimited)) {
            if (!is_utf8(field.body.at, field.body.end)) return false;
            key = as_text(field.body);
        } else if (field.tag == tag_of(2, delimited)) {
            if (!(sequence ? parse_steps(field.body) : parse_feature(field.body, in_feature))) return false;
        }
    }
    entries.emplace_back(key, sequence, first_step, count(features));
    return true;
}

bool Parser::parse_steps(Span steps) {
    for (Field field; !steps.empty();) {
        if (!read_field(steps, in_feature, field)) return false;
        if (field.tag != tag_of(1, delimited)) continue;
        add_feature();
        if (!parse_feature(field.body, in_feature + 1)) return false;
    }
    return true;
}

inline void Parser::add_feature() {
    Feature& added = features.emplace_back();
    added.first_run = added.end_run = count(runs);
}

// Merges into the last of `features`: the same kind appends, and another replaces.
inline bool Parser::parse_feature(Span body, int depth) {
    Feature& feature = features.back();
    for (Field field; !body.empty();) {
        if (!read_field(body, depth, field)) return false;
        if ((field.tag & 7) != delimited || field.tag > tag_of(3, delimited)) continue;
        const auto kind = static_cast<Kind>(field.tag >> 3);
        if (kind != feature.kind) feature.first_run = count(runs);
        feature.kind = kind;
        if (!parse_list(field.body, kind, depth + 1)) return false;
        feature.end_run = count(runs);
    }
    return true;
}

inline bool Parser::parse_list(Span list, Kind kind, int depth) {
    const uint32_t unpacked = tag_of(1, kind == Kind::integers ? varint : kind == Kind::floats ? fixed32 : delimited);
    for (Field field; !list.empty();) {
        if (!read_field(list, depth, field)) return false;
        if (field.tag != tag_of(1, delimited) && field.tag != unpacked) continue;
        if (!holds_whole_values(field.body, kind)) return false;
        Span& run = runs.emplace_back();
        run.at = field.body.at;
        run.end = field.body.end;
    }
    return true;
}

}  // namespace tfmeta::tfrecord
