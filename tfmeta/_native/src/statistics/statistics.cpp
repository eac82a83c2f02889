// Loops of the statistics that numpy can run only through a widened copy, and Arrow only with a growing table.
// _native/statistics.py says what each computes.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace nb = nanobind;
using namespace nb::literals;

namespace tfmeta {
namespace {

template <typename Item>
using Vector = nb::ndarray<Item, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void require(bool holds, const char* message) {
    if (!holds) throw std::invalid_argument(message);
}

// A large_binary array without nulls, whose offsets are checked once.
class Strings {
  public:
    Strings(const Vector<const uint8_t>& data, const Vector<const int64_t>& offsets)
        : data_(data.data()), offsets_(offsets.data()), size_(offsets.size() - 1) {
        require(offsets.size() > 0 && offsets_[0] >= 0 && std::is_sorted(offsets_, offsets_ + offsets.size()) &&
                    static_cast<uint64_t>(offsets_[size_]) <= data.size(),
                "an offset is out of bounds");
    }

    size_t size() const { return size_; }
    const uint8_t* bytes(size_t index) const { return data_ + offsets_[index]; }
    size_t length(size_t index) const { return static_cast<size_t>(offsets_[index + 1] - offsets_[index]); }

    bool equal(size_t one, size_t other) const {
        const size_t size = length(one);
        return size == length(other) && (size == 0 || std::memcmp(bytes(one), bytes(other), size) == 0);
    }

  private:
    const uint8_t* data_;
    const int64_t* offsets_;
    size_t size_;
};

constexpr uint64_t kOdd = 0x9E3779B97F4A7C15u;

uint64_t mixed(uint64_t hash) {
    hash = (hash ^ (hash >> 30)) * 0xBF58476D1CE4E5B9u;
    hash = (hash ^ (hash >> 27)) * 0x94D049BB133111EBu;
    return hash ^ (hash >> 31);
}

void hash_strings(Vector<const uint8_t> data, Vector<const int64_t> offsets, Vector<uint64_t> hashes) {
    nb::gil_scoped_release released;
    const Strings strings(data, offsets);
    require(hashes.size() == strings.size(), "there must be a hash for each string");
    for (size_t index = 0; index < strings.size(); ++index) {
        const uint8_t* bytes = strings.bytes(index);
        uint64_t hash = 0;
        for (size_t at = 0, length = strings.length(index); at < length; ++at) hash = (hash + bytes[at] + 1) * kOdd;
        hashes.data()[index] = mixed(hash);
    }
}

// Eight bytes at a time. It only places strings in a table, so it may differ between platforms.
uint64_t table_hash(const uint8_t* bytes, size_t length) {
    uint64_t hash = length * kOdd, word = 0;
    if (length < 8) {
        for (size_t at = 0; at < length; ++at) word = word << 8 | bytes[at];
        return mixed(hash ^ word);
    }
    for (size_t at = 0; at + 8 < length; at += 8) {
        std::memcpy(&word, bytes + at, 8);
        hash = (hash ^ word) * kOdd;
        hash ^= hash >> 32;
    }
    std::memcpy(&word, bytes + length - 8, 8);
    return mixed(hash ^ word);
}

size_t group_strings(Vector<const uint8_t> data, Vector<const int64_t> offsets,
                     std::optional<Vector<const int64_t>> weights, Vector<int64_t> firsts, Vector<int64_t> sums) {
    nb::gil_scoped_release released;
    const Strings strings(data, offsets);
    const size_t size = strings.size();
    require(size < (size_t{1} << 31), "there are too many strings for one table");
    require(firsts.size() == size && sums.size() == size && (!weights || weights->size() == size), "sizes differ");
    struct Slot {
        uint32_t tag, group;  // Groups count from 1, and 0 marks a free slot.
    };
    const size_t slots = size + size / 2 + 1;
    std::vector<Slot> table(slots);
    uint32_t groups = 0;
    // Hashing a stretch ahead of its look-ups lets the processor wait for several cache misses at once.
    constexpr size_t kStretch = 64;
    uint64_t hashes[kStretch];
    for (size_t start = 0; start < size; start += kStretch) {
        const size_t stop = std::min(start + kStretch, size);
        for (size_t index = start; index < stop; ++index) {
            hashes[index - start] = table_hash(strings.bytes(index), strings.length(index));
#if defined(__GNUC__)
            __builtin_prefetch(&table[(hashes[index - start] >> 32) * slots >> 32]);
#endif
        }
        for (size_t index = start; index < stop; ++index) {
            const uint32_t tag = static_cast<uint32_t>(hashes[index - start]);
            size_t place = (hashes[index - start] >> 32) * slots >> 32;
            while (table[place].group != 0 &&
                   (table[place].tag != tag || !strings.equal(firsts.data()[table[place].group - 1], index))) {
                if (++place == slots) place = 0;
            }
            if (table[place].group == 0) {
                firsts.data()[groups] = static_cast<int64_t>(index);
                sums.data()[groups] = 0;
                table[place] = {tag, ++groups};
            }
            sums.data()[table[place].group - 1] += weights ? weights->data()[index] : 1;
        }
    }
    return groups;
}

template <typename Integer>
void count_integers(Vector<const Integer> values, Integer low, Vector<int64_t> counts) {
    nb::gil_scoped_release released;
    const Integer* items = values.data();
    int64_t* bins = counts.data();
    const size_t size = values.size(), range = counts.size();
    for (size_t index = 0; index < size; ++index) {
        const uint64_t bin = static_cast<uint64_t>(items[index]) - static_cast<uint64_t>(low);
        require(bin < range, "a value is out of range");
        ++bins[bin];
    }
}

// Several running sums, which the compiler may keep in vector registers, since their order is fixed.
template <typename Number, typename Term>
double sum_of(const Number* values, size_t size, Term term) {
    constexpr size_t kLanes = 8;
    double lanes[kLanes] = {}, total = 0;
    size_t index = 0;
    for (; index + kLanes <= size; index += kLanes) {
        for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] += term(static_cast<double>(values[index + lane]));
    }
    for (; index < size; ++index) total += term(static_cast<double>(values[index]));
    for (double lane : lanes) total += lane;
    return total;
}

template <typename Number>
std::pair<double, double> mean_and_variance(Vector<const Number> values) {
    require(values.size() > 0, "there are no values");
    nb::gil_scoped_release released;
    const size_t size = values.size();
    const double middle = static_cast<double>(values.data()[size / 2]), count = static_cast<double>(size);
    const double mean = middle + sum_of(values.data(), size, [=](double x) { return x - middle; }) / count;
    return {mean, sum_of(values.data(), size, [=](double x) { return (x - mean) * (x - mean); }) / count};
}

template <typename... Numbers>
void bind_moments(nb::module_& module) {
    (module.def("mean_and_variance", &mean_and_variance<Numbers>, "values"_a.noconvert()), ...);
}

template <typename... Integers>
void bind_counts(nb::module_& module) {
    (module.def("count_integers", &count_integers<Integers>, "values"_a.noconvert(), "low"_a, "counts"_a.noconvert()),
     ...);
}

}  // namespace

void bind_statistics(nb::module_& module) {
    module.def("hash_strings", &hash_strings, "data"_a, "offsets"_a, "hashes"_a.noconvert());
    module.def("group_strings", &group_strings, "data"_a, "offsets"_a, "weights"_a.none(), "firsts"_a.noconvert(),
               "sums"_a.noconvert());
    bind_counts<int32_t, int64_t>(module);
    bind_moments<float, double, uint32_t, int64_t>(module);
}

}  // namespace tfmeta
