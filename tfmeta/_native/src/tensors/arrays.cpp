#include "tensors/arrays.h"

#define NPY_TARGET_VERSION NPY_2_0_API_VERSION  // The oldest that the module must run on.
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <stdexcept>

namespace nb = nanobind;

namespace tfmeta::tensors {
namespace {

// An array's base. numpy asks it for a writable buffer before it lets `setflags` make the array writable.
struct Owner {
    PyObject_HEAD void* block;
    Py_ssize_t size;
};

void destroy(PyObject* self) {
    PyTypeObject* const type = Py_TYPE(self);
    give_back(reinterpret_cast<Owner*>(self)->block);
    PyObject_Free(self);
    Py_DECREF(type);
}

int lend(PyObject* self, Py_buffer* view, int flags) {
    const auto* owner = reinterpret_cast<Owner*>(self);
    return PyBuffer_FillInfo(view, self, owner->block, owner->size, 0, flags);
}

PyTypeObject* owner_type() {
    static PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                  {Py_bf_getbuffer, reinterpret_cast<void*>(lend)},
                                  {0, nullptr}};
    static PyType_Spec spec{"tfmeta._native._core.Block", sizeof(Owner), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    static PyObject* type = nullptr;  // The GIL guards it.
    if (type == nullptr && (type = PyType_FromSpec(&spec)) == nullptr) throw nb::python_error();
    return reinterpret_cast<PyTypeObject*>(type);
}

int type_number(Type type) {
    constexpr int kSigned[] = {NPY_INT8, NPY_INT16, NPY_INT32, NPY_INT64};
    constexpr int kUnsigned[] = {NPY_UINT8, NPY_UINT16, NPY_UINT32, NPY_UINT64};
    constexpr int kFloats[] = {NPY_NOTYPE, NPY_FLOAT16, NPY_FLOAT32, NPY_FLOAT64};
    const int place = type.width == 8 ? 3 : type.width / 2;
    if (type.kind == 'b') return NPY_BOOL;
    return (type.kind == 'i' ? kSigned : type.kind == 'u' ? kUnsigned : kFloats)[place];
}

nb::object array_over(void* data, const Shape& shape, Type type, int flags, nb::object base) {
    if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
    npy_intp sizes[NPY_MAXDIMS];
    if (shape.size() > NPY_MAXDIMS) throw std::length_error("a tensor has more dimensions than numpy allows");
    std::copy(shape.begin(), shape.end(), sizes);
    const nb::object array = nb::steal(PyArray_New(&PyArray_Type, static_cast<int>(shape.size()), sizes,
                                                   type_number(type), nullptr, data, 0, flags, nullptr));
    if (!array.is_valid()) throw nb::python_error();
    if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), base.release().ptr()) < 0) {
        throw nb::python_error();
    }
    return array;
}

}  // namespace

nb::object array_of_block(void* block, const Shape& shape, Type type) {
    std::unique_ptr<void, GiveBack> held(block);
    Owner* const owner = PyObject_New(Owner, owner_type());
    if (owner == nullptr) throw nb::python_error();
    size_t bytes = static_cast<size_t>(type.width);
    for (const size_t size : shape) bytes *= size;
    owner->block = held.release(), owner->size = static_cast<Py_ssize_t>(bytes);
    return array_over(block, shape, type, NPY_ARRAY_CARRAY, nb::steal(reinterpret_cast<PyObject*>(owner)));
}

nb::object borrowed_array(const void* data, const Shape& shape, Type type, nb::handle owner) {
    return array_over(const_cast<void*>(data), shape, type, NPY_ARRAY_CARRAY_RO, nb::borrow(owner));
}

}  // namespace tfmeta::tensors
