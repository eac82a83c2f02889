// Clears the plain columns of a batch in one pass. It never blames a row: the columns that it cannot clear,
// or in a large batch their few suspect rows, are for Python to examine.
#include "prefilter/screen.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>
#include <set>

#include "common/arrow_c.h"

namespace nb = nanobind;

namespace tfmeta {
namespace {

constexpr int64_t kCellsWorthTheGil = 4096;
constexpr int64_t kRowsWorthPicking = 4096;
constexpr int64_t kRowsForEachSuspect = 8;

// Slots `start` to `stop` of an array's buffers.
struct Span {
    const ArrowArray& array;
    int64_t start, stop;

    const void* validity() const { return validity_of(array); }
    bool is_valid(int64_t slot) const { return validity() == nullptr || bit_at(validity(), slot); }
    template <typename T>
    const T* buffer(int index) const {
        return static_cast<const T*>(array.buffers[index]);
    }

    int64_t nulls() const {
        if (validity() == nullptr) return 0;
        if (array.null_count > 0 && stop - start == array.length) return array.null_count;
        int64_t count = 0;
        for (int64_t slot = start; slot < stop; ++slot) count += !bit_at(validity(), slot);
        return count;
    }
};

// The slots that may be at fault. Past `room` of them, the whole column is.
struct Suspects {
    size_t room = 0;
    std::vector<int64_t> slots = {};

    bool note(int64_t slot) {
        if (slots.size() >= room) return false;
        slots.push_back(slot);
        return true;
    }

