// The parts of a tensor as numpy arrays.
#pragma once

#include "tensors/layout.h"

namespace tfmeta::tensors {

using Shape = std::vector<size_t>;

// A writable array that takes over `data`.
template <typename Item>
nanobind::object owned_array(Buffer<Item> data, const Shape& shape, Type type);

// A read-only array over memory that lives as long as `owner`.
nanobind::object borrowed_array(const void* data, const Shape& shape, Type type, nanobind::handle owner);

// The layout's selection of its values. A null object if their strings or codes are out of bounds.
nanobind::object values_array(const Plan& plan, const Layout& layout, const Shape& shape, nanobind::handle owner);

}  // namespace tfmeta::tensors
