// The structures of Arrow's C data interface, whose layout its specification fixes.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string_view>

struct ArrowSchema {
    const char* format;
    const char* name;
    const char* metadata;
    int64_t flags;
    int64_t n_children;
    ArrowSchema** children;
    ArrowSchema* dictionary;
    void (*release)(ArrowSchema*);
    void* private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;  // -1 where it has not been counted.
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void** buffers;
    ArrowArray** children;
    ArrowArray* dictionary;
    void (*release)(ArrowArray*);
    void* private_data;
};

namespace tfmeta {

// What a capsule of `__arrow_c_array__` holds. It lives as long as the capsule.
template <typename Exported>
const Exported& unwrap(nanobind::handle capsule, const char* name) {
    void* pointer = PyCapsule_GetPointer(capsule.ptr(), name);
    if (pointer == nullptr) throw nanobind::python_error();
    return *static_cast<const Exported*>(pointer);
}

inline std::string_view name_of(const ArrowSchema& type) { return type.name == nullptr ? "" : type.name; }

// The bitmap of an array that may have nulls. Arrow's null type has no buffers, and so not even a place for one.
inline const void* validity_of(const ArrowArray& array) {
    return array.null_count == 0 || array.n_buffers == 0 ? nullptr : array.buffers[0];
}

inline bool bit_at(const void* bitmap, int64_t index) {
    return (static_cast<const uint8_t*>(bitmap)[index >> 3] >> (index & 7)) & 1;
}

}  // namespace tfmeta
