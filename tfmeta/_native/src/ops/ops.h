// What the op kernels share: array types, and dispatch on dtype and rank.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "common/cpu.h"
#include "ops/threads.h"

#if defined(__GNUC__)
#define TFMETA_INLINE inline __attribute__((always_inline))
#else
#define TFMETA_INLINE inline
#endif

namespace tfmeta::ops {

namespace nb = nanobind;

using Values = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using OutValues = nb::ndarray<nb::c_contig, nb::device::cpu>;
using Integers = nb::ndarray<const int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Indices = nb::ndarray<const int64_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void bind_sparse_add(nb::module_& module);
void bind_sparse_dense_add(nb::module_& module);
void bind_pool_rows(nb::module_& module);

inline void expect(bool holds, const char* complaint) {
    if (!holds) throw std::invalid_argument(complaint);
}

// Calls `work` with a zero of the C++ type of `dtype`.
template <class Work>
auto with_number_type(nb::dlpack::dtype dtype, Work&& work) {
    using Code = nb::dlpack::dtype_code;
    auto is = [&](Code code, int bits) { return dtype.code == static_cast<uint8_t>(code) && dtype.bits == bits; };
    if (is(Code::Float, 32)) return work(float{});
    if (is(Code::Float, 64)) return work(double{});
    if (is(Code::Int, 8)) return work(int8_t{});
    if (is(Code::Int, 16)) return work(int16_t{});
    if (is(Code::Int, 32)) return work(int32_t{});
    if (is(Code::Int, 64)) return work(int64_t{});
    if (is(Code::UInt, 8)) return work(uint8_t{});
    if (is(Code::UInt, 16)) return work(uint16_t{});
    if (is(Code::UInt, 32)) return work(uint32_t{});
    if (is(Code::UInt, 64)) return work(uint64_t{});
    if (is(Code::Complex, 64)) return work(std::complex<float>{});
    expect(is(Code::Complex, 128), "no kernel for this dtype");
    return work(std::complex<double>{});
}

// Calls `work` with the rank, as a constant for matrices, so that their loops over dimensions unroll.
template <class Work>
auto with_rank(size_t rank, Work&& work) {
    return rank == 2 ? work(std::integral_constant<size_t, 2>{}) : work(rank);
}

template <class T>
T wrapping_sum(T left, T right) {
    if constexpr (std::is_integral_v<T>) {
        using Unsigned = std::make_unsigned_t<T>;
        return static_cast<T>(static_cast<Unsigned>(left) + static_cast<Unsigned>(right));
    } else {
        return left + right;
    }
}

// The number of cells of a shape, which must fit in int64.
inline uint64_t cell_count(const Integers& shape) {
    uint64_t cells = 1;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const auto size = static_cast<uint64_t>(shape.data()[axis]);
        expect(cells == 0 || size <= std::numeric_limits<int64_t>::max() / cells, "the shape has too many cells");
        cells *= size;
    }
    return cells;
}

// The row-major position of `index`. Clears `inside` if it lies outside `shape`.
template <class Rank>
uint64_t flat_position(const int64_t* index, const int64_t* shape, Rank rank, bool& inside) {
    uint64_t position = 0;
    for (size_t axis = 0; axis < rank; ++axis) {
        const auto along = static_cast<uint64_t>(index[axis]), size = static_cast<uint64_t>(shape[axis]);
        inside &= along < size;
        position = position * size + along;
    }
    return position;
}

}  // namespace tfmeta::ops
