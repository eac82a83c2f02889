// The sum of two sparse tensors in row-major order.
//
// The merge is cut into pieces that fit in cache. A thread checks a piece, works out where each entry of the sum
// comes from, learns from the piece before it where to write, and copies. So the operands leave memory only once.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "ops/ops.h"

namespace tfmeta::ops {
namespace {

constexpr size_t kPieceEntries = 8192;
constexpr size_t kPieceRoom = kPieceEntries + 4;  // A cut may move by one, and each operand's keys end in kEnd.
constexpr uint64_t kEnd = std::numeric_limits<uint64_t>::max();
constexpr int64_t kPending = -2, kRefused = -1;

using OutIndices = nb::ndarray<int64_t, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

struct Threshold {
    double real;
    uint64_t whole;

    template <class T>
    bool admits(T sum) const {
        if constexpr (std::is_integral_v<T>) {
            const auto bits = static_cast<uint64_t>(sum);
            return (sum > 0 ? bits : 0 - bits) >= whole;
        } else {
            return std::abs(sum) >= real;
        }
    }
};

struct Cut {
    size_t x, y;
};

struct Addresses {
    uintptr_t x, y;
};

// One thread's working memory. The entries of a piece are numbered x's first, with a gap for kEnd before y's.
struct Scratch {
    uint64_t keys[kPieceRoom];
    uint16_t sources[kPieceRoom];  // For each entry of the sum, the entry that it copies.
    uint32_t shared[kPieceRoom];   // For each position that both store, x's entry and then y's, in 16 bits each.
};

// Takes entries in the order of their keys, x's where both have one. A branch here would often be mispredicted.
struct Chain {
    size_t x, y;
    uint16_t* source;
    uint32_t* shared;

    void step(const uint64_t* keys) {
        const bool from_x = keys[x] <= keys[y], from_y = keys[y] <= keys[x];
        *source++ = static_cast<uint16_t>(y + ((x - y) & (0 - static_cast<size_t>(from_x))));
        *shared = static_cast<uint32_t>(x << 16 | y);
        shared += from_x & from_y;
        x += from_x;
        y += from_y;
    }
};

struct Merged {
    size_t entries, shared;
};

// Each step waits for the one before it, so the lower and the upper half of the keys are merged side by side.
// Memory would be idle meanwhile, so the indices of the `coming` piece are fetched.
Merged merge_keys(Scratch& scratch, size_t x_count, size_t y_count, Addresses coming) {
    const uint64_t* const keys = scratch.keys;
    const size_t y_first = x_count + 1, y_end = y_first + y_count;
    const uint64_t middle = x_count > y_count ? keys[x_count / 2] : keys[y_first + y_count / 2];
    const size_t x_middle = std::lower_bound(keys, keys + x_count, middle) - keys;
    const size_t y_middle = std::lower_bound(keys + y_first, keys + y_end, middle) - keys;
    const size_t lower_count = x_middle + y_middle - y_first, lower_end = x_middle + y_middle;
    const size_t upper_end = x_count + y_end;
    Chain lower{0, y_first, scratch.sources, scratch.shared};
    Chain upper{x_middle, y_middle, scratch.sources + lower_count, scratch.shared + lower_count};
    while (lower.x + lower.y < lower_end && upper.x + upper.y < upper_end) {
        lower.step(keys);
        upper.step(keys);
        TFMETA_PREFETCH(reinterpret_cast<const void*>(coming.x += 2 * sizeof(int64_t)));
        TFMETA_PREFETCH(reinterpret_cast<const void*>(coming.y += 2 * sizeof(int64_t)));
    }
    while (lower.x + lower.y < lower_end) lower.step(keys);
    while (upper.x + upper.y < upper_end) upper.step(keys);
    const size_t entries = upper.source - scratch.sources - lower_count;
    const size_t shared = upper.shared - scratch.shared - lower_count;
    std::memmove(lower.source, scratch.sources + lower_count, entries * sizeof(uint16_t));
    std::memmove(lower.shared, scratch.shared + lower_count, shared * sizeof(uint32_t));
    return {lower.source - scratch.sources + entries, lower.shared - scratch.shared + shared};
}

// The indices of both operands, and all that can be done without knowing the type of the values.
class Pattern {
  public:
    Pattern(const Indices& x, const Indices& y, const Integers& shape)
        : x_(x.data()), y_(y.data()), shape_(shape.data()), rank_(shape.size()), end_{x.shape(0), y.shape(0)} {}

