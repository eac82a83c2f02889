// The searches of foreign and unique keys.
#include <nanobind/nanobind.h>

#include <vector>

#include "../common/strings.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tfmeta {
namespace {

using namespace strings;

// A table over strings that stay in their Arrow buffers. Arrow's own is built again at every look-up.
class StringIndex {
  public:
    StringIndex(Vector<const uint8_t> data, Vector<const int64_t> offsets)
        : data_(data), offsets_(offsets), members_(data_, offsets_) {
        require(members_.size() < (size_t{1} << 31), "there are too many strings for one table");
        nb::gil_scoped_release released;
        slots_.resize(members_.size() + members_.size() / 2 + 1);
        for_each_slot(members_, [&](size_t index, size_t place, uint32_t tag) {
            slots_[place] = {tag, static_cast<uint32_t>(index + 1)};
        });
    }

    void mark_members(Vector<const uint8_t> data, Vector<const int64_t> offsets, Vector<bool> marks) const {
        nb::gil_scoped_release released;
        const Strings asked(data, offsets);
        require(marks.size() == asked.size(), "there must be a mark for each string");
        for_each_slot(asked, [&](size_t index, size_t place, uint32_t) { marks.data()[index] = slots_[place].member; });
    }

  private:
    struct Slot {
        uint32_t tag, member;  // Members count from 1, and 0 marks a free slot.
    };

    size_t home(uint64_t hash) const { return (hash >> 32) * slots_.size() >> 32; }

    // Calls `visit` with the slot of each string, or the free one where it would go.
    template <typename Visit>
    void for_each_slot(const Strings& asked, Visit visit) const {
        constexpr size_t kStretch = 64;  // Hashing ahead lets the processor wait for several cache misses at once.
        uint64_t hashes[kStretch];
        for (size_t start = 0; start < asked.size(); start += kStretch) {
            const size_t stop = std::min(start + kStretch, asked.size());
            for (size_t index = start; index < stop; ++index) {
                hashes[index - start] = table_hash(asked.bytes(index), asked.length(index));
#if defined(__GNUC__)
                __builtin_prefetch(&slots_[home(hashes[index - start])]);
#endif
            }
            for (size_t index = start; index < stop; ++index) {
                const uint32_t tag = static_cast<uint32_t>(hashes[index - start]);
                size_t place = home(hashes[index - start]);
                while (slots_[place].member != 0 &&
                       (slots_[place].tag != tag || !members_.equal(slots_[place].member - 1, asked, index))) {
                    if (++place == slots_.size()) place = 0;
                }
                visit(index, place, tag);
            }
        }
    }

    Vector<const uint8_t> data_;  // These two keep alive what `members_` points into.
    Vector<const int64_t> offsets_;
    Strings members_;
    std::vector<Slot> slots_;
};

// Marks the numbers that share their slot with another. Two bits a slot keep the table small enough for the cache.
template <typename SlotOf>
void mark_shared_slots(const uint64_t* numbers, size_t count, uint64_t slots, SlotOf slot_of, bool* marks) {
    struct Bits {
        uint64_t once, twice;
    };
    std::vector<Bits> table(slots / 64 + 1);
    for (size_t index = 0; index < count; ++index) {
        const uint64_t slot = slot_of(numbers[index]), bit = uint64_t{1} << slot % 64;
        Bits& bits = table[slot / 64];
        bits.twice |= bits.once & bit;
        bits.once |= bit;
    }
    for (size_t index = 0; index < count; ++index) {
        const uint64_t slot = slot_of(numbers[index]);
        marks[index] = table[slot / 64].twice >> slot % 64 & 1;
    }
}

void mark_possible_repeats(Vector<const uint64_t> numbers, uint64_t seed, Vector<bool> marks) {
    const size_t count = numbers.size();
    require(marks.size() == count, "there must be a mark for each number");
    nb::gil_scoped_release released;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t index = 0; index < count; ++index) {
        least = std::min(least, static_cast<int64_t>(numbers.data()[index]));
        most = std::max(most, static_cast<int64_t>(numbers.data()[index]));
    }
    int slot_bits = 6;
    while (uint64_t{1} << slot_bits < 8 * count) ++slot_bits;
    const uint64_t slots = uint64_t{1} << slot_bits, first = static_cast<uint64_t>(least);
    if (const uint64_t span = static_cast<uint64_t>(most) - first; span < slots) {
        const auto own = [=](uint64_t number) { return number - first; };
        mark_shared_slots(numbers.data(), count, span + 1, own, marks.data());
    } else {
        const auto hashed = [=](uint64_t number) { return mixed(number + seed * kOdd) >> (64 - slot_bits); };
        mark_shared_slots(numbers.data(), count, slots, hashed, marks.data());
    }
}

}  // namespace

void bind_keys(nb::module_& module) {
    module.def("mark_possible_repeats", &mark_possible_repeats, "numbers"_a, "seed"_a, "marks"_a.noconvert());
    nb::class_<StringIndex>(module, "StringIndex")
        .def(nb::init<Vector<const uint8_t>, Vector<const int64_t>>(), "data"_a, "offsets"_a)
        .def("mark_members", &StringIndex::mark_members, "data"_a, "offsets"_a, "marks"_a.noconvert());
}

}  // namespace tfmeta
