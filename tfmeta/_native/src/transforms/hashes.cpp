#include "transforms/hashes.h"

#include <cstddef>
#include <utility>

namespace tfmeta {
namespace {

// Little-endian on any processor. Compilers turn the loop into one load.
template <size_t Bytes>
uint64_t load(const char* at) {
    uint64_t number = 0;
    for (size_t index = 0; index < Bytes; ++index) number |= uint64_t{static_cast<uint8_t>(at[index])} << 8 * index;
    return number;
}

uint32_t left32(uint32_t number, int bits) { return number << bits | number >> (32 - bits); }
uint64_t right64(uint64_t number, int bits) { return number >> bits | number << (64 - bits); }
uint32_t scrambled(uint64_t block) { return left32(static_cast<uint32_t>(block) * 0xCC9E2D51u, 15) * 0x1B873593u; }

constexpr uint64_t kPrime0 = 0xC3A5C85C97CB3127u, kPrime1 = 0xB492B66FBE98F273u, kPrime2 = 0x9AE16A3B2F90404Fu;

uint64_t folded(uint64_t number) { return number ^ number >> 47; }

uint64_t combined(uint64_t first, uint64_t second, uint64_t factor) {
    return folded((second ^ folded((first ^ second) * factor)) * factor) * factor;
}

uint64_t up_to_16(const char* at, size_t size) {
    const uint64_t factor = kPrime2 + 2 * size;
    if (size >= 8) {
        const uint64_t head = load<8>(at) + kPrime2, tail = load<8>(at + size - 8);
        return combined(right64(tail, 37) * factor + head, (right64(head, 25) + tail) * factor, factor);
    }
    if (size >= 4) return combined(size + (load<4>(at) << 3), load<4>(at + size - 4), factor);
    if (size == 0) return kPrime2;
    const uint64_t front = load<1>(at) + (load<1>(at + size / 2) << 8), back = size + (load<1>(at + size - 1) << 2);
    return folded(front * kPrime2 ^ back * kPrime0) * kPrime2;
}

uint64_t up_to_64(const char* at, size_t size) {
    const char* end = at + size;
    const uint64_t factor = kPrime2 + 2 * size;
    const uint64_t first = load<8>(at) * (size <= 32 ? kPrime1 : kPrime2), second = load<8>(at + 8);
    const uint64_t last = load<8>(end - 8) * factor;
    const uint64_t ends = right64(first + second, 43) + right64(last, 30) + load<8>(end - 16) * kPrime2;
    const uint64_t outer = combined(ends, first + right64(second + kPrime2, 18) + last, factor);
    if (size <= 32) return outer;
    const uint64_t third = load<8>(at + 16) * factor, fourth = load<8>(at + 24);
    const uint64_t fifth = (ends + load<8>(end - 32)) * factor, sixth = (outer + load<8>(end - 24)) * factor;
    return combined(right64(third + fourth, 43) + right64(fifth, 30) + sixth,
                    third + right64(fourth + first, 18) + fifth, factor);
}

using Pair = std::pair<uint64_t, uint64_t>;

// Takes 32 bytes into two seeds.
Pair absorbed(const char* at, uint64_t first, uint64_t second) {
    const uint64_t start = first + load<8>(at), last = load<8>(at + 24);
    const uint64_t sum = start + load<8>(at + 8) + load<8>(at + 16);
    return {sum + last, right64(second + start + last, 21) + right64(sum, 44) + start};
}

// The state of a long word, which is taken 64 bytes at a time. The names are those of the definition.
struct LongState {
    uint64_t x, y, z;
    Pair v{0, 0}, w{0, 0};

    void take(const char* block, uint64_t factor, uint64_t weight) {
        x = right64(x + y + v.first + load<8>(block + 8), 37) * factor ^ w.second * weight;
        y = right64(y + v.second + load<8>(block + 48), 42) * factor + v.first * weight + load<8>(block + 40);
        z = right64(z + w.first, 33) * factor;
        v = absorbed(block, v.second * factor, x + w.first);
        w = absorbed(block + 32, z + w.second, y + load<8>(block + 16));
        std::swap(x, z);
    }
};

uint64_t past_64(const char* at, size_t size) {
    constexpr uint64_t kSeed = 81, kStart = kSeed * kPrime1 + 113;
    LongState state{kSeed * kPrime2 + load<8>(at), kStart, folded(kStart * kPrime2 + 113) * kPrime2};
    for (size_t start = 0; start + 64 < size; start += 64) state.take(at + start, kPrime1, 1);
    const uint64_t factor = kPrime1 + ((state.z & 0xFF) << 1);
    state.w.first += (size - 1) % 64;
    state.v.first += state.w.first;
    state.w.first += state.v.first;
    state.take(at + size - 64, factor, 9);
    return combined(combined(state.v.first, state.w.first, factor) + folded(state.y) * kPrime0 + state.z,
                    combined(state.v.second, state.w.second, factor) + state.x, factor);
}

}  // namespace

uint64_t murmur3(std::string_view word) {
    const size_t whole = word.size() / 4 * 4;
    uint32_t hash = 0;
    for (size_t start = 0; start < whole; start += 4)
        hash = left32(hash ^ scrambled(load<4>(word.data() + start)), 13) * 5 + 0xE6546B64u;
    uint64_t rest = 0;
    for (size_t index = whole; index < word.size(); ++index) rest |= load<1>(&word[index]) << 8 * (index - whole);
    hash ^= scrambled(rest) ^ static_cast<uint32_t>(word.size());
    hash = (hash ^ hash >> 16) * 0x85EBCA6Bu;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35u;
    return hash ^ hash >> 16;
}

uint64_t fingerprint64(std::string_view word) {
    if (word.size() <= 16) return up_to_16(word.data(), word.size());
    return word.size() <= 64 ? up_to_64(word.data(), word.size()) : past_64(word.data(), word.size());
}

}  // namespace tfmeta
