#include "writing/chunk.h"

#include <cstring>
#include <type_traits>

#include "common/cpu.h"
#include "writing/dictionary.h"
#include "writing/runs.h"

namespace tfmeta::writing {
namespace {

enum PhysicalType { kBoolean = 0, kInt32 = 1, kInt64 = 2, kFloat = 4, kDouble = 5, kByteArray = 6 };

constexpr int64_t kPageBytes = 1 << 19, kPageLevels = 1 << 18;
constexpr int64_t kMostNumbers = 1 << 15, kMostWords = 1 << 18, kLargestDictionary = 16 << 20;
constexpr int64_t kLargestChunk = 1 << 30;  // A page's size and its count must fit in 32 bits.

uint8_t* put_word(std::string_view word, uint8_t* out) {
    const auto size = static_cast<uint32_t>(word.size());
    std::memcpy(out, &size, 4);
    return std::copy_n(reinterpret_cast<const uint8_t*>(word.data()), size, out + 4);
}

template <typename At>
int64_t plain_size(At word_at, int64_t first, int64_t stop) {
    int64_t size = 4 * (stop - first);
    for (int64_t at = first; at < stop; ++at) size += static_cast<int64_t>(word_at(at).size());
    return size;
}

// Calls `action` with a function from a slot to its string. False for another type.
template <typename Action>
bool with_words(std::string_view format, const ArrowArray& array, Action action) {
    const auto as = [&](auto zero) {
        const auto* offsets = static_cast<const decltype(zero)*>(array.buffers[1]) + array.offset;
        const auto* bytes = static_cast<const char*>(array.buffers[2]);
        return action([=](int64_t slot) {
            return std::string_view(bytes + offsets[slot], static_cast<size_t>(offsets[slot + 1] - offsets[slot]));
        });
    };
    if (format == "u" || format == "z") return as(int32_t{});
    return (format == "U" || format == "Z") && as(int64_t{});
}

}  // namespace

// The encoding of one chunk. A method that returns false has given no page.
class Chunk {
  public:
    Chunk(ChunkEncoder& rooms, const Levels& levels, int type, const TakePage& take)
        : rooms_(rooms), levels_(levels), leaf_(*levels.leaf), count_(levels.value_count()), type_(type), take_(take) {
        statistics.nulls = levels.cuts.back().levels - count_;
    }

    bool encode() {
        const std::string_view format = levels_.leaf_schema->format, start = format.substr(0, 2);
        if (levels_.leaf_schema->dictionary) return format == "i" && coded_strings();
        if (format == "b") return booleans();
        if (format == "c") return numbers<int8_t, int32_t>(kInt32);
        if (format == "C") return numbers<uint8_t, uint32_t>(kInt32);
        if (format == "s") return numbers<int16_t, int32_t>(kInt32);
        if (format == "S") return numbers<uint16_t, uint32_t>(kInt32);
        if (format == "i" || format == "tdD") return numbers<int32_t, int32_t>(kInt32);
        if (format == "I") return numbers<uint32_t, uint32_t>(kInt32);
        if (format == "l" || start == "ts" || start == "tD") return numbers<int64_t, int64_t>(kInt64);
        if (format == "L") return numbers<uint64_t, uint64_t>(kInt64);
        if (format == "f") return numbers<float, float>(kFloat);
        if (format == "g") return numbers<double, double>(kDouble);
        return with_words(format, leaf_, [&](auto word_in) {
            const auto word_at = [=, slots = levels_.slots](int64_t at) { return word_in(slots[at]); };
            return strings(word_at, hashed(word_at, std::min(count_ / 2 + 16, kMostWords)));
        });
    }

    Statistics statistics;

  private:
    bool booleans() {
        if (type_ != kBoolean) return false;
        uint8_t* const flags = rooms_.values_.for_items(count_);
        for (int64_t at = 0; at < count_; ++at) flags[at] = bit_at(leaf_.buffers[1], leaf_.offset + levels_.slots[at]);
        statistics.extremes = extremes_of(flags, count_);
        put_pages(
            [](int64_t first, int64_t stop) { return room_for_runs(stop - first, 1); },
            [=](int64_t first, int64_t stop, uint8_t* out) { return put_packed(flags + first, stop - first, 1, out); });
        return true;
    }

