// A dense array plus a sparse tensor. Each thread owns one stretch of the result, so no sum depends on timing.
#include <algorithm>
#include <atomic>

#include "ops/ops.h"

namespace tfmeta::ops {
namespace {

constexpr size_t kCopyBytes = 1 << 14;

// Fills cells `begin` to `end`. The copy keeps just ahead of the entries, so sorted ones land in cache.
template <class T, class Rank>
bool add_stretch(const int64_t* indices, const T* values, size_t count, const int64_t* shape, Rank rank, const T* dense,
                 T* out, uint64_t begin, uint64_t end) {
    uint64_t copied = begin;
    bool inside = true;
    for (size_t entry = 0; entry < count; ++entry) {
        const uint64_t cell = flat_position(indices + entry * rank, shape, rank, inside);
        if (cell - begin >= end - begin) continue;
        if (cell >= copied) {
            const uint64_t stop = std::min<uint64_t>(cell + kCopyBytes / sizeof(T), end);
            std::copy(dense + copied, dense + stop, out + copied);
            copied = stop;
        }
        out[cell] = wrapping_sum(out[cell], values[entry]);
    }
    std::copy(dense + copied, dense + end, out + copied);
    return inside;
}

// False if an index lies outside the shape.
bool sparse_dense_add(Indices indices, Values values, Integers shape, Values dense, OutValues out, size_t threads) {
    expect(indices.shape(0) == values.size() && indices.shape(1) == shape.size(), "the indices have the wrong shape");
    expect(cell_count(shape) == dense.size() && out.size() == dense.size(), "shapes differ");
    expect(values.dtype() == dense.dtype() && out.dtype() == dense.dtype(), "dtypes differ");
    expect(threads > 0, "no threads");
    std::atomic<bool> inside{true};
    const uint64_t cells = dense.size(), share = (cells + threads - 1) / threads;
    with_number_type(dense.dtype(), [&](auto zero) {
        using T = decltype(zero);
        nb::gil_scoped_release released;
        in_parallel(threads, [&](size_t thread) {
            const uint64_t begin = std::min(thread * share, cells), end = std::min(begin + share, cells);
            const bool sound = with_rank(shape.size(), [&](auto rank) {
                return add_stretch(indices.data(), static_cast<const T*>(values.data()), values.size(), shape.data(),
                                   rank, static_cast<const T*>(dense.data()), static_cast<T*>(out.data()), begin, end);
            });
            if (!sound) inside = false;
        });
    });
    return inside;
}

}  // namespace

void bind_sparse_dense_add(nb::module_& module) { module.def("sparse_dense_add", &sparse_dense_add); }

}  // namespace tfmeta::ops