    // Makes rows of the slots: ascending, and each there once.
    void count_from(int64_t first) {
        for (int64_t& slot : slots) slot -= first;
        if (!std::is_sorted(slots.begin(), slots.end())) std::stable_sort(slots.begin(), slots.end());
        slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
    }
};

Span whole(const ArrowArray& array) { return {array, array.offset, array.offset + array.length}; }

// Notes a bad slot, unless it is null and so may hold anything.
auto noting(const Span& span, Suspects& suspects) {
    return [&](int64_t slot) { return !span.is_valid(slot) || suspects.note(slot); };
}

template <typename T>
bool numbers_fit(const Screen& screen, const Span& span, Suspects& suspects) {
    return each_outside<T>(screen, span.array.buffers[1], span.start, span.stop, noting(span, suspects));
}

// Calls `use` with a value of the integer type that an Arrow format stands for. False for any other format.
template <typename Use>
bool with_integer_type(std::string_view format, Use use) {
    if (format == "c") return use(int8_t{});
    if (format == "C") return use(uint8_t{});
    if (format == "s") return use(int16_t{});
    if (format == "S") return use(uint16_t{});
    if (format == "i" || format == "tdD") return use(int32_t{});
    if (format == "I") return use(uint32_t{});
    if (format == "l" || format.substr(0, 2) == "ts") return use(int64_t{});
    return format == "L" && use(uint64_t{});
}

// Calls `use` with a function from a slot to its bytes. False if the array is not of plain strings.
template <typename Use>
bool with_strings(std::string_view format, const ArrowArray& array, Use use) {
    const auto by_offsets = [&](auto* offsets) {
        const char* text = static_cast<const char*>(array.buffers[2]);
        return use([=](int64_t slot) {
            return std::string_view(text + offsets[slot], static_cast<size_t>(offsets[slot + 1] - offsets[slot]));
        });
    };
    if (format == "u" || format == "z") return by_offsets(static_cast<const int32_t*>(array.buffers[1]));
    return (format == "U" || format == "Z") && by_offsets(static_cast<const int64_t*>(array.buffers[1]));
}

bool strings_fit(const Screen& screen, std::string_view format, const Span& span, Suspects& suspects) {
    return with_strings(format, span.array, [&](auto string_at) {
        const auto fits = [&](int64_t slot, bool is_member) {
            return is_member || !span.is_valid(slot) || suspects.note(slot);
        };
        return !screen.words || screen.words->look_up(span.start, span.stop, string_at, fits);
    });
}

template <typename Code, typename WordAt>
bool codes_fit(const WordSet& known, const Span& words, WordAt word_at, const Span& codes, Suspects& suspects) {
    const void* values = codes.array.buffers[1];
    if (words.array.length > codes.stop - codes.start) {
        const auto is_stranger = [&, size = static_cast<uint64_t>(words.array.length)](Code code) {
            return static_cast<uint64_t>(code) >= size || !known.contains(word_at(words.start + code));
        };
        return each_bad<Code>(values, codes.start, codes.stop, is_stranger, noting(codes, suspects));
    }
    Strangers strangers(words.array.length);
    known.look_up(words.start, words.stop, word_at, [&](int64_t slot, bool is_member) {
        if (!is_member) strangers.add(slot - words.start);
        return true;
    });
    return !strangers.any() || strangers.each_among<Code>(values, codes.start, codes.stop, noting(codes, suspects));
}

bool dictionary_fits(const Screen& screen, const ArrowSchema& type, const Span& span, Suspects& suspects) {
    const Span words = whole(*span.array.dictionary);
    if (type.dictionary->dictionary != nullptr) return false;
    return with_strings(type.dictionary->format, words.array, [&](auto word_at) {
        if (words.nulls()) return false;
        if (!screen.words) return true;
        return with_integer_type(type.format, [&](auto code) {
            return codes_fit<decltype(code)>(*screen.words, words, word_at, span, suspects);
        });
    });
}

bool values_fit(const Screen& screen, const ArrowSchema& type, const Span& span, Suspects& suspects) {
    const std::string_view format = type.format;
    if (type.dictionary != nullptr)
        return screen.kind == Screen::kBytes && dictionary_fits(screen, type, span, suspects);
    if (screen.kind == Screen::kBytes) return strings_fit(screen, format, span, suspects);
    if (screen.kind == Screen::kFloat)
        return format == "f" ? numbers_fit<float>(screen, span, suspects)
                             : format == "g" && numbers_fit<double>(screen, span, suspects);
    if (format == "b") return screen.allows_booleans();
    return with_integer_type(format, [&](auto value) { return numbers_fit<decltype(value)>(screen, span, suspects); });
}

bool clear(const Screen& screen, const ArrowSchema& type, const Span& span, const Span* structs, Suspects& suspects,
           int64_t* feature_counts);

bool fields_fit(const Screen& screen, const ArrowSchema& type, const Span& structs, Suspects& suspects,
                int64_t* feature_counts) {
    if (std::string_view(type.format) != "+s" || !screen.takes_fields_of(type)) return false;
    for (int64_t place = 0; place < type.n_children; ++place) {
        const ArrowSchema& field = *type.children[place];
        const ArrowArray& array = *structs.array.children[place];
        const Span span{array, array.offset + structs.start, array.offset + structs.stop};
        const size_t known = suspects.slots.size();
        if (structs.stop > array.length ||
            !clear(*screen.field(name_of(field)), field, span, &structs, suspects, feature_counts))
            return false;
        for (size_t next = known; next < suspects.slots.size(); ++next) suspects.slots[next] -= array.offset;
    }
    return true;
}

bool items_fit(const Screen& screen, const ArrowSchema& type, const Span& span, Suspects& suspects,
               int64_t* feature_counts) {
    return screen.kind == Screen::kStruct ? fields_fit(screen, type, span, suspects, feature_counts)
                                          : values_fit(screen, type, span, suspects);
}

// Notes the null slots, but for those whose struct is null itself.
bool note_nulls(const Span& span, const Span* structs, Suspects& suspects) {
    for (int64_t slot = span.start; span.validity() && slot < span.stop; ++slot) {
        if (span.is_valid(slot) || (structs && !structs->is_valid(slot - span.array.offset))) continue;
        if (!suspects.note(slot)) return false;
    }
    return true;
}

// How many values the lists hold, if all but the suspect ones fit.
template <typename OffsetAt>
std::optional<int64_t> lists_fit(const Screen& screen, const ArrowSchema& type, const Span& lists, OffsetAt offset_at,
                                 Suspects& suspects, int64_t* feature_counts) {
    for (int64_t slot = lists.start; slot < lists.stop; ++slot) {
        const int64_t length = offset_at(slot + 1) - offset_at(slot);
        if (lists.is_valid(slot) ? !screen.allows_length(length) && !suspects.note(slot) : length != 0) return {};
    }
    const ArrowArray& items = *lists.array.children[0];
    const int64_t first = offset_at(lists.start), last = offset_at(lists.stop);
    if (first < 0 || last < first || last > items.length) return {};
    const Span values{items, items.offset + first, items.offset + last};
    const size_t known = suspects.slots.size();
    if (!items_fit(screen, *type.children[0], values, suspects, feature_counts)) return {};
    // A null item does not count toward a list's length.
    if (screen.shortest > 0 && !note_nulls(values, nullptr, suspects)) return {};
    for (size_t next = known; next < suspects.slots.size(); ++next) {
        const int64_t item = suspects.slots[next] - items.offset;
        int64_t holder = lists.start;  // The last list that starts at or before the item.
        for (int64_t beyond = lists.stop; beyond - holder > 1;) {
            const int64_t middle = holder + (beyond - holder) / 2;
            (offset_at(middle) <= item ? holder : beyond) = middle;
        }
        suspects.slots[next] = holder;
    }
    return last - first - values.nulls();
}

// Whether a field has a value where its struct is null, which the field's own counts would take in.
bool hides_values(const Span& structs, const Span& field) {
    for (int64_t slot = structs.start; structs.validity() && slot < structs.stop; ++slot)
        if (!structs.is_valid(slot) && field.is_valid(slot + field.array.offset)) return true;
    return false;
}

// Writes the counts of a feature, and of its fields, if it is clear but for the suspects. It may be a field of `structs`.
bool clear(const Screen& screen, const ArrowSchema& type, const Span& span, const Span* structs, Suspects& suspects,
           int64_t* feature_counts) {
    if (screen.kind == Screen::kAnything) return true;
    const std::string_view format = type.format;
    if (span.array.length == 0 || (structs && hides_values(*structs, span))) return false;
    if (!screen.allows_nulls && !note_nulls(span, structs, suspects)) return false;
    const auto as_lists = [&](auto offset_at) {
        return lists_fit(screen, type, span, offset_at, suspects, feature_counts);
    };
    const int64_t present = span.stop - span.start - span.nulls();
    if (present == 0 && screen.needs_a_value) return false;
    std::optional<int64_t> values;
    if (format == "+l") {
        values = as_lists([at = span.buffer<int32_t>(1)](int64_t slot) { return int64_t{at[slot]}; });
    } else if (format == "+L") {
        values = as_lists([at = span.buffer<int64_t>(1)](int64_t slot) { return at[slot]; });
    } else if (format.substr(0, 3) == "+w:") {
        values = as_lists([size = std::atoll(type.format + 3)](int64_t slot) { return slot * size; });
    } else if (screen.allows_length(1) && items_fit(screen, type, span, suspects, feature_counts)) {
        values = present;
    }
    if (!values) return false;
    int64_t* counts = feature_counts + 3 * screen.feature_index;
    counts[0] = 1;
    counts[1] = present;
    counts[2] = *values;
    return true;
}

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
    nb::class_<Screener>(module, "Screener")
        .def(nb::init<>())
        .def("add", &Screener::add)
        .def("sift", &sift);
}

}  // namespace tfmeta
