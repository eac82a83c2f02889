// Parquet files that are put together in memory: from the row groups of many small files, or from some of a large one.
#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdio>
#include <optional>

#include "parquet/outline.h"

namespace nb = nanobind;

namespace tfmeta::parquet {
namespace {

nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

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

// A page's header follows the magic number. By that a file is known for Parquet, whatever its name.
bool starts_as_parquet(Bytes file) {
    return file.size() > 6 && std::equal(file.at, file.at + 5, "PAR1\x15") && file.at[6] == 0x15;
}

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
            const Bytes content = contents_.emplace_back(Bytes{at, at + sizes[number]});
            auto& outline = outlines_.emplace_back();
            if (!read_whole(names[number], content.size(), at) || !starts_as_parquet(content)) continue;
            try {
                outline = read_outline(content, content.size());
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
            if (!last || last->opening != outline->opening || last->after_metadata != outline->after_metadata)
                format = nb::make_tuple(bytes_of(outline->opening), bytes_of(outline->after_metadata));
            if (!last || last->metadata != outline->metadata) metadata = pairs_of(*outline);
            nb::list rows;
            for (const GroupOutline& group : outline->groups) rows.append(group.rows);
            described.append(nb::make_tuple(rows, format, metadata));
            last = &*outline;
        }
        return described;
    }

    // A run of files as one, with the first one's metadata, in a buffer that `allocate` makes.
    nb::object join(size_t first, size_t stop, nb::callable allocate) const {
        if (first >= stop) throw nb::value_error("there are no files to join");
        std::vector<MovedGroup> groups;
        for (size_t number = first; number < stop; ++number)
            for (const GroupOutline& group : outlines_.at(number).value().groups)
                groups.push_back({&group, contents_[number].at - contents_[first].at});
        const Bytes files{contents_[first].at, contents_[stop - 1].end};
        const std::string ending = ending_of(*outlines_[first], groups);
        nb::object joined = allocate(static_cast<size_t>(files.size()) + ending.size());
        auto* const start = reinterpret_cast<uint8_t*>(nb::cast<std::uintptr_t>(joined.attr("address")));
        nb::gil_scoped_release unlocked;
        std::copy(ending.begin(), ending.end(), std::copy(files.at, files.end, start));
        return joined;
    }

  private:
    static nb::list pairs_of(const Outline& outline) {
        nb::list pairs;
        for (const auto& [key, text] : outline.metadata) pairs.append(nb::make_tuple(bytes_of(key), bytes_of(text)));
        return pairs;
    }

    std::vector<Bytes> contents_;
    std::vector<std::optional<Outline>> outlines_;
};

class FooterCutter {
  public:
    // `ending` has the footer of a file of `size` bytes.
    FooterCutter(nb::bytes ending, int64_t size) : ending_(ending) {
        const auto* const start = static_cast<const uint8_t*>(ending_.data());
        try {
            outline_ = read_outline({start, start + ending_.size()}, size);
        } catch (const Declined&) {
        }
    }

    // The range of bytes that has each row group's pages. There are none if the footer is unusual.
    std::vector<std::pair<int64_t, int64_t>> spans() const {
        std::vector<std::pair<int64_t, int64_t>> spans;
        for (const GroupOutline& group : outline_.groups) spans.emplace_back(group.start, group.stop);
        return spans;
    }

    nb::bytes ending_for(const std::vector<size_t>& numbers, int64_t shift) const {
        std::vector<MovedGroup> groups;
        for (const size_t number : numbers) groups.push_back({&outline_.groups.at(number), shift});
        return bytes_of(ending_of(outline_, groups));
    }

  private:
    nb::bytes ending_;
    Outline outline_;
};

}  // namespace
}  // namespace tfmeta::parquet

namespace tfmeta {

void bind_joining(nb::module_& module) {
    using parquet::FooterCutter, parquet::SmallFiles;
    nb::class_<SmallFiles>(module, "SmallFiles")
        .def(nb::init<const std::vector<nb::bytes>&, const std::vector<int64_t>&, std::uintptr_t>())
        .def("describe", &SmallFiles::describe)
        .def("join", &SmallFiles::join);
    nb::class_<FooterCutter>(module, "FooterCutter")
        .def(nb::init<nb::bytes, int64_t>())
        .def("spans", &FooterCutter::spans)
        .def("ending_for", &FooterCutter::ending_for);
}

}  // namespace tfmeta
