// Reads small Parquet files, and joins those that are alike into one that has all their row groups. Their bytes stay as
// they are but for the pages' offsets, so Arrow still judges every footer. A file that is in any way unusual is left
// out. The field ids are those of parquet.thrift, in the format's specification.
#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parquet/thrift.h"

namespace nb = nanobind;

namespace tfmeta::parquet {
namespace {

constexpr std::string_view kMagic = "PAR1";
constexpr int64_t kTail = 8;  // The footer's length, and the magic number.
constexpr int64_t kLongestVarint = 10;

std::string_view view(const uint8_t* start, const uint8_t* stop) {
    return {reinterpret_cast<const char*>(start), static_cast<size_t>(stop - start)};
}

std::string_view view(Bytes bytes) { return view(bytes.at, bytes.end); }

// An offset into the file, and the bytes of the footer that spell it.
struct Offset {
    Bytes spelling;
    int64_t value;
};

// A footer is `opening`, the number of rows, the head of the list of row groups, `groups`, and `closing`.
struct Outline {
    Bytes opening, groups, closing;
    std::string_view after_metadata;  // What follows the key-value metadata in `closing`.
    std::vector<std::pair<std::string_view, std::string_view>> metadata;
    std::vector<int64_t> group_rows;
    std::vector<Offset> offsets;
};

class OutlineReader {
  public:
    explicit OutlineReader(Bytes file) : size_(file.size()) {
        // The first page's header follows the magic number. By that a file is known for Parquet, whatever its name.
        require(size_ > 2 * kTail && view(file).substr(0, 5) == "PAR1\x15" && file.at[6] == 0x15);
        Bytes tail{file.end - kTail, file.end};
        const int64_t length = tail.little_endian(4);
        require(view(tail) == kMagic && length < size_ - 2 * kTail);
        input_ = {file.end - kTail - length, file.end - kTail};
    }

    Outline read() {
        const uint8_t* const start = input_.at;
        const uint8_t* last_end = start;
        int64_t rows = 0;
        const uint64_t seen = Thrift::root(input_).fields([&](int64_t id, Thrift value) {
            require(id < 8);  // Later fields are about encryption.
            if (id == 3) {
                outline_.opening = {start, input_.at};
                rows = value.i64();
            } else if (id == 4) {
                read_groups(value);
            } else if (id == 5) {
                value.items([&](Thrift pair) { read_pair(pair); });
            } else {
                value.skip();
            }
            if (id <= 5) last_end = input_.at;
        });
        require(has_all(seen, ids(1, 2, 3, 4)) && input_.size() == 0 && rows > 0);
        for (const int64_t own : outline_.group_rows) require(own > 0 && (rows -= own) >= 0);
        require(rows == 0);
        outline_.closing = {outline_.groups.end, input_.end};
        outline_.after_metadata = view(last_end, input_.end);
        return std::move(outline_);
    }

  private:
    void read_pair(Thrift pair) {
        std::string_view key, text;
        const auto read_field = [&](int64_t id, Thrift value) { (id == 1 ? key : text) = view(value.binary()); };
        require(pair.fields(read_field) == ids(1, 2));
        outline_.metadata.emplace_back(key, text);
    }

    void read_groups(Thrift groups) {
        groups.items([&](Thrift group) {
            if (outline_.group_rows.empty()) outline_.groups.at = input_.at;
            int64_t& rows = outline_.group_rows.emplace_back();
            group.fields([&](int64_t id, Thrift value) {
                if (id == 1) {
                    value.items([&](Thrift chunk) { read_chunk(chunk); });
                } else if (id == 3) {
                    rows = value.i64();
                } else {
                    value.skip();
                }
            });
        });
        outline_.groups.end = input_.at;
    }

    void read_chunk(Thrift chunk) {
        const uint64_t seen = chunk.fields([&](int64_t id, Thrift value) {
            if (id != 3) return value.skip();
            read_description(value);
        });
        // The others say that the pages are in another file, or encrypted.
        require(has_all(seen, ids(3)) && has_all(ids(2, 3, 4, 5, 6, 7), seen));
    }

    // No chunk may reach into the file that will be its neighbour.
    void read_description(Thrift description) {
        int64_t start = size_, size = 0;
        const uint64_t seen = description.fields([&](int64_t id, Thrift value) {
            if (id == 7) return void(size = value.i64());
            if (id != 9 && id != 11) return value.skip();
            const uint8_t* const spelling = input_.at;
            const int64_t offset = value.i64();
            if (id == 11 && offset == 0) return;  // That stands for no dictionary.
            require(offset > 0 && offset < size_);
            start = std::min(start, offset);
            outline_.offsets.push_back({{spelling, input_.at}, offset});
        });
        require(has_all(seen, ids(7, 9)) && size > 0 && size <= size_ - start);
    }

    int64_t size_;
    Bytes input_;
    Outline outline_;
};

// Whether the file has just `size` bytes. `into` has room for one more.
bool read_whole(const std::string& path, int64_t size, uint8_t* into) {
    std::FILE* const file = std::fopen(path.c_str(), "rbe");
    if (file == nullptr) return false;
    std::setvbuf(file, nullptr, _IONBF, 0);
    const bool is_whole = std::fread(into, 1, static_cast<size_t>(size + 1), file) == static_cast<size_t>(size);
    const bool has_failed = std::ferror(file) != 0;
    std::fclose(file);
    return is_whole && !has_failed;
}

class Writer {
  public:
    explicit Writer(uint8_t* start) : at(start) {}

