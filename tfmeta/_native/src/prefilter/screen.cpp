// Clears the plain columns of a batch in one pass. It never blames a row: the columns that it cannot clear,
// or in a large batch their few suspect rows, are for Python to examine.
#include "prefilter/screen.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <set>

#include "prefilter/arrays.h"

namespace nb = nanobind;

namespace tfmeta {
namespace {

constexpr int64_t kCellsWorthTheGil = 4096;
constexpr int64_t kRowsWorthPicking = 4096;
constexpr int64_t kRowsForEachSuspect = 8;

// For each column that is not clear: its suspect rows as int64, ascending, or None for all rows.
nb::dict sift(const Screener& screener, nb::list names, nb::handle type_capsule, nb::handle array_capsule,
              nb::ndarray<int64_t, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu> feature_counts, int64_t more_room) {
    const auto& type = unwrap<ArrowSchema>(type_capsule, "arrow_schema");
    const auto& batch = unwrap<ArrowArray>(array_capsule, "arrow_array");
    const size_t columns = names.size();
    if (batch.n_children != static_cast<int64_t>(columns) ||
        static_cast<int64_t>(feature_counts.shape(0)) < screener.feature_count())
        throw nb::value_error("the names or the feature_counts do not go with the batch");
    std::vector<const Screen*> passing(columns);
    for (size_t column = 0; column < columns; ++column) passing[column] = screener.find(nb::object(names[column]));
    const int64_t room = more_room + (batch.length >= kRowsWorthPicking ? batch.length / kRowsForEachSuspect : 0);
    std::vector<Suspects> suspects(columns, Suspects{static_cast<size_t>(room)});
    {
        std::optional<nb::gil_scoped_release> unlocked;
        if (batch.length * batch.n_children >= kCellsWorthTheGil) unlocked.emplace();
        for (size_t column = 0; column < columns; ++column) {
            const ArrowArray& array = *batch.children[column];
            if (passing[column] && !clear(*passing[column], *type.children[column], whole(array), nullptr,
                                          suspects[column], feature_counts.data()))
                passing[column] = nullptr;
            if (passing[column]) suspects[column].count_from(array.offset);
        }
    }
    nb::dict unclear;
    for (size_t column = 0; column < columns; ++column) {
        const nb::object name = names[column];
        const std::vector<int64_t>& rows = suspects[column].slots;
        if (!passing[column]) {
            unclear[name] = nb::none();
        } else if (!rows.empty()) {
            unclear[name] = nb::bytes(rows.data(), rows.size() * sizeof(int64_t));
        }
    }
    return unclear;
}

WordSet words_of_array(nb::handle type_capsule, nb::handle array_capsule) {
    const auto& type = unwrap<ArrowSchema>(type_capsule, "arrow_schema");
    const Span span = whole(unwrap<ArrowArray>(array_capsule, "arrow_array"));
    std::vector<std::string_view> words;
    const auto gather = [&](auto string_at) {
        words.reserve(static_cast<size_t>(span.array.length));
        for (int64_t slot = span.start; slot < span.stop; ++slot) words.push_back(string_at(slot));
        return true;
    };
    if (span.nulls() || !with_strings(type.format, span.array, gather))
        throw nb::value_error("expected plain strings without nulls");
    nb::gil_scoped_release unlocked;
    return WordSet(words);
}

WordSet words_of_form(nb::bytes moves, nb::bytes accepting, size_t shortest, size_t longest) {
    return WordSet(Form({moves.c_str(), moves.size()}, {accepting.c_str(), accepting.size()}, shortest, longest));
}

void mark_members(const WordSet& words, nb::handle type_capsule, nb::handle array_capsule,
                  nb::ndarray<bool, nb::ndim<1>, nb::c_contig, nb::device::cpu> members) {
    const auto& type = unwrap<ArrowSchema>(type_capsule, "arrow_schema");
    const Span span = whole(unwrap<ArrowArray>(array_capsule, "arrow_array"));
    bool* marks = members.data();
    const auto mark = [&](auto string_at) {
        nb::gil_scoped_release unlocked;
        return words.look_up(span.start, span.stop, string_at, [&](int64_t slot, bool is_member) {
            marks[slot - span.start] = is_member;
            return true;
        });
    };
    if (static_cast<int64_t>(members.size()) != span.array.length || !with_strings(type.format, span.array, mark))
        throw nb::value_error("expected plain strings, and one mark for each");
}

}  // namespace

bool Screen::takes_fields_of(const ArrowSchema& type) const {
    std::set<std::string_view> names;
    for (int64_t place = 0; place < type.n_children; ++place) {
        const std::string_view name = name_of(*type.children[place]);
        if (field(name) == nullptr || !names.insert(name).second) return false;
    }
    const auto is_met = [&](const auto& named) {
        return (named.second->allows_nulls && !named.second->needs_a_value) || names.count(named.first);
    };
    return kind == kStruct && std::all_of(fields.begin(), fields.end(), is_met);
}

Screen& Screener::compiled(int64_t feature_index, nb::handle spec) {
    const auto bound = [&](const char* field) -> std::optional<int64_t> {
        const nb::object value = spec.attr(field);
        if (value.is_none()) return {};
        return nb::cast<int64_t>(value);
    };
    if (feature_index < 0) throw nb::index_error("a feature's index cannot be negative");
    const nb::object words = spec.attr("compiled_words")();
    kept_alive_.append(words);
    screens_.push_back({feature_index, nb::cast<int>(spec.attr("kind")), nb::cast<bool>(spec.attr("allows_nulls")),
                        bound("shortest").value_or(0), bound("longest").value_or(INT64_MAX), bound("least"),
                        bound("most"), nb::cast<double>(spec.attr("low")), nb::cast<double>(spec.attr("high")),
                        nb::cast<bool>(spec.attr("allows_nan")),
                        words.is_none() ? nullptr : &nb::cast<const WordSet&>(words)});
    Screen& screen = screens_.back();
    screen.needs_a_value = nb::cast<bool>(spec.attr("needs_a_value"));
    screen.allows_null_items = nb::cast<bool>(spec.attr("allows_null_items"));
    if (screen.kind != Screen::kAnything) feature_count_ = std::max(feature_count_, feature_index + 1);
    if (screen.kind != Screen::kStruct) return screen;
    for (const auto [name, field] : nb::cast<nb::dict>(spec.attr("fields")))
        screen.fields.emplace(nb::cast<std::string_view>(name), &compiled(nb::cast<int64_t>(field[0]), field[1]));
    return screen;
}

void Screener::add(nb::str name, int64_t feature_index, nb::handle spec) {
    const size_t place = screens_.size();
    compiled(feature_index, spec);
    places_[name] = place;
}

const Screen* Screener::find(nb::handle name) const {
    PyObject* place = PyDict_GetItem(places_.ptr(), name.ptr());
    return place == nullptr ? nullptr : &screens_[nb::cast<size_t>(nb::handle(place))];
}

void bind_screen(nb::module_& module) {
    nb::class_<WordSet>(module, "WordSet")
        .def(nb::init<const std::vector<std::string_view>&>())
        .def_static("of_array", &words_of_array)
        .def_static("of_form", &words_of_form)
        .def("mark_members", &mark_members);
    nb::class_<Screener>(module, "Screener").def(nb::init<>()).def("add", &Screener::add).def("sift", &sift);
}

}  // namespace tfmeta
