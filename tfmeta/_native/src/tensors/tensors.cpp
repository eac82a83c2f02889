// Converts all the plain tensors of a record batch in one call.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <unordered_map>

#include "tensors/values.h"

namespace nb = nanobind;

namespace tfmeta::tensors {
namespace {

// Below this many rows, getting the GIL back from a busy thread would take far longer than the work.
constexpr int64_t rows_worth_a_release = 1024;

template <typename Item>
nb::object copied(const int64_t* integers, size_t count) {
    auto items = allocate<Item>(count);
    std::transform(integers, integers + count, items.get(), [](int64_t integer) { return static_cast<Item>(integer); });
    return owned_array(std::move(items), {count}, {'i', sizeof(Item)});
}

nb::object splits_array(const Plan& plan, const Level& level, nb::handle owner) {
    const auto count = static_cast<size_t>(level.lists.count + 1);
    if (plan.narrow_splits) return copied<int32_t>(level.splits(), count);
    return level.borrowed ? borrowed_array(level.borrowed, {count}, {'i', 8}, owner)
                          : copied<int64_t>(level.splits(), count);
}

// A dense tensor's array, or the tuple of a sparse or ragged tensor's parts. None if the values are unsound.
nb::object parts_of(const Plan& plan, Layout& layout, nb::handle owner) {
    const std::vector<Level>& levels = layout.feature.levels;
    Shape shape{static_cast<size_t>(plan.kind == Kind::dense ? levels[0].lists.count : levels.back().items())};
    if (plan.kind == Kind::dense) shape.insert(shape.end(), plan.shape.begin(), plan.shape.end());
    const nb::object values = values_array(plan, layout, shape, owner);
    if (!values.is_valid()) return nb::none();
    if (plan.kind == Kind::dense) return values;
    if (plan.kind == Kind::ragged) {
        nb::list splits;
        for (const Level& level : levels) splits.append(splits_array(plan, level, owner));
        return nb::make_tuple(values, nb::steal(PyList_AsTuple(splits.ptr())));
    }
    const size_t rank = layout.dense_shape.size();
    const nb::object indices = owned_array(std::move(layout.indices), {shape[0], rank}, {'i', 8});
    return nb::make_tuple(indices, values, copied<int64_t>(layout.dense_shape.data(), rank));
}

Kind kind_named(const std::string& name) {
    return name == "dense"    ? Kind::dense
           : name == "varlen" ? Kind::varlen
           : name == "sparse" ? Kind::sparse
                              : Kind::ragged;
}

char initial(nb::handle text) { return nb::cast<std::string>(text)[0]; }

// Reads a PlainTensor of tensors.py.
Plan plan_of(nb::handle tensor) {
    const nb::object dtype = tensor.attr("dtype"), fill = tensor.attr("fill");
    Plan plan{kind_named(nb::cast<std::string>(tensor.attr("kind"))),
              {initial(dtype.attr("kind")), nb::cast<int>(dtype.attr("itemsize")), initial(tensor.attr("unit"))},
              nb::cast<std::vector<size_t>>(tensor.attr("columns")),
              nb::cast<std::vector<std::string>>(tensor.attr("fields")),
              nb::cast<std::vector<int64_t>>(tensor.attr("shape")),
              nb::cast<int64_t>(tensor.attr("depth")),
              std::nullopt,
              nb::cast<bool>(tensor.attr("already_sorted")),
              nb::cast<bool>(tensor.attr("narrow_splits"))};
    if (!fill.is_none()) {
        const auto bytes = nb::cast<nb::bytes>(fill);
        plan.fill.emplace(bytes.c_str(), bytes.size());
    }
    return plan;
}

class PlainConverter {
  public:
    PlainConverter(const nb::list& tensors, const std::vector<std::string>& columns) {
        for (const std::string& name : columns) places_.emplace(name, places_.size());
        for (const nb::handle tensor : tensors) plans_.push_back(plan_of(tensor));
    }

    nb::list convert(nb::handle schema_capsule, nb::handle array_capsule) const {
        auto layouts = lay_out_all(schema_capsule, array_capsule);
        nb::list tensors;
        for (size_t index = 0; index < plans_.size(); ++index) {
            tensors.append(layouts[index] ? parts_of(plans_[index], *layouts[index], array_capsule) : nb::none());
        }
        return tensors;
    }

    nb::list clears(nb::handle schema_capsule, nb::handle array_capsule) const {
        nb::list cleared;
        for (const auto& layout : lay_out_all(schema_capsule, array_capsule, Purpose::check))
            cleared.append(layout.has_value());
        return cleared;
    }

  private:
    std::vector<std::optional<Layout>> lay_out_all(nb::handle schema_capsule, nb::handle array_capsule,
                                                   Purpose purpose = Purpose::build) const {
        const auto& schema = unwrap<ArrowSchema>(schema_capsule, "arrow_schema");
        const auto& batch = unwrap<ArrowArray>(array_capsule, "arrow_array");
        const Columns columns = columns_of(schema, batch);
        std::optional<nb::gil_scoped_release> released;
        if (batch.length >= rows_worth_a_release) released.emplace();
        std::vector<std::optional<Layout>> layouts;
        layouts.reserve(plans_.size());
        for (const Plan& plan : plans_) layouts.push_back(lay_out(plan, columns, purpose));
        return layouts;
    }

    Columns columns_of(const ArrowSchema& schema, const ArrowArray& batch) const {
        Columns columns(places_.size());
        std::vector<bool> seen(places_.size());
        for (int64_t child = 0; child < batch.n_children; ++child) {
            const auto found = places_.find(schema.children[child]->name ? schema.children[child]->name : "");
            if (found == places_.end()) continue;
            const ArrowArray* array = batch.children[child];
            const bool usable = !seen[found->second] && batch.offset == 0 && array->length == batch.length;
            seen[found->second] = true;
            columns[found->second].reset();
            if (usable) columns[found->second] = Span{schema.children[child], array, array->offset, array->length};
        }
        return columns;
    }

    std::unordered_map<std::string, size_t> places_;
    std::vector<Plan> plans_;
};

}  // namespace
}  // namespace tfmeta::tensors

namespace tfmeta {

void bind_tensors(nb::module_& module) {
    nb::class_<tensors::PlainConverter>(module, "PlainConverter")
        .def(nb::init<const nb::list&, const std::vector<std::string>&>())
        .def("convert", &tensors::PlainConverter::convert)
        .def("clears", &tensors::PlainConverter::clears);
}

}  // namespace tfmeta