    // Where each piece starts, and where the last ends. Empty if the search shows the entries to be out of order.
    std::vector<Cut> cuts() const {
        std::vector<Cut> cuts{{0, 0}};
        for (size_t taken = kPieceEntries; taken < end_.x + end_.y; taken += kPieceEntries) cuts.push_back(cut(taken));
        cuts.push_back(end_);
        for (size_t at = 1; at < cuts.size(); ++at) {
            if (cuts[at].x < cuts[at - 1].x || cuts[at].y < cuts[at - 1].y) return {};
        }
        return cuts;
    }

    // Fills the keys of a piece. False if an index is outside the shape, or does not follow the one before it.
    bool read_keys(Cut from, Cut to, uint64_t* keys) const {
        return read_keys(x_, from.x, to.x, keys) && read_keys(y_, from.y, to.y, keys + (to.x - from.x) + 1);
    }

    template <class T>
    void copy_entries(Cut from, Cut to, const uint16_t* sources, size_t count, const T* values, int64_t* out_indices,
                      T* out_values) const {
        const size_t y_first = to.x - from.x + 1;
        const int64_t* const starts[2] = {x_ + from.x * rank_, y_ + from.y * rank_};
        with_rank(rank_, [=](auto rank) {
            for (size_t at = 0; at < count; ++at) {
                const size_t source = sources[at], side = source >= y_first;
                const int64_t* const index = starts[side] + (source - side * y_first) * rank;
                std::memcpy(out_indices + at * rank, index, rank * sizeof(int64_t));
                out_values[at] = values[source];
            }
        });
    }

    Addresses addresses(Cut cut) const {
        return {reinterpret_cast<uintptr_t>(x_ + cut.x * rank_), reinterpret_cast<uintptr_t>(y_ + cut.y * rank_)};
    }

    size_t rank() const { return rank_; }

  private:
    uint64_t key(const int64_t* indices, size_t entry) const {
        bool inside = true;  // `read_keys` checks every entry.
        return flat_position(indices + entry * rank_, shape_, rank_, inside);
    }

    // The cut with the `taken` smallest entries before it, moved so that it parts no two at one position.
    Cut cut(size_t taken) const {
        size_t low = taken > end_.y ? taken - end_.y : 0, high = std::min(taken, end_.x);
        while (low < high) {
            const size_t middle = low + (high - low) / 2;
            if (key(x_, middle) <= key(y_, taken - middle - 1))
                low = middle + 1;
            else
                high = middle;
        }
        const size_t y = taken - low;
        return {low, y + (low > 0 && y < end_.y && key(x_, low - 1) == key(y_, y))};
    }

    bool read_keys(const int64_t* indices, size_t from, size_t to, uint64_t* keys) const {
        keys[to - from] = kEnd;
        const uint64_t first = from ? key(indices, from - 1) + 1 : 0;
        return with_rank(rank_, [=, shape = shape_](auto rank) {
            bool sound = true;
            uint64_t least = first;
            for (size_t entry = from; entry < to; ++entry) {
                const uint64_t position = flat_position(indices + entry * rank, shape, rank, sound);
                if (!sound || position < least) return false;
                least = position + 1;
                keys[entry - from] = position;
            }
            return true;
        });
    }

    const int64_t *x_, *y_, *shape_;
    size_t rank_;
    Cut end_;
};

template <class T>
class Sum {
  public:
    Sum(const Pattern& pattern, const T* x, const T* y, Threshold threshold, int64_t* out_indices, T* out_values)
        : pattern_(pattern),
          x_(x),
          y_(y),
          threshold_(threshold),
          out_indices_(out_indices),
          out_values_(out_values),
          cuts_(pattern.cuts()),
          starts_(cuts_.size()) {}

