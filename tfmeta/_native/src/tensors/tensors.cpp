// Converts all the plain tensors of a record batch in one call.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <unordered_map>

#include "ops/threads.h"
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

// A tensor's name and, unless it is dense, its class and the attributes of that which hold its parts.
struct Result {
    nb::object name, holder;
    nb::tuple attributes;

    nb::object holding(std::initializer_list<nb::handle> parts) const {
        const nb::object tensor = nb::steal(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(holder.ptr()), 0));
        if (!tensor.is_valid()) throw nb::python_error();
        size_t place = 0;
        for (const nb::handle part : parts) nb::setattr(tensor, attributes[place++], part);
        return tensor;
    }
};

// None if the values are unsound.
nb::object tensor_of(const Plan& plan, const Result& result, Layout& layout, nb::handle owner) {
    const std::vector<Level>& levels = layout.feature.levels;
    Shape shape{static_cast<size_t>(plan.kind == Kind::dense ? levels[0].lists.count : levels.back().items())};
    if (plan.kind == Kind::dense) shape.insert(shape.end(), plan.shape.begin(), plan.shape.end());
    const nb::object values = values_array(plan, layout, shape, owner);
    if (!values.is_valid()) return nb::none();
    if (plan.kind == Kind::dense) return values;
    if (plan.kind == Kind::ragged) {
        nb::list splits;
        for (const Level& level : levels) splits.append(splits_array(plan, level, owner));
        return result.holding({values, nb::tuple(splits)});
    }
    const size_t rank = layout.dense_shape.size();
    const nb::object indices = owned_array(std::move(layout.indices), {shape[0], rank}, {'i', 8});
    return result.holding({indices, values, copied<int64_t>(layout.dense_shape.data(), rank)});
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

Result result_of(nb::handle tensor) {
    Result result{tensor.attr("name"), tensor.attr("holder"), nb::tuple(tensor.attr("attributes"))};
    const Kind kind = kind_named(nb::cast<std::string>(tensor.attr("kind")));
    const size_t parts = kind == Kind::dense ? 0 : kind == Kind::ragged ? 2 : 3;
    if (parts > 0 && (!PyType_Check(result.holder.ptr()) || result.attributes.size() != parts)) {
        throw std::invalid_argument("a tensor's class does not suit its kind");
    }
    return result;
}

class PlainConverter {
  public:
    PlainConverter(const nb::list& tensors, const std::vector<std::string>& columns) {
        for (const std::string& name : columns) places_.emplace(name, places_.size());
        for (const nb::handle tensor : tensors) {
            plans_.push_back(plan_of(tensor));
            results_.push_back(result_of(tensor));
            order_.push_back(order_.size());
        }
        const auto has_indices = [&](size_t index) {
            return plans_[index].kind == Kind::varlen || plans_[index].kind == Kind::sparse;
        };
        with_indices_ = std::stable_partition(order_.begin(), order_.end(), has_indices) - order_.begin();
    }

    nb::tuple convert(nb::handle schema_capsule, nb::handle array_capsule, size_t threads) const {
        auto layouts = lay_out_all(schema_capsule, array_capsule, Purpose::build, threads);
        nb::dict tensors;
        nb::list declined;
        for (size_t index = 0; index < plans_.size(); ++index) {
            const Result& result = results_[index];
            const nb::object tensor =
                layouts[index] ? tensor_of(plans_[index], result, *layouts[index], array_capsule) : nb::none();
            if (tensor.is_none()) declined.append(result.name);
            tensors[result.name] = tensor;
        }
        return nb::make_tuple(tensors, declined);
    }

    nb::list clears(nb::handle schema_capsule, nb::handle array_capsule) const {
        nb::list cleared;
        for (const auto& layout : lay_out_all(schema_capsule, array_capsule, Purpose::check, 1))
            cleared.append(layout.has_value());
        return cleared;
    }

  private:
    std::vector<std::optional<Layout>> lay_out_all(nb::handle schema_capsule, nb::handle array_capsule, Purpose purpose,
                                                   size_t threads) const {
        const auto& schema = unwrap<ArrowSchema>(schema_capsule, "arrow_schema");
        const auto& batch = unwrap<ArrowArray>(array_capsule, "arrow_array");
        const Columns columns = columns_of(schema, batch);
        std::optional<nb::gil_scoped_release> released;
        if (batch.length >= rows_worth_a_release) released.emplace();
        std::vector<std::optional<Layout>> layouts(plans_.size());
        const auto lay_out_one = [&](size_t index) {
            layouts[index] = lay_out(plans_[index], columns, purpose);
            if (layouts[index] && purpose == Purpose::build) gather_numbers(plans_[index], *layouts[index]);
        };
        if (released && threads > 1 && with_indices_ > 1) {
            side_by_side(std::min(threads, with_indices_), lay_out_one);
        } else {
            for (size_t index = 0; index < plans_.size(); ++index) lay_out_one(index);
        }
        return layouts;
    }

    template <typename Work>
    void side_by_side(size_t threads, Work work) const {
        std::atomic<size_t> next{0};
        std::vector<std::exception_ptr> errors(threads);
        ops::in_parallel(threads, [&](size_t thread) {
            try {
                for (size_t turn; (turn = next++) < order_.size();) work(order_[turn]);
            } catch (const std::exception&) {
                errors[thread] = std::current_exception();
            }
        });
        for (const std::exception_ptr& error : errors) {
            if (error) std::rethrow_exception(error);
        }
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
            if (!usable) continue;
            columns[found->second] = Span{schema.children[child], array, array->offset, array->length};
            fetch_offsets(*columns[found->second]);
        }
        return columns;
    }

    std::unordered_map<std::string, size_t> places_;
    std::vector<Plan> plans_;
    std::vector<Result> results_;
    std::vector<size_t> order_;  // Writing indices is most of the work, so the tensors that have them come first.
    size_t with_indices_;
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
