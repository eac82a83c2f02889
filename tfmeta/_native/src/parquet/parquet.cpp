// Clears the columns of a Parquet file in its pages. Like the screen of batches it never blames a row, and it never
// reports damage: a column that is in any way unusual is left for Arrow to read.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "common/arrow_c.h"
#include "parquet/column.h"
#include "parquet/python_codecs.h"
#include "parquet/small_pages.h"

namespace nb = nanobind;

namespace tfmeta::parquet {
namespace {

constexpr int64_t kBytesWorthTheGil = 1 << 15;

template <typename Items>
nb::bytes bytes_of(const Items& items) {
    return nb::bytes(items.data(), items.size() * sizeof(items[0]));
}

nb::list as_python(const std::vector<Excerpt>& excerpts) {
    nb::list leaves;
    for (const Excerpt& excerpt : excerpts)
        leaves.append(nb::make_tuple(bytes_of(excerpt.repetitions), bytes_of(excerpt.definitions),
                                     bytes_of(excerpt.is_valid), bytes_of(excerpt.offsets), bytes_of(excerpt.values)));
    return leaves;
}

class PageScreener {
  public:
    // The file is `content`, or else the `size` bytes of an open `descriptor`. The caller keeps both alive.
    PageScreener(int descriptor, std::uintptr_t content, int64_t size, nb::callable unzstd, nb::callable crc32)
        : file_{descriptor, reinterpret_cast<const uint8_t*>(content), size}, codecs_(unzstd, crc32) {
        std::optional<nb::gil_scoped_release> unlocked;
        if (size >= kBytesWorthTheGil) unlocked.emplace();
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
                targets_[column] = target_of(*schema.children[column], leaves[column], footer_.leaves, *screen);
                taken.push_back(column);
            } catch (const Declined&) {
            }
        }
        return taken;
    }

    // Screens columns over row groups, given as (number, rows). Of those that are clear but for up to `room` rows,
    // returns the feature counts as int64 (position, feature index, present, values), and the features with suspects.
    nb::tuple sift(const std::vector<std::pair<size_t, int64_t>>& groups, const std::vector<size_t>& columns,
                   int64_t room) const {
        std::vector<int64_t> feature_counts;
        std::vector<std::pair<size_t, ScreenedFeature>> with_suspects;
        {
            std::optional<nb::gil_scoped_release> unlocked;
            if (file_.size >= kBytesWorthTheGil) unlocked.emplace();
            thread_local Workspace workspace;
            for (const size_t column : columns) {
                const Target& target = targets_.at(column).value();
                try {
                    for (ScreenedFeature& feature : screened(target, groups, room, workspace)) {
                        const auto [present, values, _] = feature.counts;
                        feature_counts.insert(feature_counts.end(),
                                              {static_cast<int64_t>(column), feature.feature_index, present, values});
                        if (!feature.excerpts.empty()) with_suspects.emplace_back(column, std::move(feature));
                    }
                } catch (const Declined&) {
                }
            }
            workspace.trim();
        }
        nb::list suspects;
        for (const auto& [column, feature] : with_suspects)
            suspects.append(nb::make_tuple(column, feature.fields, bytes_of(feature.excerpts.front().rows),
                                           as_python(feature.excerpts)));
        return nb::make_tuple(bytes_of(feature_counts), suspects);
    }

  private:
    bool has_plain_chunk(size_t leaf) const {
        const auto is_plain = [=](const Group& group) { return group.chunks[leaf].is_plain; };
        return leaf < footer_.leaves.size() && std::any_of(footer_.groups.begin(), footer_.groups.end(), is_plain);
    }

    std::vector<ScreenedFeature> screened(const Target& target, const std::vector<std::pair<size_t, int64_t>>& groups,
                                          int64_t room, Workspace& workspace) const {
        BatchedCodecs codecs(codecs_);
        for (const auto& [number, rows] : groups) {
            require(number < footer_.groups.size() && footer_.groups[number].rows == rows);
            for (const LeafTarget& own : target.leaves)
                codecs.gather(file_, own.leaf, footer_.groups[number].chunks.at(own.number), workspace);
        }
        codecs.decompress();
        ColumnScreen screen(target, room);
        for (const auto& group : groups) screen.take_group(file_, footer_.groups[group.first], codecs, workspace);
        return screen.features();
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
