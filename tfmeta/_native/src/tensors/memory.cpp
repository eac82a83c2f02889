#include "tensors/memory.h"

#include <nanobind/nanobind.h>

#include <cstdint>

namespace tfmeta::tensors {
namespace {

namespace nb = nanobind;

// It stands before each block. Its alignment is that of a cache line, and what JAX and torch like to be given.
struct alignas(64) Header {
    PyObject* arrow_buffer;  // Null for a small block.
};

constexpr size_t large_block = size_t{64} << 10;
constexpr std::align_val_t alignment{alignof(Header)};

}  // namespace

void* take_block(size_t bytes) {
    if (bytes < large_block) return new (::operator new(sizeof(Header) + bytes, alignment)) Header{nullptr} + 1;
    nb::gil_scoped_acquire locked;
    nb::object buffer = nb::module_::import_("pyarrow").attr("allocate_buffer")(sizeof(Header) + bytes);
    void* const start = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(buffer.attr("address")));
    return new (start) Header{buffer.release().ptr()} + 1;
}

void give_back(void* block) noexcept {
    Header* header = static_cast<Header*>(block) - 1;
    if (header->arrow_buffer == nullptr) return ::operator delete(header, alignment);
    nb::gil_scoped_acquire locked;
    Py_DECREF(header->arrow_buffer);
}

}  // namespace tfmeta::tensors
