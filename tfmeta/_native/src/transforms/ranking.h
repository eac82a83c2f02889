// The order of a vocabulary: by falling count, and then in falling order of the bytes.
#pragma once

#include "transforms/word_table.h"

namespace tfmeta {

// Sorts numbers of the table's words. Most comparisons read no text: they go by the eight bytes that follow those
// with which all the words start.
inline void rank_words(const WordTable& table, int64_t* numbers, size_t count) {
    if (count == 0) return;
    std::string_view shared = table.word(numbers[0]);
    for (size_t i = 1; i < count && !shared.empty(); ++i) {
        const std::string_view word = table.word(numbers[i]);
        const auto differing = std::mismatch(shared.begin(), shared.end(), word.begin(), word.end()).first;
        shared.remove_suffix(static_cast<size_t>(shared.end() - differing));
    }
    struct Entry {
        int64_t count;
        uint64_t head;
        int64_t number;
    };
    std::vector<Entry> entries;
    entries.reserve(count);
    for (size_t i = 0; i < count; ++i) {
        const std::string_view rest = table.word(numbers[i]).substr(shared.size());
        uint64_t head = 0;
        for (size_t at = 0; at < 8; ++at) head = head << 8 | (at < rest.size() ? static_cast<uint8_t>(rest[at]) : 0);
        entries.push_back({table.counts()[numbers[i]], head, numbers[i]});
    }
    std::sort(entries.begin(), entries.end(), [&](const Entry& one, const Entry& other) {
        if (one.count != other.count) return one.count > other.count;
        return one.head != other.head ? one.head > other.head : table.word(one.number) > table.word(other.number);
    });
    for (size_t i = 0; i < count; ++i) numbers[i] = entries[i].number;
}

}  // namespace tfmeta
