#include "parquet/snappy.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/cpu.h"

#ifdef TFMETA_X86_FEATURES
#include <immintrin.h>
#endif

namespace tfmeta::parquet {
namespace {

enum Element { kLiteral = 0, kNearCopy = 1, kCopy = 2, kFarCopy = 3 };
constexpr int64_t kShort = 16;
constexpr int64_t kStretch = 1024;  // Of the input, whose steps are worked out at once.

// What a tag says. A copy's distance is `distance` plus the bytes after the tag, under `mask`. A literal's is 0.
// At a distance of `least` or more, one short move makes the element.
struct Tag {
    uint32_t length, distance, mask, least;
};

constexpr std::array<Tag, 256> make_tags() {
    std::array<Tag, 256> tags{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
        const uint32_t element = byte & 3, masks[] = {0, 0xFF, 0xFFFF, 0xFFFFFFFF};
        Tag& tag = tags[byte];
        tag.length = element == kNearCopy ? (byte >> 2 & 7) + 4 : (byte >> 2) + 1;
        tag.distance = element == kNearCopy ? byte >> 5 << 8 : 0;
        tag.mask = masks[element];
        tag.least = tag.length > kShort || element == kFarCopy ? UINT32_MAX : element == kLiteral ? 0 : tag.length;
    }
    return tags;
}

constexpr auto kTags = make_tags();

// How far the next tag is from each byte, were that the tag of a short element. Finding a tag then waits for one
// load, and not for all that the last tag means.
void find_steps(const uint8_t* input, int64_t count, uint8_t* __restrict steps) {
    on_wide_vectors([=] {
        for (int64_t i = 0; i < count; ++i) {
            const uint8_t element = input[i] & 3, literal = (input[i] >> 2) + 1;
            steps[i] = static_cast<uint8_t>((element == kLiteral ? literal : element) + 1);
        }
    });
}

#ifdef TFMETA_X86_FEATURES
__attribute__((target("avx2"))) void shuffle_strides(const uint8_t* steps, int64_t count, uint8_t* strides) {
    const __m256i before =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14));
    for (int64_t i = 0; i < count; i += 32) {
        const __m256i own = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(steps + i));
        const __m256i near = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(steps + i + 1));
        const __m256i far = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(steps + i + 17));
        // The next tag's place among those two, which is below 32 after a short element. Its fifth bit chooses.
        const __m256i place = _mm256_add_epi8(before, own), is_far = _mm256_slli_epi16(place, 3);
        const __m256i next =
            _mm256_blendv_epi8(_mm256_shuffle_epi8(near, place), _mm256_shuffle_epi8(far, place), is_far);
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(strides + i), _mm256_add_epi8(own, next));
    }
}
#endif

// Likewise for two short elements at once, if the CPU has the vectors for it. It reads 17 steps past a whole stretch.
bool find_strides([[maybe_unused]] const uint8_t* steps, [[maybe_unused]] int64_t count,
                  [[maybe_unused]] uint8_t* strides) {
#ifdef TFMETA_X86_FEATURES
    if (__builtin_cpu_supports("avx2")) return shuffle_strides(steps, count, strides), true;
#endif
    return false;
}

int64_t distance_at(const uint8_t* element) {
    const Tag& tag = kTags[*element];
    uint32_t following;
    std::memcpy(&following, element + 1, 4);
    return tag.distance + (following & tag.mask);
}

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

// Literals and copies follow each other in no order that a CPU could guess.
const uint8_t* without_a_branch(bool is_first, const uint8_t* first, const uint8_t* second) {
#if defined(__GNUC__)
    asm("" : "+r"(first), "+r"(second));  // Both are then at hand, and the compiler has nothing to gain by a jump.
#endif
    return is_first ? first : second;
}

}  // namespace

void unsnap(Bytes input, uint8_t* const output, const int64_t size) {
    require(static_cast<int64_t>(input.varint(32)) == size);
    uint8_t steps[kStretch + kShort + 1] = {}, strides[kStretch];
    int64_t done = 0;
    while (input.size() > 0) {
        const uint8_t* const start = input.at;
        const int64_t stretch = std::min(kStretch, input.size());
        find_steps(start, stretch, steps);
        const bool has_strides = find_strides(steps, stretch, strides);
        const auto took_short = [&](int64_t at) {
            const Tag& tag = kTags[start[at]];
            const int64_t length = tag.length, distance = distance_at(start + at);
            if (distance < tag.least || distance > done) return false;
            move_short(output + done, without_a_branch(distance == 0, start + at + 1, output + done - distance));
            done += length;
            return true;
        };
        int64_t at = 0;
        while (at < stretch) {  // One element, or two short ones, may run 64 bytes into the slack, and fail below.
            require(done < size);
            if (took_short(at)) {
                const int64_t second = at + steps[at];
                if (!has_strides || second >= stretch || !took_short(second)) {
                    at = second;
                } else {
                    at += strides[at];
                }
            } else if (const int64_t length = kTags[start[at]].length, element = start[at] & 3; element != kLiteral) {
                const int64_t distance = distance_at(start + at);
                require(distance > 0 && distance <= done);
                repeat(output + done, distance, length);
                done += length, at += element == kFarCopy ? 5 : element + 1;
            } else {
                Bytes rest{start + at + 1, input.end};
                const Bytes literal = rest.take(length <= 60 ? length : int64_t{rest.little_endian(length - 60)} + 1);
                require(literal.size() <= size - done);
                std::memcpy(output + done, literal.at, static_cast<size_t>(literal.size()));
                done += literal.size(), at = rest.at - start;
            }
        }
        input.take(at);
    }
    require(done == size);
}

}  // namespace tfmeta::parquet
