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

#include "../common/strings.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tfmeta {
namespace {

using namespace strings;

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
