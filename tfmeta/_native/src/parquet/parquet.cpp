// Clears the columns of a Parquet file in its pages. Like the screen of batches it never blames a row, and it never
// reports damage: a column that is in any way unusual is left for Arrow to read.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>

#include "common/arrow_c.h"
#include "parquet/column.h"

namespace nb = nanobind;

namespace tfmeta::parquet {
namespace {

constexpr int64_t kBytesWorthTheGil = 1 << 15;
constexpr int64_t kKeptBytes = 4 << 20;  // Of each of a thread's buffers.

// Only types whose values Arrow takes as they are stored.
Reading reading_of(const ArrowSchema& type, const Leaf& leaf, Screen& screen) {
    std::string_view format = type.format;
    if (type.dictionary != nullptr) {  // Arrow fails if a file has more words than narrow codes can count.
        require(format.find_first_of("iIlL") == 0 && leaf.type == kByteArray);
        format = type.dictionary->format;
    }
    const auto is = [&](int kind, Physical stored, std::initializer_list<std::string_view> formats) {
        return screen.kind == kind && leaf.type == stored && std::count(formats.begin(), formats.end(), format);
    };
    if (is(Screen::kBytes, kByteArray, {"u", "U", "vu"})) return Reading::kText;
    if (is(Screen::kBytes, kByteArray, {"z", "Z", "vz"})) return Reading::kBinary;
    if (is(Screen::kFloat, kFloat, {"f"})) return Reading::kFloat;
    if (is(Screen::kFloat, kDouble, {"g"})) return Reading::kDouble;
    if (is(Screen::kInt, kBoolean, {"b"}) && screen.allows_booleans()) return Reading::kBoolean;
    if (is(Screen::kInt, kInt32, {"I"})) return Reading::kUint32;
    if (is(Screen::kInt, kInt32, {"i", "tdD"})) return Reading::kInt32;
    if (is(Screen::kInt, kInt32, {"c", "C", "s", "S"})) {  // Arrow cuts off the bits of a value that is too wide.
        const int64_t span = format == "c" || format == "C" ? 1 << 8 : 1 << 16;
        const int64_t lowest = format == "c" || format == "s" ? -span / 2 : 0, highest = lowest + span - 1;
        screen.least = std::max(screen.least.value_or(lowest), lowest);
        screen.most = std::min(screen.most.value_or(highest), highest);
        return Reading::kInt32;
    }
    if (is(Screen::kInt, kInt64, {"L"})) return Reading::kUint64;
    format = format.substr(0, 2);
    require(is(Screen::kInt, kInt64, {"l", "ts", "tD"}));
    return Reading::kInt64;
}

Target target_of(const ArrowSchema& type, size_t number, const Leaf& leaf, const Screen& screen) {
    Target target{number, screen, {}, {}};
    const std::string_view format = type.format;
    if (format.substr(0, 3) == "+w:") target.list_size = std::atoll(type.format + 3);
    const bool is_list = format == "+l" || format == "+L" || target.list_size;
    if (is_list) {
        require(leaf.max_repetition == 1 && leaf.item_level <= 2 && leaf.max_definition <= leaf.item_level + 1);
    } else {
        require(leaf.max_repetition == 0 && leaf.max_definition <= 1 && screen.allows_length(1));
    }
    target.reading = reading_of(is_list ? *type.children[0] : type, leaf, target.screen);
    return target;
}

template <typename Items>
nb::bytes bytes_of(const Items& items) {
    return nb::bytes(items.data(), items.size() * sizeof(items[0]));
}

class PythonCodecs final : public Codecs {
  public:
    PythonCodecs(nb::callable unzstd, nb::callable crc32) : unzstd_(unzstd), crc32_(crc32) {}

    void unzstd(Bytes input, uint8_t* output, int64_t size) const override {
        nb::gil_scoped_acquire locked;
        const nb::object page = unzstd_(address_of(input), input.size(), size);
        require(!page.is_none() && nb::cast<int64_t>(page.attr("size")) == size);
        const auto* decoded = reinterpret_cast<const void*>(nb::cast<std::uintptr_t>(page.attr("address")));
        if (size > 0) std::memcpy(output, decoded, static_cast<size_t>(size));
    }

    uint32_t crc32(Bytes page) const override {
        nb::gil_scoped_acquire locked;
        return nb::cast<uint32_t>(crc32_(address_of(page), page.size()));
    }

  private:
    static std::uintptr_t address_of(Bytes bytes) { return reinterpret_cast<std::uintptr_t>(bytes.at); }