    // The number of entries written, or kRefused.
    int64_t run(size_t threads) {
        if (cuts_.empty()) return kRefused;
        for (auto& start : starts_) start = kPending;
        starts_[0] = 0;
        std::vector<Scratch> scratch(threads);
        std::vector<T> values(threads * kPieceRoom);
        std::atomic<size_t> next{0};
        in_parallel(threads, [&](size_t thread) {
            for (size_t piece; (piece = next++) + 1 < cuts_.size();) {
                const Cut coming = cuts_[std::min(piece + threads, cuts_.size() - 1)];  // Most likely.
                add_piece(piece, coming, scratch[thread], &values[thread * kPieceRoom]);
            }
        });
        return starts_.back();
    }

  private:
    void add_piece(size_t piece, Cut coming, Scratch& scratch, T* values) {
        const Cut from = cuts_[piece], to = cuts_[piece + 1];
        const bool sound = starts_[piece] != kRefused && pattern_.read_keys(from, to, scratch.keys);
        const size_t count = sound ? add_values(from, to, coming, scratch, values) : 0;
        int64_t start;
        while ((start = starts_[piece]) == kPending) std::this_thread::yield();
        const bool refused = !sound || start == kRefused;
        starts_[piece + 1] = refused ? kRefused : start + static_cast<int64_t>(count);
        if (refused) return;
        int64_t* const indices = out_indices_ + start * pattern_.rank();
        pattern_.copy_entries(from, to, scratch.sources, count, values, indices, out_values_ + start);
    }

    // Leaves in `scratch.sources` the entries that the sum keeps, and counts them.
    size_t add_values(Cut from, Cut to, Cut coming, Scratch& scratch, T* values) const {
        const size_t x_count = to.x - from.x, y_count = to.y - from.y;
        const Merged merged = merge_keys(scratch, x_count, y_count, pattern_.addresses(coming));
        std::copy_n(x_ + from.x, x_count, values);
        std::copy_n(y_ + from.y, y_count, values + x_count + 1);
        bool all_kept = true;
        for (size_t pair = 0; pair < merged.shared; ++pair) {
            const size_t x = scratch.shared[pair] >> 16, y = scratch.shared[pair] & 0xffff;
            values[x] = wrapping_sum(values[x], values[y]);
            const bool kept = threshold_.admits(values[x]);
            scratch.keys[x] = kept ? 0 : kEnd;
            all_kept &= kept;
        }
        if (all_kept) return merged.entries;
        size_t count = 0;
        for (size_t at = 0; at < merged.entries; ++at) {
            const uint16_t source = scratch.sources[count] = scratch.sources[at];
            count += scratch.keys[source] != kEnd;
        }
        return count;
    }

    const Pattern& pattern_;
    const T *x_, *y_;
    Threshold threshold_;
    int64_t* out_indices_;
    T* out_values_;
    std::vector<Cut> cuts_;
    std::vector<std::atomic<int64_t>> starts_;  // Where each piece writes, once the one before it knows.
};

int64_t sparse_add(Indices x_indices, Values x, Indices y_indices, Values y, Integers shape, double real_threshold,
                   uint64_t whole_threshold, OutIndices out_indices, OutValues out, size_t threads) {
    const size_t rank = shape.size(), room = x.size() + y.size();
    expect(x_indices.shape(1) == rank && y_indices.shape(1) == rank && out_indices.shape(1) == rank, "ranks differ");
    expect(x_indices.shape(0) == x.size() && y_indices.shape(0) == y.size(), "indices and values differ in number");
    expect(out_indices.shape(0) == room && out.size() == room, "the output has the wrong size");
    expect(x.dtype() == y.dtype() && x.dtype() == out.dtype(), "dtypes differ");
    expect(threads > 0, "no threads");
    cell_count(shape);
    const Pattern pattern(x_indices, y_indices, shape);
    return with_number_type(x.dtype(), [&](auto zero) {
        using T = decltype(zero);
        nb::gil_scoped_release released;
        return Sum<T>(pattern, static_cast<const T*>(x.data()), static_cast<const T*>(y.data()),
                      {real_threshold, whole_threshold}, out_indices.data(), static_cast<T*>(out.data()))
            .run(threads);
    });
}

}  // namespace

void bind_sparse_add(nb::module_& module) { module.def("sparse_add", &sparse_add); }

}  // namespace tfmeta::ops
