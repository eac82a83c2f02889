// The encoder of Parquet's pages, as Python sees it.
#include <nanobind/nanobind.h>

#include <algorithm>
#include <functional>

#include "common/strings.h"
#include "parquet/checksum.h"
#include "writing/chunk.h"

namespace nb = nanobind;

namespace tfmeta::writing {
namespace {

// Some rows of a batch, whose columns are encoded one after another.
class RowEncoder {
  public:
    explicit RowEncoder(const strings::Vector<const int64_t>& rows) : rows_(rows.data(), rows.data() + rows.size()) {
        const bool ascend = std::is_sorted(rows_.begin(), rows_.end());
        strings::require(!rows_.empty() && rows_[0] >= 0 && ascend, "the rows must ascend");
    }

    // The null count, the least and the greatest value. None for a column that is left to Arrow.
    nb::object encode(nb::handle schema_capsule, nb::handle array_capsule, int type, bool is_nullable,
                      int max_definition, nb::handle take_page) {
        const auto& schema = unwrap<ArrowSchema>(schema_capsule, "arrow_schema");
        const auto& array = unwrap<ArrowArray>(array_capsule, "arrow_array");
        strings::require(rows_.back() < array.length, "a row is out of bounds");
        const TakePage take = [&](bool is_dictionary, int64_t count, const uint8_t* content, int64_t size) {
            nb::gil_scoped_acquire locked;
            take_page(is_dictionary, count, reinterpret_cast<uintptr_t>(content), size);
        };
        std::optional<Statistics> statistics;
        {
            nb::gil_scoped_release released;
            const Rows rows{rows_.data(), static_cast<int64_t>(rows_.size())};
            statistics = chunks_.encode(schema, array, {type, is_nullable, max_definition}, rows, take);
        }
        if (!statistics) return nb::none();
        if (!statistics->extremes) return nb::make_tuple(statistics->nulls, nb::none(), nb::none());
        const auto& [least, most] = *statistics->extremes;
        return nb::make_tuple(statistics->nulls, nb::bytes(least.data(), least.size()),
                              nb::bytes(most.data(), most.size()));
    }

  private:
    std::vector<int64_t> rows_;
    ChunkEncoder chunks_;
};

// None where only zlib can tell.
nb::object page_checksum(uintptr_t address, size_t size) {
    const auto* const start = reinterpret_cast<const uint8_t*>(address);
    const std::optional<uint32_t> checksum = parquet::quick_crc32({start, start + size});
    return checksum ? nb::object(nb::int_(*checksum)) : nb::none();
}

}  // namespace
}  // namespace tfmeta::writing

namespace tfmeta {

void bind_writing(nb::module_& module) {
    nb::class_<writing::RowEncoder>(module, "RowEncoder")
        .def(nb::init<const strings::Vector<const int64_t>&>())
        .def("encode", &writing::RowEncoder::encode);
    module.def("page_checksum", &writing::page_checksum);
}

}  // namespace tfmeta
