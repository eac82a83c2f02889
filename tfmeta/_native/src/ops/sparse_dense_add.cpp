// A dense array plus a sparse tensor. Each thread owns one stretch of the result, so no sum depends on timing.
#include <algorithm>
#include <atomic>

#include "ops/ops.h"

namespace tfmeta::ops {
namespace {

constexpr size_t kCopyBytes = 1 << 14;

enum class Outcome { done, outside, unsorted };

template <class T, class Rank>
struct Sum {
    const int64_t* indices;
    const T* values;
    size_t count;
    const int64_t* shape;
    Rank rank;
    const T* dense;
    T* out;

    uint64_t cell_of(size_t entry, bool& inside) const {
        return flat_position(indices + entry * rank, shape, rank, inside);
    }

    // The first entry at or after a cell, if they are sorted. In any case it does not fall as the cell rises.
    size_t first_from(uint64_t cell) const {
        size_t low = 0;
        bool inside = true;
        for (size_t high = count; low < high;) {
            const size_t middle = low + (high - low) / 2;
            if (cell_of(middle, inside) < cell) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
};

// Fills cells `begin` to `end`. The copy keeps just ahead of the entries, so sorted ones land in cache.
// With `as_sorted` it reads only the entries that would be its own, and gives up if one of them is not.
template <class T, class Rank>
Outcome add_stretch(const Sum<T, Rank> sum, uint64_t begin, uint64_t end, bool is_last, bool as_sorted) {
    const T *const dense = sum.dense, *const values = sum.values;
    T* const out = sum.out;
    const size_t last = as_sorted && !is_last ? sum.first_from(end) : sum.count;
    uint64_t copied = begin;
    bool inside = true;
    for (size_t entry = as_sorted ? sum.first_from(begin) : 0; entry < last; ++entry) {
        const uint64_t cell = sum.cell_of(entry, inside);
        if (cell - begin >= end - begin) {
            if (as_sorted) return inside ? Outcome::unsorted : Outcome::outside;
            continue;
        }
        if (cell >= copied) {
            const uint64_t stop = std::min<uint64_t>(cell + kCopyBytes / sizeof(T), end);
            std::copy(dense + copied, dense + stop, out + copied);
            copied = stop;
        }
        out[cell] = wrapping_sum(out[cell], values[entry]);
    }
    std::copy(dense + copied, dense + end, out + copied);
    return inside ? Outcome::done : Outcome::outside;
}

template <class T, class Rank>
bool add_all(const Sum<T, Rank>& sum, uint64_t cells, size_t threads) {
    const uint64_t share = (cells + threads - 1) / threads;
    std::atomic<bool> is_inside{true}, is_sorted{true};
    const auto add = [&](bool as_sorted) {
        in_parallel(threads, [&](size_t thread) {
            const uint64_t begin = std::min(thread * share, cells), end = std::min(begin + share, cells);
            const Outcome outcome = add_stretch(sum, begin, end, thread + 1 == threads, as_sorted);
            if (outcome == Outcome::outside) is_inside = false;
            if (outcome == Outcome::unsorted) is_sorted = false;
        });
    };
    add(true);
    if (!is_sorted) add(false);
    return is_inside;
}

// False if an index lies outside the shape.
bool sparse_dense_add(Indices indices, Values values, Integers shape, Values dense, OutValues out, size_t threads) {
    expect(indices.shape(0) == values.size() && indices.shape(1) == shape.size(), "the indices have the wrong shape");
    expect(cell_count(shape) == dense.size() && out.size() == dense.size(), "shapes differ");
    expect(values.dtype() == dense.dtype() && out.dtype() == dense.dtype(), "dtypes differ");
    expect(threads > 0, "no threads");
    return with_number_type(dense.dtype(), [&](auto zero) {
        using T = decltype(zero);
        nb::gil_scoped_release released;
        return with_rank(shape.size(), [&](auto rank) {
            const Sum<T, decltype(rank)> sum{indices.data(),
                                             static_cast<const T*>(values.data()),
                                             values.size(),
                                             shape.data(),
                                             rank,
                                             static_cast<const T*>(dense.data()),
                                             static_cast<T*>(out.data())};
            return add_all(sum, dense.size(), threads);
        });
    });
}

}  // namespace

void bind_sparse_dense_add(nb::module_& module) { module.def("sparse_dense_add", &sparse_dense_add); }

}  // namespace tfmeta::ops
