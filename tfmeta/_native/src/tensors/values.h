// The values of a tensor as a numpy array.
#pragma once

#include "tensors/arrays.h"
#include "tensors/layout.h"

namespace tfmeta::tensors {

// Copies the selected numbers into the layout, unless Arrow's own can be used. It needs no GIL.
void gather_numbers(const Plan& plan, Layout& layout);

// After that, the layout's selection of its values. A null object if their strings or codes are out of bounds.
nanobind::object values_array(const Plan& plan, Layout& layout, const Shape& shape, nanobind::handle owner);

}  // namespace tfmeta::tensors