    nb::callable unzstd_, crc32_;
};

class PageScreener {
  public:
    // The file is `content`, or else the `size` bytes of an open `descriptor`. The caller keeps both alive.
    PageScreener(int descriptor, std::uintptr_t content, int64_t size, nb::callable unzstd, nb::callable crc32)
        : file_{descriptor, reinterpret_cast<const uint8_t*>(content), size}, codecs_(unzstd, crc32) {
        try {
            footer_ = read_footer(file_);
        } catch (const Declined&) {  // With no leaves, it takes on no column.
        }
    }

    // The positions of the columns that it takes on. `leaves` has the number of each column's first leaf.
    std::vector<size_t> aim(const Screener& screener, nb::list names, nb::handle schema_capsule,
                            const std::vector<size_t>& leaves) {
        const auto& schema = unwrap<ArrowSchema>(schema_capsule, "arrow_schema");
        if (static_cast<size_t>(schema.n_children) != names.size() || names.size() != leaves.size())
            throw nb::value_error("the names or the leaves do not go with the schema");
        std::vector<size_t> taken;
        targets_.assign(leaves.size(), {});
        for (size_t column = 0; column < leaves.size(); ++column) {
            const Screen* screen = screener.find(nb::object(names[column]));
            if (screen == nullptr || !has_plain_chunk(leaves[column])) continue;
            try {
                targets_[column] =
                    target_of(*schema.children[column], leaves[column], footer_.leaves[leaves[column]], *screen);
                taken.push_back(column);
            } catch (const Declined&) {
            }
        }
        return taken;
    }

    // Screens columns over row groups, given as (number, rows). Of those that are clear but for up to `room` rows,
    // returns the feature counts as int64 (position, feature index, present, values), and the excerpts.
    nb::tuple sift(const std::vector<std::pair<size_t, int64_t>>& groups, const std::vector<size_t>& columns,
                   int64_t room) const {
        std::vector<int64_t> feature_counts;
        std::vector<std::pair<size_t, Excerpt>> excerpts;
        {
            std::optional<nb::gil_scoped_release> unlocked;
            if (file_.size >= kBytesWorthTheGil) unlocked.emplace();
            thread_local Workspace workspace;
            for (const size_t column : columns) {
                const Target& target = targets_.at(column).value();
                try {
                    ColumnScreen screen = screened(target, groups, room, workspace);
                    feature_counts.insert(feature_counts.end(),
                                          {static_cast<int64_t>(column), target.screen.feature_index, screen.present(),
                                           screen.values()});
                    if (!screen.excerpt().rows.empty()) excerpts.emplace_back(column, std::move(screen.excerpt()));
                } catch (const Declined&) {
                }
            }
            workspace.release_above(kKeptBytes);
        }
        nb::list suspects;
        for (const auto& [column, excerpt] : excerpts)
            suspects.append(nb::make_tuple(column, bytes_of(excerpt.rows), bytes_of(excerpt.is_valid),
                                           bytes_of(excerpt.offsets), bytes_of(excerpt.values)));
        return nb::make_tuple(bytes_of(feature_counts), suspects);
    }

  private:
    bool has_plain_chunk(size_t leaf) const {
        const auto is_plain = [=](const Group& group) { return group.chunks[leaf].is_plain; };
        return leaf < footer_.leaves.size() && std::any_of(footer_.groups.begin(), footer_.groups.end(), is_plain);
    }

    ColumnScreen screened(const Target& target, const std::vector<std::pair<size_t, int64_t>>& groups, int64_t room,
                          Workspace& workspace) const {
        const Leaf& leaf = footer_.leaves[target.leaf];
        ColumnScreen screen(target, leaf, room);
        for (const auto& [number, rows] : groups) {
            require(number < footer_.groups.size() && footer_.groups[number].rows == rows);
            const Chunk& chunk = footer_.groups[number].chunks[target.leaf];
            screen.take_chunk(Pages(file_, leaf, chunk, codecs_, workspace), chunk, rows, workspace);
        }
        return screen;
    }

    File file_;
    PythonCodecs codecs_;
    Footer footer_;
    std::vector<std::optional<Target>> targets_;
};

}  // namespace
}  // namespace tfmeta::parquet

namespace tfmeta {

void bind_parquet(nb::module_& module) {
    using parquet::PageScreener;
    nb::class_<PageScreener>(module, "PageScreener")
        .def(nb::init<int, std::uintptr_t, int64_t, nb::callable, nb::callable>())
        .def("aim", &PageScreener::aim, nb::keep_alive<1, 2>())
        .def("sift", &PageScreener::sift);
}

}  // namespace tfmeta