    template <typename Given, typename Number>
    bool numbers(PhysicalType type) {
        constexpr int64_t kSize = sizeof(Number);
        if (type_ != type) return false;
        const auto* const given = static_cast<const uint8_t*>(leaf_.buffers[1]) + leaf_.offset * sizeof(Given);
        uint8_t* const plain = rooms_.values_.for_items(count_ * kSize);
        auto* const numbers = reinterpret_cast<Number*>(plain);
        const int64_t* const slots = levels_.slots;
        for (int64_t at = 0, count = count_; at < count; ++at) {
            Given number;  // Arrow's buffers need not be aligned.
            std::memcpy(&number, given + slots[at] * sizeof number, sizeof number);
            numbers[at] = number;
        }
        statistics.extremes = extremes_of(numbers, count_);
        const auto bits_at = [=](int64_t at) { return same_bits<Bits<Number>>(numbers[at]); };
        const int64_t limit = std::min(count_ / 4 + 16, kMostNumbers);
        if (const auto dictionary = hashed(bits_at, limit)) {
            const auto size = static_cast<int64_t>(dictionary->entries().size());
            take_(true, size, reinterpret_cast<const uint8_t*>(dictionary->entries().data()), size * kSize);
            put_codes(size);
        } else {
            put_pages([](int64_t first, int64_t stop) { return (stop - first) * kSize; },
                      [=](int64_t first, int64_t stop, uint8_t* out) {
                          return std::copy(plain + first * kSize, plain + stop * kSize, out);
                      });
        }
        return true;
    }

    // Only words that these rows use enter the new dictionary, each hashed once.
    bool coded_strings() {
        const ArrowArray& words = *leaf_.dictionary;
        const auto* const given = static_cast<const uint32_t*>(leaf_.buffers[1]) + leaf_.offset;
        if (validity_of(words) || reinterpret_cast<uintptr_t>(given) % 4 != 0) return false;
        auto* const codes = reinterpret_cast<uint32_t*>(rooms_.values_.for_items(4 * count_));
        const int64_t* const slots = levels_.slots;
        uint32_t highest = 0;
        for (int64_t at = 0, count = count_; at < count; ++at) {
            highest = std::max(highest, codes[at] = given[slots[at]]);
        }
        if (highest >= words.length) return false;
        std::vector<uint32_t> renumbered(size_t{highest} + 1), used(size_t{highest} + 2);
        for (int64_t at = 0, count = count_; at < count; ++at) renumbered[codes[at]] = 1;
        int64_t used_count = 0;
        for (uint32_t code = 0; code <= highest; ++code) used[used_count] = code, used_count += renumbered[code];
        return with_words(levels_.leaf_schema->dictionary->format, words, [&](auto word_in) {
            const auto renumber = [&](auto& dictionary, int64_t count, uint32_t* out) {
                if (!dictionary.put_codes([&](int64_t at) { return word_in(used[at]); }, used_count, out)) return false;
                for (int64_t at = 0; at < used_count; ++at) renumbered[used[at]] = out[at];
                std::transform(codes, codes + count, out, [&](uint32_t code) { return renumbered[code]; });
                return true;
            };
            const int64_t limit = std::min({count_ / 2 + 16, kMostWords, used_count});
            const auto word_at = [=](int64_t at) { return word_in(codes[at]); };
            return strings(word_at, dictionary_of<std::string_view>(renumber, limit));
        });
    }

    template <typename At>
    bool strings(At word_at, const std::optional<Dictionary<std::string_view>>& dictionary) {
        if (type_ != kByteArray) return false;
        if (dictionary) {
            const auto entry_at = [&](int64_t at) { return dictionary->entries()[static_cast<size_t>(at)]; };
            const auto entries = static_cast<int64_t>(dictionary->entries().size());
            if (const int64_t size = plain_size(entry_at, 0, entries); size <= kLargestDictionary) {
                uint8_t *const page = rooms_.page_.for_items(size), *out = page;
                for (const std::string_view word : dictionary->entries()) out = put_word(word, out);
                take_(true, entries, page, size);
                put_codes(entries);
                statistics.extremes = extreme_words(entry_at, entries);
                return true;
            }
        }
        if (plain_size(word_at, 0, count_) > kLargestChunk) return false;
        put_pages([=](int64_t first, int64_t stop) { return plain_size(word_at, first, stop); },
                  [=](int64_t first, int64_t stop, uint8_t* out) {
                      for (int64_t at = first; at < stop; ++at) out = put_word(word_at(at), out);
                      return out;
                  });
        statistics.extremes = extreme_words(word_at, count_);
        return true;
    }