    void put(Bytes bytes) { at = std::copy(bytes.at, bytes.end, at); }
    void put_byte(uint64_t byte) { *at++ = static_cast<uint8_t>(byte); }
    void put_i64(int64_t value) { put_varint(static_cast<uint64_t>(value) << 1); }  // None is negative.

    void put_varint(uint64_t value) {
        for (; value >= 0x80; value >>= 7) put_byte(value | 0x80);
        put_byte(value);
    }

    uint8_t* at;
};

class SmallFiles {
  public:
    // The files go end to end into the memory at `address`, which has one byte to spare. The caller keeps that alive.
    SmallFiles(const std::vector<nb::bytes>& paths, const std::vector<int64_t>& sizes, std::uintptr_t address) {
        if (paths.size() != sizes.size()) throw nb::value_error("expected a size for each path");
        std::vector<std::string> names;
        for (const nb::bytes& path : paths) names.emplace_back(path.c_str(), path.size());
        nb::gil_scoped_release unlocked;
        auto* at = reinterpret_cast<uint8_t*>(address);
        for (size_t number = 0; number < names.size(); at += sizes[number++]) {
            contents_.push_back({at, at + sizes[number]});
            auto& outline = outlines_.emplace_back();
            try {
                if (read_whole(names[number], sizes[number], at)) outline = OutlineReader(contents_.back()).read();
            } catch (const Declined&) {
            }
        }
    }

    // For each file None, or its rows in each row group, its format and its key-value metadata. The format is the rest
    // of the footer, with the schema and the writer's name. Those two are the last file's objects if they are equal.
    nb::list describe() const {
        nb::list described;
        nb::object format, metadata;
        const Outline* last = nullptr;
        for (const auto& outline : outlines_) {
            if (!outline) {
                described.append(nb::none());
                continue;
            }
            if (!last || view(last->opening) != view(outline->opening) ||
                last->after_metadata != outline->after_metadata)
                format = nb::make_tuple(bytes_of(view(outline->opening)), bytes_of(outline->after_metadata));
            if (!last || last->metadata != outline->metadata) {
                nb::list pairs;
                for (const auto& [key, text] : outline->metadata)
                    pairs.append(nb::make_tuple(bytes_of(key), bytes_of(text)));
                metadata = pairs;
            }
            described.append(nb::make_tuple(outline->group_rows, format, metadata));
            last = &*outline;
        }
        return described;
    }

    // The most bytes that `join` writes.
    int64_t joined_size(size_t first, size_t stop) const {
        int64_t size = kTail + 4 * kLongestVarint;
        for (size_t number = first; number < stop; ++number) {
            const Outline& outline = outlines_.at(number).value();
            size += contents_[number].size() + outline.groups.size();
            size += static_cast<int64_t>(outline.offsets.size()) * kLongestVarint;
        }
        return size + outlines_.at(first).value().opening.size() + outlines_[first]->closing.size();
    }

    // Writes a run of files as one at `address`, with the first one's metadata, and returns its size.
    int64_t join(size_t first, size_t stop, std::uintptr_t address, int64_t room) const {
        if (first >= stop || room < joined_size(first, stop)) throw nb::value_error("the files do not fit");
        nb::gil_scoped_release unlocked;
        auto* const start = reinterpret_cast<uint8_t*>(address);
        Writer writer(start);
        writer.put({contents_[first].at, contents_[stop - 1].end});
        const uint8_t* const footer = writer.at;
        write_footer(first, stop, writer);
        const auto length = static_cast<uint64_t>(writer.at - footer);
        for (int shift = 0; shift < 32; shift += 8) writer.put_byte(length >> shift);
        for (const char letter : kMagic) writer.put_byte(static_cast<uint8_t>(letter));
        return writer.at - start;
    }

  private:
    static nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

    void write_footer(size_t first, size_t stop, Writer& writer) const {
        uint64_t rows = 0, groups = 0;
        for (size_t number = first; number < stop; ++number)
            for (const int64_t own : outlines_[number]->group_rows) rows += static_cast<uint64_t>(own), ++groups;
        writer.put(outlines_[first]->opening);
        writer.put_varint(rows << 1);
        writer.put_byte(0x19);  // The next field is a list,
        writer.put_byte(0xFC);  // of structs, whose number follows.
        writer.put_varint(groups);
        for (size_t number = first; number < stop; ++number) {
            const Outline& outline = *outlines_[number];
            const uint8_t* done = outline.groups.at;
            for (const Offset& offset : outline.offsets) {
                writer.put({done, offset.spelling.at});
                writer.put_i64(offset.value + (contents_[number].at - contents_[first].at));
                done = offset.spelling.end;
            }
            writer.put({done, outline.groups.end});
        }
        writer.put(outlines_[first]->closing);
    }

    std::vector<Bytes> contents_;
    std::vector<std::optional<Outline>> outlines_;
};

}  // namespace
}  // namespace tfmeta::parquet

namespace tfmeta {

void bind_joining(nb::module_& module) {
    using parquet::SmallFiles;
    nb::class_<SmallFiles>(module, "SmallFiles")
        .def(nb::init<const std::vector<nb::bytes>&, const std::vector<int64_t>&, std::uintptr_t>())
        .def("describe", &SmallFiles::describe)
        .def("joined_size", &SmallFiles::joined_size)
        .def("join", &SmallFiles::join);
}

}  // namespace tfmeta
