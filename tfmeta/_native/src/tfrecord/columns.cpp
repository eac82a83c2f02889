#include "tfrecord/columns.h"

#include <algorithm>
#include <iterator>
#include <numeric>

namespace tfmeta::tfrecord {
namespace {

// The run was checked by the parser. Each varint takes at least a byte, which bounds the room needed.
int64_t append_varints(Span run, Buffer<uint8_t>& data) {
    const size_t room = run.size();
    uint8_t* out = data.extend(8 * room);
    size_t count = 0;
    for (uint64_t value; read_varint(run, value); ++count) std::memcpy(out + 8 * count, &value, 8);
    data.drop_last(8 * (room - count));
    return static_cast<int64_t>(count);
}

// The value of a run that is one varint of at most eight bytes, with no branch that depends on how many.
inline bool read_lone_varint(Span run, uint64_t& value) {
    if (run.size() - 1 >= 8) return false;
    const uint64_t last = uint64_t{0x80} << 8 * (run.size() - 1);
    value = word_before(run.end, run.size());
    if ((~value & 0x8080808080808080 & (last - 1)) != 0) return false;
    value = (value & 0x007f007f007f007f) | (value & 0x7f007f007f007f00) >> 1;
    value = (value & 0x00003fff00003fff) | (value & 0x3fff00003fff0000) >> 2;
    value = (value & 0x000000000fffffff) | (value & 0x0fffffff00000000) >> 4;
    return true;
}

// Most runs are short, and copies of a fixed size save the call. There is room for eight bytes more.
inline void copy_bytes(Span run, uint8_t* out) {
    const size_t size = run.size();
    if (size - 1 < 8) {
        const uint64_t word = word_before(run.end, size);
        std::memcpy(out, &word, 8);
    } else if (size - 1 < 16) {
        std::memcpy(out, run.at, 8);
        std::memcpy(out + size - 8, run.end - 8, 8);
    } else {
        std::memcpy(out, run.at, size);
    }
}

// Both lie in records.
inline bool same_text(std::string_view a, std::string_view b) {
    const size_t size = a.size();
    if (size != b.size()) return false;
    return size - 1 < 8 ? word_before(a.data() + size, size) == word_before(b.data() + size, size) : a == b;
}

}  // namespace

Buffer<int64_t>& Level::spelled_out() {
    if (offsets.size() > 0) return offsets;
    int64_t* const first = offsets.extend(static_cast<size_t>(end_) + 1);
    std::iota(first, first + end_ + 1, int64_t{0});
    return offsets;
}

void Level::add_nulls(int64_t count) {
    gaps_.push({length, length + count});
    length += count;
    null_count += count;
}

void Level::finish() {
    if (null_count == 0) return;
    Buffer<int64_t> of_valid;
    of_valid.swap(spelled_out());
    const size_t bytes = static_cast<size_t>(length + 7) / 8;
    uint8_t* const bits = std::fill_n(validity.extend(bytes), bytes, uint8_t{0}) - bytes;
    int64_t* const starts = offsets.extend(static_cast<size_t>(length) + 1);
    const int64_t* start = &of_valid[0];
    gaps_.push({length, length + 1});  // For the last offset.
    int64_t row = 0;
    for (size_t index = 0; index < gaps_.size(); ++index) {
        const Gap gap = gaps_[index];
        for (; row < gap.start; ++row) {
            starts[row] = *start++;
            bits[row / 8] |= static_cast<uint8_t>(1 << row % 8);
        }
        std::fill(starts + row, starts + gap.end, *start);
        row = gap.end;
    }
}

void Level::drop_nulls(Buffer<int64_t>& places) {
    gaps_.push({length, length});
    int64_t place = 0;
    for (size_t index = 0; index < gaps_.size(); ++index) {
        for (; place < gaps_[index].start; ++place) places.push(place);
        place = gaps_[index].end;
    }
    length -= std::exchange(null_count, 0);
}

void Level::add_singles(int64_t count) {
    if (offsets.size() > 0) {
        int64_t* const ends = offsets.extend(static_cast<size_t>(count));
        std::iota(ends, ends + count, end_ + 1);
    }
    length += count;
    end_ += count;
}

inline void Lists::add_run(Span run, Kind kind) {
    if (kind == Kind::integers) {
        count += append_varints(run, data);
        return;
    }
    copy_bytes(run, data.extend(run.size() + 8));
    data.drop_last(8);
    if (kind == Kind::bytes) string_offsets.push(static_cast<int64_t>(data.size()));
    count += kind == Kind::bytes ? 1 : static_cast<int64_t>(run.size() / 4);
}

// Adds the values of the first runs, for as long as each holds one. Says how many those were.
size_t Lists::add_lone_values(const Span* runs, size_t size, Kind kind) {
    size_t taken = 0;
    if (kind == Kind::integers) {
        uint8_t* const out = data.extend(8 * size);
        for (uint64_t value; taken < size && read_lone_varint(runs[taken], value); ++taken)
            std::memcpy(out + 8 * taken, &value, 8);
        data.drop_last(8 * (size - taken));
    } else if (kind == Kind::floats) {
        uint8_t* const out = data.extend(4 * size);
        for (; taken < size && runs[taken].size() == 4; ++taken) std::memcpy(out + 4 * taken, runs[taken].at, 4);
        data.drop_last(4 * (size - taken));
    } else {
        size_t end = data.size(), total = 0;
        for (size_t index = 0; index < size; ++index) total += runs[index].size();
        uint8_t* const out = data.extend(total + 8) - end;
        data.drop_last(8);
        for (int64_t* const ends = string_offsets.extend(size); taken < size; ++taken) {
            copy_bytes(runs[taken], out + end);
            ends[taken] = static_cast<int64_t>(end += runs[taken].size());
        }
    }
    return taken;
}

void Lists::add_each(const Span* runs, size_t size, Kind kind) {
    const size_t lone = add_lone_values(runs, size, kind);
    count += static_cast<int64_t>(lone);
    level.add_singles(static_cast<int64_t>(lone));
    for (size_t index = lone; index < size; ++index) {
        add_run(runs[index], kind);
        level.add_list(count);
    }
}

void Lists::add(const Feature& feature, const Parser& parser) {
    if (feature.kind == Kind::none) return level.add_nulls(1);
    for (uint32_t run = feature.first_run; run != feature.end_run; ++run) add_run(parser.runs[run], feature.kind);
    level.add_list(count);
}

inline void Column::flush() {
    if (waiting_count_ > 0) lists.add_each(waiting_, std::exchange(waiting_count_, 0), kind);
}

void Column::pad(int64_t count) {
    flush();
    Level& outer = sequence ? steps : lists.level;
    if (outer.length < count) outer.add_nulls(count - outer.length);
}

inline bool Column::takes(Kind found) {
    if (kind == Kind::none) kind = found;
    return found == kind || found == Kind::none;
}

Lists& Column::blame(int64_t row, Kind found) {
    auto& blamed = misfits[static_cast<size_t>(found)];
    if (!blamed) blamed = std::make_unique<Misfits>();
    blamed->rows.push(row);
    return blamed->lists;
}

inline void Column::add_plain(int64_t row, Kind found, Span run) {
    if (row != next_row_ || found != kind) {
        pad(row);
        if (!takes(found)) {
            const Span misfit = run;
            return blame(row, found).add_each(&misfit, 1, found);
        }
    }
    next_row_ = row + 1;
    waiting_[waiting_count_].at = run.at;
    waiting_[waiting_count_].end = run.end;
    if (++waiting_count_ == std::size(waiting_)) flush();
}

void Column::add(int64_t row, const Entry& entry, const Parser& parser) {
    pad(row);
    for (uint32_t step = entry.first_step; step != entry.end_step; ++step) {
        const Feature& feature = parser.features[step];
        if (!takes(feature.kind)) return blame(row, feature.kind).add(feature, parser);
    }
    for (uint32_t step = entry.first_step; step != entry.end_step; ++step) lists.add(parser.features[step], parser);
    if (sequence) steps.add_list(lists.level.length);
}

Table::Name& Table::name_of(const Entry& entry) {
    const auto [found, is_new] = names_[entry.sequence].try_emplace(entry.key, Name{entry.key, entry.sequence});
    if (!is_new) return found->second;
    const auto& kinds = plan_.kinds[entry.sequence];
    const auto planned = kinds.find(entry.key);
    if ((planned == kinds.end() && !plan_.keep_others) || columns.size() > max_columns_) return found->second;
    Column& column = columns.emplace_back();
    column.name = entry.key;
    column.sequence = entry.sequence;
    column.scattered = !entry.sequence && (plan_.named.count(entry.key) > 0) == plan_.scatters_named;
    whole_columns += !column.scattered;
    if (planned != kinds.end()) column.kind = planned->second;
    found->second.column = &column;
    return found->second;
}

// Adds an Example whose entries are all plain, with distinct keys that have been seen before. Of any other, nothing.
bool Table::add_plain(int64_t row, Span record) {
    uint64_t size;
    if (record.size() < 2 || *record.at++ != tag_of(1, delimited)) return false;
    const uint8_t* const length = record.at;
    if (!read_varint(record, size) || record.at - length > 3 || size != record.size()) return false;
    Name** guess = &first_;
    size_t count = 0;
    for (; !record.empty(); ++count) {
        PlainEntry entry;
        if (!read_plain_entry(record, entry)) return false;
        Name* name = *guess;
        if (name == nullptr || name->sequence || !same_text(name->key, entry.key)) {
            const auto found = names_[false].find(std::string_view(entry.key));
            if (found == names_[false].end()) return false;
            name = *guess = &found->second;
        }
        if (std::exchange(name->row, row) == row) return false;
        name->kind = entry.kind;
        name->run.at = entry.run.at;  // A copy of the whole would go through memory, and stall there.
        name->run.end = entry.run.end;
        guess = &name->next;
    }
    for (const Name* name = first_; count > 0; --count, name = name->next) {
        if (name->column != nullptr && name->kind != Kind::none) name->column->add_plain(row, name->kind, name->run);
    }
    return true;
}

void Table::add(Span record) {
    const int64_t row = rows++;
    // It is worth trying unless the last record that was parsed had lists of another spelling.
    if (parser_.runs.empty() && add_plain(row, record)) return;
    if (!parser_.parse(record)) return malformed.push(row);
    if (named_.size() < parser_.entries.size()) named_.resize(parser_.entries.size());
    Name **named = named_.data(), **guess = &first_;
    for (const Entry& entry : parser_.entries) {
        Name* name = *guess;
        if (name == nullptr || name->sequence != entry.sequence || !same_text(name->key, entry.key)) {
            name = *guess = &name_of(entry);
        }
        name->latest = &entry;
        guess = &name->next;
        *named++ = name;
    }
    named = named_.data();
    for (const Entry& entry : parser_.entries) {
        const Name& name = **named++;
        if (name.column == nullptr || name.latest != &entry) continue;
        if (entry.plain_kind == Kind::none) {
            name.column->add(row, entry, parser_);
        } else {
            name.column->add_plain(row, entry.plain_kind, entry.plain_run);
        }
    }
}

void Table::expect(size_t factor) {
    for (Column& column : columns) {
        if (column.scattered) continue;  // The first rows say little of how many will have it.
        column.lists.data.expect(factor);
        column.lists.string_offsets.expect(factor);
        column.lists.level.offsets.expect(factor);
    }
}

void Table::finish() {
    for (Column& column : columns) {
        column.pad(rows);
        column.steps.finish();
        column.scattered ? column.lists.level.drop_nulls(column.rows) : column.lists.level.finish();
    }
}

}  // namespace tfmeta::tfrecord
