#include "parquet/snappy.h"

#include <array>
#include <cstring>

namespace tfmeta::parquet {
namespace {

enum Element { kLiteral = 0, kNearCopy = 1, kCopy = 2, kFarCopy = 3 };
constexpr int64_t kShort = 16;

// What a tag says. A copy's distance is `distance` plus the bytes after the tag, under `mask`.
struct Tag {
    uint8_t length, step;
    uint16_t distance;
    uint32_t mask;
};

constexpr std::array<Tag, 256> make_tags() {
    std::array<Tag, 256> tags{};
    for (int tag = 0; tag < 256; ++tag) {
        const auto length = static_cast<uint8_t>((tag >> 2) + 1);
        const Tag short_copy{static_cast<uint8_t>((tag >> 2 & 7) + 4), 2, static_cast<uint16_t>(tag >> 5 << 8), 0xFF};
        const Tag by_element[] = {{length, static_cast<uint8_t>(length + 1), 0, 0},
                                  short_copy,
                                  {length, 3, 0, 0xFFFF},
                                  {length, 5, 0, 0xFFFFFFFF}};
        tags[tag] = by_element[tag & 3];
    }
    return tags;
}

constexpr auto kTags = make_tags();

void move_short(uint8_t* to, const uint8_t* from) {
    uint8_t bytes[kShort];
    std::memcpy(bytes, from, kShort);
    std::memcpy(to, bytes, kShort);
}

// A copy may overlap itself, and so repeat a pattern. Each round doubles the part that is there.
void repeat(uint8_t* to, int64_t distance, int64_t length) {
    const uint8_t* from = to - distance;
    for (; length > 0 && to - from < kShort; length -= distance, to += distance, distance *= 2) move_short(to, from);
    for (; length > 0; length -= kShort, to += kShort, from += kShort) move_short(to, from);
}

}  // namespace

void unsnap(Bytes input, uint8_t* const output, const int64_t size) {
    require(static_cast<int64_t>(input.varint(32)) == size);
    const uint8_t *at = input.at, *const end = input.end;
    int64_t done = 0;
    while (at < end && done < size) {  // An element of up to 64 bytes may run into the slack, and fails below.
        const Tag& tag = kTags[*at];
        const bool is_literal = (*at & 3) == kLiteral;
        uint32_t following;
        std::memcpy(&following, at + 1, 4);
        const int64_t length = tag.length, distance = tag.distance + int64_t{following & tag.mask};
        if (is_literal ? length <= kShort : (length <= kShort) & (length <= distance) & (distance <= done)) {
            move_short(output + done, is_literal ? at + 1 : output + done - distance);
        } else if (!is_literal) {
            require(distance > 0 && distance <= done);
            repeat(output + done, distance, length);
        } else {
            Bytes rest{at + 1, end};
            const Bytes literal = rest.take(length <= 60 ? length : int64_t{rest.little_endian(length - 60)} + 1);
            require(literal.size() <= size - done);
            std::memcpy(output + done, literal.at, static_cast<size_t>(literal.size()));
            done += literal.size(), at = rest.at;
            continue;
        }
        done += length, at += tag.step;
    }
    require(at == end && done == size);
}

}  // namespace tfmeta::parquet
