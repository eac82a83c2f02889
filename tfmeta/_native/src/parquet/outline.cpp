// The field ids are those of parquet.thrift, in the format's specification.
#include "parquet/outline.h"

#include <algorithm>

#include "parquet/thrift.h"

namespace tfmeta::parquet {
namespace {

constexpr std::string_view kMagic = "PAR1";
constexpr int64_t kTail = 8;  // The footer's length, and the magic number.

std::string_view between(const void* start, const void* stop) {
    const auto* const first = static_cast<const char*>(start);
    return {first, static_cast<size_t>(static_cast<const char*>(stop) - first)};
}

std::string_view text_of(Bytes bytes) { return between(bytes.at, bytes.end); }

class OutlineReader {
  public:
    OutlineReader(Bytes footer, int64_t size) : input_(footer), size_(size) {}

    Outline read() {
        const uint8_t *const start = input_.at, *metadata_end = start;
        int64_t rows = 0;
        const uint64_t seen = Thrift::root(input_).fields([&](int64_t id, Thrift value) {
            require(id < 8);  // Later fields are about encryption.
            if (id == 3) {
                outline_.opening = between(start, input_.at);
                rows = value.i64();
            } else if (id == 4) {
                value.items([&](Thrift group) { read_group(group); });
                outline_.closing = text_of(input_);
            } else if (id == 5) {
                value.items([&](Thrift pair) { read_pair(pair); });
            } else {
                value.skip();
            }
            if (id <= 5) metadata_end = input_.at;
        });
        require(has_all(seen, ids(1, 2, 3, 4)) && input_.size() == 0 && rows > 0 && rows < kMostRows);
        for (const GroupOutline& group : outline_.groups) require(group.rows > 0 && (rows -= group.rows) >= 0);
        require(rows == 0);
        outline_.after_metadata = between(metadata_end, input_.end);
        return std::move(outline_);
    }

  private:
    static constexpr int64_t kMostRows = int64_t{1} << 48;  // So that those of many files can be added up.

    void read_pair(Thrift pair) {
        std::string_view key, text;
        const auto read_field = [&](int64_t id, Thrift value) { (id == 1 ? key : text) = text_of(value.binary()); };
        require(pair.fields(read_field) == ids(1, 2));
        outline_.metadata.emplace_back(key, text);
    }

    void read_group(Thrift description) {
        GroupOutline& group = outline_.groups.emplace_back();
        const uint8_t* const start = input_.at;
        description.fields([&](int64_t id, Thrift value) {
            if (id == 1) {
                require(value.items([&](Thrift chunk) { read_chunk(chunk, group); }) > 0);
            } else if (id == 3) {
                group.rows = value.i64();
            } else {
                value.skip();
            }
        });
        require(group.start < group.stop);
        group.description = between(start, input_.at);
    }

    void read_chunk(Thrift chunk, GroupOutline& group) {
        const uint64_t seen = chunk.fields([&](int64_t id, Thrift value) {
            if (id != 3) return value.skip();
            read_description(value, group);
        });
        // The others say that the pages are in another file, or encrypted.
        require(has_all(seen, ids(3)) && has_all(ids(2, 3, 4, 5, 6, 7), seen));
    }

    // No chunk may reach past its file, where another may follow.
    void read_description(Thrift description, GroupOutline& group) {
        int64_t start = size_, size = 0;
        const uint64_t seen = description.fields([&](int64_t id, Thrift value) {
            if (id == 7) return void(size = value.i64());
            if (id != 9 && id != 11) return value.skip();
            const uint8_t* const spelling = input_.at;
            const int64_t offset = value.i64();
            if (id == 11 && offset == 0) return;  // That stands for no dictionary.
            require(offset > 0 && offset < size_);
            start = std::min(start, offset);
            group.offsets.push_back({between(spelling, input_.at), offset});
        });
        require(has_all(seen, ids(7, 9)) && size > 0 && size <= size_ - start);
        group.start = std::min(group.start, start), group.stop = std::max(group.stop, start + size);
    }

    Bytes input_;
    int64_t size_;
    Outline outline_;
};

void put_varint(std::string& footer, uint64_t value) {
    for (; value >= 0x80; value >>= 7) footer += static_cast<char>(value | 0x80);
    footer += static_cast<char>(value);
}

// One that is not negative, which Thrift stores doubled.
void put_i64(std::string& footer, int64_t value) { put_varint(footer, static_cast<uint64_t>(value) << 1); }

}  // namespace

Outline read_outline(Bytes ending, int64_t size) {
    require(ending.size() >= kTail);
    Bytes tail{ending.end - kTail, ending.end};
    const int64_t length = tail.little_endian(4);
    require(text_of(tail) == kMagic && length <= ending.size() - kTail);
    return OutlineReader({ending.end - kTail - length, ending.end - kTail}, size).read();
}

std::string ending_of(const Outline& model, const std::vector<MovedGroup>& groups) {
    int64_t rows = 0;
    size_t size = model.opening.size() + model.closing.size();
    for (const MovedGroup& moved : groups) rows += moved.group->rows, size += moved.group->description.size();
    std::string footer(model.opening);
    footer.reserve(size + size / 4);
    put_i64(footer, rows);
    footer += "\x19\xFC";  // The next field is a list of structs, whose number follows.
    put_varint(footer, groups.size());
    for (const auto& [group, shift] : groups) {
        const char* done = group->description.data();
        for (const Offset& offset : group->offsets) {
            footer += between(done, offset.spelling.data());
            put_i64(footer, offset.value + shift);
            done = offset.spelling.data() + offset.spelling.size();
        }
        footer += between(done, group->description.data() + group->description.size());
    }
    footer += model.closing;
    const size_t length = footer.size();
    for (int bits = 0; bits < 32; bits += 8) footer += static_cast<char>(length >> bits);
    return footer += kMagic;
}

}  // namespace tfmeta::parquet
