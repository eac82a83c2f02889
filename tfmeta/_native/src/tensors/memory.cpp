#include "tensors/memory.h"

#include <nanobind/nanobind.h>

namespace tfmeta::tensors {
namespace {

namespace nb = nanobind;

// It stands before each block. Its alignment is that of a cache line, and what JAX and torch like to be given.
struct alignas(64) Header {
    PyObject* arrow_buffer;  // Null for a small block.
    void* memory;            // Null for a large one.
};

constexpr size_t large_block = size_t{64} << 10;

}  // namespace

void* take_block(size_t bytes) {
    if (bytes < large_block) {  // Aligned by hand, since glibc's own way bypasses its cache of small blocks.
        size_t room = alignof(Header) + sizeof(Header) + bytes;
        void *const memory = ::operator new(room), *start = memory;
        return new (std::align(alignof(Header), sizeof(Header) + bytes, start, room)) Header{nullptr, memory} + 1;
    }
    nb::gil_scoped_acquire locked;
    static nb::handle allocate_buffer;  // The GIL guards it.
    if (!allocate_buffer.is_valid()) {
        allocate_buffer = nb::object(nb::module_::import_("pyarrow").attr("allocate_buffer")).release();
    }
    nb::object buffer = allocate_buffer(sizeof(Header) + bytes);
    Py_buffer view;
    if (PyObject_GetBuffer(buffer.ptr(), &view, PyBUF_WRITABLE) < 0) throw nb::python_error();
    void* const start = view.buf;
    PyBuffer_Release(&view);
    return new (start) Header{buffer.release().ptr(), nullptr} + 1;
}

void give_back(void* block) noexcept {
    Header* header = static_cast<Header*>(block) - 1;
    if (header->arrow_buffer == nullptr) return ::operator delete(header->memory);
    nb::gil_scoped_acquire locked;
    Py_DECREF(header->arrow_buffer);
}

}  // namespace tfmeta::tensors