    // If the values have at most `limit` entries: those, and every value's code in its room.
    // `coder` fills the one and writes the other, and returns false once the dictionary is full.
    template <typename Entry, typename Coder>
    std::optional<Dictionary<Entry>> dictionary_of(Coder coder, int64_t limit) {
        if (count_ == 0) return {};
        Dictionary<Entry> dictionary(limit);
        if (!coder(dictionary, count_, rooms_.codes_.for_items(count_))) return {};
        return dictionary;
    }

    template <typename At, typename Entry = std::invoke_result_t<At, int64_t>>
    std::optional<Dictionary<Entry>> hashed(At entry_at, int64_t limit) {
        if (seldom_repeats(entry_at, count_, limit)) return {};
        const auto coder = [=](Dictionary<Entry>& dictionary, int64_t count, uint32_t* out) {
            return dictionary.put_codes(entry_at, count, out);
        };
        return dictionary_of<Entry>(coder, limit);
    }

    void put_codes(int64_t entries) {
        const uint32_t* const codes = rooms_.codes_.for_items(count_);
        const int width = width_of(entries - 1);
        put_pages([=](int64_t first, int64_t stop) { return 1 + room_for_runs(stop - first, width); },
                  [=](int64_t first, int64_t stop, uint8_t* out) {
                      *out = static_cast<uint8_t>(width);
                      return on_wide_vectors([=] { return put_runs(codes + first, stop - first, width, out + 1); });
                  });
    }

    // `room_for(first, stop)` bounds the bytes that `put(first, stop, out)` writes for those values.
    template <typename RoomFor, typename Put>
    void put_pages(RoomFor room_for, Put put) {
        Cut start{0, 0}, last = start;
        int64_t room = 0;
        for (const Cut& cut : levels_.cuts) {
            room += room_for(last.values, cut.values), last = cut;
            const int64_t count = cut.levels - start.levels;
            if (room < kPageBytes && count < kPageLevels && &cut != &levels_.cuts.back()) continue;
            uint8_t *const page = rooms_.page_.for_items(room + 2 * (4 + room_for_runs(count, 2))), *out = page;
            if (levels_.repetitions) out = put_levels(levels_.repetitions, start.levels, count, 1, out);
            if (levels_.max_definition) {
                out = put_levels(levels_.definitions, start.levels, count, levels_.max_definition, out);
            }
            take_(false, count, page, put(start.values, cut.values, out) - page);
            start = cut, room = 0;
        }
    }

    static uint8_t* put_levels(const uint8_t* levels, int64_t first, int64_t count, int highest, uint8_t* out) {
        const int width = width_of(highest);
        uint8_t* const end = levels ? on_wide_vectors([=] { return put_runs(levels + first, count, width, out + 4); })
                                    : put_repeated(static_cast<uint32_t>(highest), count, width, out + 4);
        const auto size = static_cast<uint32_t>(end - out - 4);
        std::memcpy(out, &size, 4);
        return end;
    }

    ChunkEncoder& rooms_;
    const Levels& levels_;
    const ArrowArray& leaf_;
    const int64_t count_;
    const int type_;
    const TakePage& take_;
};

std::optional<Statistics> ChunkEncoder::encode(const ArrowSchema& schema, const ArrowArray& array, Leaf leaf, Rows rows,
                                               const TakePage& take) {
    const auto levels = levels_.levels_of(schema, array, leaf.is_nullable, rows);
    if (!levels || levels->max_definition != leaf.max_definition) return {};
    if (levels->cuts.back().levels > kLargestChunk / 8) return {};
    Chunk chunk(*this, *levels, leaf.type, take);
    if (!chunk.encode()) return {};
    return chunk.statistics;
}

}  // namespace tfmeta::writing
