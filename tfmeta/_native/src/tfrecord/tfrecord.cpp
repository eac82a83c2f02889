// The TFRecord kernels as Python sees them. Their fallbacks and their contracts are in tfrecord.py and crc.py.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <unordered_set>

#include "tfrecord/columns.h"
#include "tfrecord/crc.h"

namespace nb = nanobind;

namespace tfmeta::tfrecord {
namespace {

template <typename Item>
using Input = nb::ndarray<const Item, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

constexpr size_t frame_size = header_size + 4;

template <typename Item>
nb::object to_numpy(Buffer<Item>& buffer) {
    const size_t size = buffer.size();
    Item* items = buffer.release();
    nb::capsule owner(items, [](void* memory) noexcept { std::free(memory); });
    return nb::cast(nb::ndarray<nb::numpy, Item, nb::ndim<1>>(items, {size}, owner));
}

// For Arrow. A small buffer is quicker to copy than to hand over, which counts where there are thousands.
template <typename Item>
nb::object to_buffer(Buffer<Item>& buffer) {
    const size_t size = buffer.size() * sizeof(Item);
    return size == 0 || size > 4096 ? to_numpy(buffer) : nb::bytes(&buffer[0], size);
}

nb::str to_str(std::string_view text) { return nb::str(text.empty() ? "" : text.data(), text.size()); }

Span span_of(const Input<uint8_t>& data, int64_t start, int64_t end) {
    if (start < 0 || end < start || static_cast<uint64_t>(end) > data.size()) {
        throw std::out_of_range("a span lies outside the data");
    }
    return {data.data() + start, data.data() + end};
}

Span payload_of(const Input<uint8_t>& data, const Input<int64_t>& offsets, size_t record) {
    const Span frame = span_of(data, offsets(record), offsets(record + 1));
    if (frame.size() < frame_size || frame.size() > INT32_MAX) throw std::out_of_range("a record has no valid size");
    return {frame.at + header_size, frame.end - 4};
}

nb::object masked_crcs(Input<uint8_t> data, Input<int64_t> starts, Input<int64_t> ends, bool portable) {
    if (starts.size() != ends.size()) throw std::invalid_argument("starts and ends differ in length");
    Buffer<uint32_t> crcs;
    {
        nb::gil_scoped_release released;
        for (size_t index = 0; index < starts.size(); ++index) {
            const Span span = span_of(data, starts(index), ends(index));
            crcs.push((portable ? portable_masked_crc : masked_crc)(span.at, span.size()));
        }
    }
    return to_numpy(crcs);
}

nb::object record_offsets(Input<uint8_t> data) {
    Buffer<int64_t> offsets;
    {
        nb::gil_scoped_release released;
        size_t position = 0;
        offsets.push(0);
        while (data.size() - position >= frame_size) {
            const uint8_t* header = data.data() + position;
            const auto length = load_little_endian<uint64_t>(header);
            if (length > data.size() - position - frame_size) break;
            if (masked_crc(header, 8) != load_little_endian<uint32_t>(header + 8)) break;
            position += frame_size + static_cast<size_t>(length);
#ifdef __GNUC__
            // Each header waits for the one before, so what lies ahead is fetched meanwhile.
            for (size_t ahead = 4096; ahead < 4096 + std::min<size_t>(length, 512); ahead += 64)
                __builtin_prefetch(data.data() + std::min(position + ahead, data.size()));
#endif
            offsets.push(static_cast<int64_t>(position));
        }
    }
    return to_numpy(offsets);
}

size_t count_intact(Input<uint8_t> data, Input<int64_t> offsets) {
    nb::gil_scoped_release released;
    size_t record = 0;
    for (; record + 1 < offsets.size(); ++record) {
        const Span payload = payload_of(data, offsets, record);
        if (masked_crc(payload.at, payload.size()) != load_little_endian<uint32_t>(payload.end)) break;
    }
    return record;
}

std::string_view kept_in(std::deque<std::string>& names, nb::handle name) {
    Py_ssize_t size;
    const char* text = PyUnicode_AsUTF8AndSize(name.ptr(), &size);
    if (text == nullptr) throw nb::python_error();
    return names.emplace_back(text, static_cast<size_t>(size));
}

// The plan points into `names`.
Plan make_plan(const nb::dict& kinds, bool keep_others, nb::handle named, bool scatters_named,
               std::deque<std::string>& names) {
    Plan plan;
    plan.keep_others = keep_others;
    plan.scatters_named = scatters_named;
    for (const nb::handle name : named) plan.named.insert(kept_in(names, name));
    for (auto [key, value] : kinds) {
        const auto kind = nb::cast<unsigned>(value);
        if (kind > 3) throw std::invalid_argument("a kind is a number from 0 to 3");
        plan.kinds[nb::cast<bool>(key[0])][kept_in(names, key[1])] = static_cast<Kind>(kind);
    }
    return plan;
}

nb::tuple export_level(Level& level) {
    const nb::object validity = level.null_count ? to_buffer(level.validity) : nb::none();
    const nb::object offsets = level.offsets.size() ? to_buffer(level.offsets) : nb::none();
    return nb::make_tuple(level.length, level.null_count, validity, offsets);
}

nb::tuple export_lists(Lists& lists, Kind kind) {
    const nb::object string_offsets = kind == Kind::bytes ? to_buffer(lists.string_offsets) : nb::none();
    return nb::make_tuple(static_cast<int>(kind), export_level(lists.level), lists.count, string_offsets,
                          to_buffer(lists.data));
}

nb::tuple export_column(Column& column) {
    nb::list misfits;
    for (Kind kind : {Kind::bytes, Kind::floats, Kind::integers}) {
        if (auto& found = column.misfits[static_cast<size_t>(kind)]) {
            misfits.append(nb::make_tuple(to_numpy(found->rows), export_lists(found->lists, kind)));
        }
    }
    const nb::object steps = column.sequence ? nb::object(export_level(column.steps)) : nb::none();
    const nb::object rows = column.scattered ? to_buffer(column.rows) : nb::none();
    return nb::make_tuple(to_str(column.name), steps, export_lists(column.lists, column.kind), misfits, rows);
}

constexpr size_t sample_rows = 128;

// How many times as much as their first rows the records hold, at a generous guess, if at most `most_rows` are read.
size_t whole_over_sample(const Input<int64_t>& offsets, size_t most_rows) {
    const auto bytes_until = [&](size_t row) { return static_cast<size_t>(offsets(row) - offsets(0)); };
    const size_t rows = std::min(most_rows, offsets.size() - 1);
    const size_t factor = std::min(rows / sample_rows, bytes_until(rows) / bytes_until(sample_rows));
    return 1 + factor + factor / 16;
}

nb::tuple decode_examples(Input<uint8_t> data, Input<int64_t> offsets, nb::dict kinds, bool keep_others,
                          size_t max_columns, size_t max_cells, nb::handle named, bool scatters_named) {
    std::deque<std::string> names;
    const Plan plan = make_plan(kinds, keep_others, named, scatters_named, names);
    Table table(plan, max_columns);
    {
        nb::gil_scoped_release released;
        for (size_t record = 0; record + 1 < offsets.size(); ++record) {
            table.add(payload_of(data, offsets, record));
            if (table.overflows() || (record + 1) * table.whole_columns >= max_cells) break;
            if (record + 1 == sample_rows)
                table.expect(whole_over_sample(offsets, max_cells / (table.whole_columns + 1)));
        }
        table.finish();
    }
    if (table.overflows()) return nb::make_tuple(table.rows, nb::none(), nb::none());
    nb::list columns;
    for (Column& column : table.columns) columns.append(export_column(column));
    return nb::make_tuple(table.rows, columns, to_numpy(table.malformed));
}

nb::dict first_rows(Input<uint8_t> data, Input<int64_t> offsets, size_t max_keys) {
    std::vector<std::pair<Entry, size_t>> found;
    {
        nb::gil_scoped_release released;
        Parser parser;
        std::unordered_set<std::string_view> seen[2];
        for (size_t record = 0; record + 1 < offsets.size() && found.size() < max_keys; ++record) {
            if (!parser.parse(payload_of(data, offsets, record))) continue;
            for (const Entry& entry : parser.entries) {
                if (found.size() == max_keys) break;
                if (seen[entry.sequence].insert(entry.key).second) found.emplace_back(entry, record);
            }
        }
    }
    nb::dict rows;
    for (const auto& [entry, row] : found) rows[nb::make_tuple(entry.sequence, to_str(entry.key))] = row;
    return rows;
}

}  // namespace
}  // namespace tfmeta::tfrecord

namespace tfmeta {

void bind_tfrecord(nb::module_& module) {
    module.def("masked_crcs", &tfrecord::masked_crcs);
    module.def("record_offsets", &tfrecord::record_offsets);
    module.def("count_intact", &tfrecord::count_intact);
    module.def("first_rows", &tfrecord::first_rows);
    module.def("decode_examples", &tfrecord::decode_examples);
}

}  // namespace tfmeta
