// Arrays laid side by side as records, one for each row, so that gathering a row misses the cache once.
#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <type_traits>
#include <vector>

#include "common/strings.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tfmeta {
namespace {

using strings::require;
using strings::Vector;

template <typename Byte>
using Rows = nb::ndarray<Byte, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

// Each field is copied for this many rows in turn, whose records stay in the cache meanwhile.
constexpr size_t stretch = 64;
constexpr size_t cache_line = 64, most_prefetched = 4 * cache_line;

// Calls `work` with the width, as a constant where that makes each copy one instruction.
template <typename Work>
void with_width(size_t width, Work work) {
    switch (width) {
        case 1:
            return work(std::integral_constant<size_t, 1>{});
        case 4:
            return work(std::integral_constant<size_t, 4>{});
        case 8:
            return work(std::integral_constant<size_t, 8>{});
        default:
            return work(width);
    }
}

template <typename Byte>
void check_fields(const std::vector<Rows<Byte>>& fields, size_t rows, size_t record_width) {
    size_t width = 0;
    for (const auto& field : fields) {
        require(field.shape(0) == rows, "a field has another number of rows");
        width += field.shape(1);
    }
    require(width == record_width, "the fields do not fill a record");
}

void prefetch([[maybe_unused]] const uint8_t* record, [[maybe_unused]] size_t width) {
#if defined(__GNUC__)
    const size_t wanted = std::min(width, most_prefetched);
    for (size_t offset = 0; offset < wanted; offset += cache_line) __builtin_prefetch(record + offset);
    __builtin_prefetch(record + wanted - 1);
#endif
}

void pack_records(Rows<uint8_t> records, const std::vector<Rows<const uint8_t>>& fields) {
    const size_t rows = records.shape(0), record_width = records.shape(1);
    check_fields(fields, rows, record_width);
    nb::gil_scoped_release released;
    for (size_t start = 0; start < rows; start += stretch) {
        const size_t stop = std::min(start + stretch, rows);
        uint8_t* out = records.data();
        for (const auto& field : fields) {
            const uint8_t* in = field.data();
            with_width(field.shape(1), [=](auto width) {
                for (size_t row = start; row < stop; ++row)
                    std::memcpy(out + row * record_width, in + row * width, width);
            });
            out += field.shape(1);
        }
    }
}

void gather_records(Rows<const uint8_t> records, Vector<const int64_t> places,
                    const std::vector<Rows<uint8_t>>& fields) {
    const size_t rows = places.size(), record_width = records.shape(1);
    const int64_t* place = places.data();
    check_fields(fields, rows, record_width);
    const auto is_inside = [count = records.shape(0)](int64_t row) { return static_cast<uint64_t>(row) < count; };
    require(std::all_of(place, place + rows, is_inside), "a place is out of bounds");
    nb::gil_scoped_release released;
    for (size_t start = 0; start < rows; start += stretch) {
        const size_t stop = std::min(start + stretch, rows);
        for (size_t row = stop; row < std::min(stop + stretch, rows); ++row)
            prefetch(records.data() + place[row] * record_width, record_width);
        const uint8_t* in = records.data();
        for (const auto& field : fields) {
            uint8_t* out = field.data();
            with_width(field.shape(1), [=](auto width) {
                for (size_t row = start; row < stop; ++row)
                    std::memcpy(out + row * width, in + place[row] * record_width, width);
            });
            in += field.shape(1);
        }
    }
}

}  // namespace

void bind_loading(nb::module_& module) {
    module.def("pack_records", &pack_records, "records"_a.noconvert(), "fields"_a);
    module.def("gather_records", &gather_records, "records"_a, "places"_a, "fields"_a.noconvert());
}

}  // namespace tfmeta
