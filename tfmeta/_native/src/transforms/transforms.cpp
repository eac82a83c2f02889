// Hashes and tables of words, for strings and for integers as their decimal text, and the copying that pads lists.
// _native/words.py and _native/runs.py wrap them.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <charconv>
#include <optional>

#include "transforms/hashes.h"
#include "transforms/ranking.h"
#include "transforms/word_table.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace tfmeta {
namespace {

template <typename Item>
using Vector = nb::ndarray<Item, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Bytes = Vector<const uint8_t>;

void require(bool holds, const char* message) {
    if (!holds) throw std::invalid_argument(message);
}

// The values of an Arrow array of strings.
template <typename Offset>
class Strings {
  public:
    using Item = Offset;

    Strings(const Vector<const Offset>& offsets, const Bytes& text)
        : text_(reinterpret_cast<const char*>(text.data())), offsets_(offsets.data()), size_(offsets.size() - 1) {
        require(offsets.size() > 0 && offsets_[0] >= 0 && std::is_sorted(offsets_, offsets_ + offsets.size()) &&
                    static_cast<uint64_t>(offsets_[size_]) <= text.size(),
                "an offset is out of bounds");
    }
    size_t size() const { return size_; }
    std::string_view at(size_t index, char*) const {
        return {text_ + offsets_[index], static_cast<size_t>(offsets_[index + 1] - offsets_[index])};
    }

  private:
    const char* text_;
    const Offset* offsets_;
    size_t size_;
};

// Integers, each spelled when it is asked for.
template <typename Integer>
class Decimals {
  public:
    using Item = Integer;

    explicit Decimals(const Vector<const Integer>& numbers) : numbers_(numbers.data()), size_(numbers.size()) {}
    size_t size() const { return size_; }
    std::string_view at(size_t index, char* scratch) const {
        const char* end = std::to_chars(scratch, scratch + kScratch, numbers_[index]).ptr;
        return {scratch, static_cast<size_t>(end - scratch)};
    }

  private:
    const Integer* numbers_;
    size_t size_;
};

// Lets other threads run during a long loop. For a few words, getting the lock back would take longer than the work.
class Unlocked {
  public:
    explicit Unlocked(size_t words) {
        if (words > 256) released_.emplace();
    }

  private:
    std::optional<nb::gil_scoped_release> released_;
};

// Every function takes its words last: the offsets and the text of strings, or the integers.
template <typename Words, typename... Text>
void bind_for(nb::module_& module, nb::class_<WordTable>& table) {
    using Items = Vector<const typename Words::Item>;
    module.def("hash_words", [](bool farmhash, Vector<uint64_t> hashes, Items items, Text... text) {
        const Unlocked unlocked(items.size());
        const Words words(items, text...);
        require(hashes.size() == words.size(), "there must be a hash for each word");
        const auto hash = farmhash ? fingerprint64 : murmur3;
        char scratch[kScratch];
        for (size_t index = 0; index < words.size(); ++index) hashes.data()[index] = hash(words.at(index, scratch));
    });
    table.def("add", [](WordTable& self, Vector<const int64_t> weights, Items items, Text... text) {
        const Unlocked unlocked(items.size());
        const Words words(items, text...);
        require(weights.size() == words.size(), "there must be a weight for each word");
        self.add(words, [counts = weights.data()](size_t index) { return counts[index]; });
    });
    table.def("add_once", [](WordTable& self, Items items, Text... text) {
        const Unlocked unlocked(items.size());
        self.add(Words(items, text...), [](size_t) { return int64_t{1}; });
    });
    table.def("find", [](const WordTable& self, Vector<int64_t> numbers, int64_t first, int64_t absent, Items items,
                         Text... text) {
        const Unlocked unlocked(items.size());
        const Words words(items, text...);
        require(numbers.size() == words.size(), "there must be a number for each word");
        self.find(words, first, absent, numbers.data());
    });
}

void rank(const WordTable& table, Vector<int64_t> numbers) {
    const Unlocked unlocked(numbers.size());
    const auto is_word = [&](int64_t number) { return static_cast<uint64_t>(number) < table.size(); };
    require(std::all_of(numbers.data(), numbers.data() + numbers.size(), is_word), "no word has such a number");
    rank_words(table, numbers.data(), numbers.size());
}

// Copies runs of bytes, each of `counts[i]` items of `width` bytes, from the item `sources[i]` to `targets[i]`.
void copy_runs(Bytes from, Vector<uint8_t> to, int64_t width, Vector<const int64_t> sources,
               Vector<const int64_t> targets, Vector<const int64_t> counts) {
    require(width > 0 && sources.size() == counts.size() && targets.size() == counts.size(), "the runs do not match");
    const Unlocked unlocked(counts.size());
    const int64_t from_items = static_cast<int64_t>(from.size()) / width;
    const int64_t to_items = static_cast<int64_t>(to.size()) / width;
    for (size_t run = 0; run < counts.size(); ++run) {
        const int64_t source = sources.data()[run], target = targets.data()[run], count = counts.data()[run];
        require(count >= 0 && source >= 0 && target >= 0 && count <= from_items - source && count <= to_items - target,
                "a run is out of bounds");
        std::copy_n(from.data() + source * width, count * width, to.data() + target * width);
    }
}

template <typename Items>
nb::bytes bytes_of(const Items& items) {
    return nb::bytes(items.data(), items.size() * sizeof items[0]);
}

}  // namespace

void bind_transforms(nb::module_& module) {
    nb::class_<WordTable> table(module, "WordTable");
    table.def(nb::init<>())
        .def("__len__", &WordTable::size)
        .def("text_size", [](const WordTable& self) { return self.text().size(); })
        .def("rank", &rank)
        .def("contents", [](const WordTable& self) {
            return nb::make_tuple(bytes_of(self.offsets()), bytes_of(self.text()), bytes_of(self.counts()));
        });
    module.def("copy_runs", &copy_runs);
    bind_for<Strings<int32_t>, Bytes>(module, table);
    bind_for<Strings<int64_t>, Bytes>(module, table);
    bind_for<Decimals<int64_t>>(module, table);
    bind_for<Decimals<uint64_t>>(module, table);
}

}  // namespace tfmeta
