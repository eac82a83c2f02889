// For each bag of ids, the sum, weighted sum or maximum of those rows of a table.
#include <algorithm>
#include <atomic>

#include "common/cpu.h"
#include "ops/ops.h"

namespace tfmeta::ops {
namespace {

// Further ahead, the prefetches outnumber the misses that a core can have pending, and it runs slower.
constexpr size_t kIdsAhead = 32;
constexpr size_t kFewestBagsClaimed = 8, kCacheLine = 64, kBlockBytes = 256;

enum class Pool { sum, weighted_sum, max };

template <class T>
struct Bags {
    const T* table;
    size_t rows, width;
    const int64_t* ids;
    size_t id_count;
    const int64_t* splits;
    const T* weights;
    T* out;
};

// Pools `Width` columns of one bag, few enough for the totals to stay in registers.
template <size_t Width, Pool pool, class T>
TFMETA_INLINE bool pool_block(const Bags<T>& bags, size_t begin, size_t end, size_t column, T* out) {
    T totals[Width];
    // Negative zero changes no sum, and keeps compilers from clearing the totals with a slow string instruction.
    const T start = pool == Pool::max ? -std::numeric_limits<T>::infinity() : -T{};
    for (size_t lane = 0; lane < Width; ++lane) totals[lane] = start;
    for (size_t at = begin; at < end; ++at) {
        const auto id = static_cast<uint64_t>(bags.ids[at]);
        const auto ahead = static_cast<uint64_t>(bags.ids[std::min(at + kIdsAhead, bags.id_count - 1)]);
        if (id >= bags.rows || ahead >= bags.rows) return false;
        const T* const coming = bags.table + ahead * bags.width + column;
        for (size_t lane = 0; lane < Width; lane += kCacheLine / sizeof(T)) TFMETA_PREFETCH(coming + lane);
        TFMETA_PREFETCH(coming + Width - 1);
        const T* const row = bags.table + id * bags.width + column;
        const T weight = pool == Pool::weighted_sum ? bags.weights[at] : T{1};
        for (size_t lane = 0; lane < Width; ++lane) {
            const T value = row[lane];
            if constexpr (pool == Pool::max) {
                totals[lane] = ((value > totals[lane]) | (value != value)) ? value : totals[lane];
            } else {
                totals[lane] += weight * value;
            }
        }
    }
    for (size_t lane = 0; lane < Width; ++lane) out[column + lane] = totals[lane];
    return true;
}

// Pools the columns from `column` on, in blocks of `Width` and then in ever narrower ones.
template <size_t Width, Pool pool, class T>
TFMETA_INLINE bool pool_bag(const Bags<T>& bags, size_t begin, size_t end, size_t column, T* out) {
    for (; column + Width <= bags.width; column += Width) {
        if (!pool_block<Width, pool>(bags, begin, end, column, out)) return false;
    }
    if constexpr (Width > 1) return column == bags.width || pool_bag<Width / 2, pool>(bags, begin, end, column, out);
    return true;
}

template <Pool pool, class T>
TFMETA_INLINE bool pool_bags(const Bags<T> bags, size_t first, size_t last) {
    for (size_t bag = first; bag < last; ++bag) {
        const auto begin = static_cast<uint64_t>(bags.splits[bag]), end = static_cast<uint64_t>(bags.splits[bag + 1]);
        if (begin > end || end > bags.id_count) return false;
        T* const out = bags.out + bag * bags.width;
        if (begin == end)
            std::fill_n(out, bags.width, T{});
        else if (!pool_bag<kBlockBytes / sizeof(T), pool>(bags, begin, end, 0, out))
            return false;
    }
    return true;
}

template <Pool pool, class T>
bool pool_all(const Bags<T>& bags, size_t count, size_t threads) {
    std::atomic<size_t> next{0};
    std::atomic<bool> sound{true};
    in_parallel(threads, [&](size_t) {
        // Long runs of bags keep the prefetches going, and short ones at the end let the threads finish together.
        for (size_t first; sound && (first = next) < count;) {
            const size_t last = std::min(first + std::max((count - first) / (4 * threads), kFewestBagsClaimed), count);
            if (!next.compare_exchange_strong(first, last)) continue;
            const auto work = [=] { return pool_bags<pool>(bags, first, last); };
            if constexpr (pool == Pool::weighted_sum) {  // Its products must round alike on every CPU.
                if (!on_wide_vectors(work)) sound = false;
            } else {
                if (!on_widest_vectors(work)) sound = false;
            }
        }
    });
    return sound;
}

template <class T>
using Matrix = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

// False if an id is no row of the table, or the splits do not fit the ids. Empty `weights` stand for none.
template <class T>
bool pool_rows(Matrix<const T> table, Integers ids, Integers splits,
               nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu> weights, bool take_max, Matrix<T> out,
               size_t threads) {
    const size_t count = out.shape(0);
    expect(splits.size() == count + 1 && out.shape(1) == table.shape(1), "the output has the wrong shape");
    expect(weights.size() == 0 || weights.size() == ids.size(), "weights and ids differ in number");
    expect(table.shape(1) > 0, "the table has no columns");
    const Bags<T> bags{table.data(), table.shape(0), table.shape(1), ids.data(),
                       ids.size(),   splits.data(),  weights.data(), out.data()};
    nb::gil_scoped_release released;
    if (take_max) return pool_all<Pool::max>(bags, count, threads);
    if (weights.size()) return pool_all<Pool::weighted_sum>(bags, count, threads);
    return pool_all<Pool::sum>(bags, count, threads);
}

}  // namespace

void bind_pool_rows(nb::module_& module) {
    module.def("pool_float32_rows", &pool_rows<float>);
    module.def("pool_float64_rows", &pool_rows<double>);
}

}  // namespace tfmeta::ops
