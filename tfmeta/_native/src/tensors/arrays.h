// numpy arrays over memory of ours or of Arrow's. numpy's own C interface makes one ten times as fast as nanobind.
#pragma once

#include "tensors/arrow.h"
#include "tensors/memory.h"

namespace tfmeta::tensors {

using Shape = std::vector<size_t>;

// A writable array that takes over a block from `take_block`.
nanobind::object array_of_block(void* block, const Shape& shape, Type type);

template <typename Item>
nanobind::object owned_array(Buffer<Item> data, const Shape& shape, Type type) {
    return array_of_block(data.release(), shape, type);
}

// A read-only array over memory that lives as long as `owner`.
nanobind::object borrowed_array(const void* data, const Shape& shape, Type type, nanobind::handle owner);

}  // namespace tfmeta::tensors
