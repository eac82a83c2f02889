// Decodes the usual columns of a Parquet file to Arrow's buffers. It never reports damage: a column that is in any way
// unusual is declined, and left for Arrow to read or refuse. _native/decoder.py wraps it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <utility>

#include "decoder/chunk_decoder.h"
#include "parquet/python_codecs.h"

namespace nb = nanobind;

namespace tfmeta::parquet {
namespace {

constexpr int64_t kMostGuessedBytes = 64 << 20;

// Memory from Arrow's pool. Getting it takes the GIL, so all that will likely be needed is reserved beforehand.
class ArrowOutput final : public Output {
  public:
    explicit ArrowOutput(nb::handle allocate) : allocate_(allocate) {}

    // None if nothing was ever reserved.
    nb::object finished() { return buffer_.is_none() ? buffer_ : buffer_.attr("slice")(0, size()); }

  private:
    uint8_t* moved(const uint8_t* old, int64_t size, int64_t capacity) override {
        nb::gil_scoped_acquire locked;
        nb::object larger = allocate_(capacity);
        auto* const data = reinterpret_cast<uint8_t*>(nb::cast<std::uintptr_t>(larger.attr("address")));
        if (size > 0) std::memcpy(data, old, static_cast<size_t>(size));
        buffer_ = std::move(larger);
        return data;
    }

    nb::handle allocate_;
    nb::object buffer_ = nb::none();
};

template <typename Item>
nb::object copied(nb::handle allocate, const Item* items, size_t count) {
    ArrowOutput output(allocate);
    std::copy_n(items, count, output.append<Item>(static_cast<int64_t>(count)));
    return output.finished();
}

struct FileDecoder {
    // The file is `content`, or else the `size` bytes of an open `descriptor`. The caller keeps both alive.
    FileDecoder(int descriptor, std::uintptr_t content, int64_t size, nb::callable unzstd, nb::callable crc32,
                nb::callable allocate)
        : file{descriptor, reinterpret_cast<const uint8_t*>(content), size}, codecs(unzstd, crc32), allocate(allocate) {
        try {
            footer = read_footer(file);
        } catch (const Declined&) {  // With no groups, it declines every column.
        }
    }

    File file;
    PythonCodecs codecs;
    nb::callable allocate;
    Footer footer;
};

// The leaf; its physical type; the kind and width of a slot; whether it is text; the width of the lists' offsets and
// their fixed size; and about how many bytes of strings the chunk has.
using Request = std::tuple<size_t, int64_t, int, int64_t, bool, int64_t, int64_t, int64_t>;

// Some columns of one row group. One thread at a time may use it.
class GroupDecoder {
  public:
    GroupDecoder(const GroupDecoder&) = delete;
    GroupDecoder(const FileDecoder& file, size_t number, int64_t rows, const std::vector<Request>& requests)
        : allocate_(file.allocate), rows_(rows), columns_(requests.size()) {
        const Footer& footer = file.footer;
        if (number >= footer.groups.size() || footer.groups[number].rows != rows) return;
        for (size_t place = 0; place < requests.size(); ++place) {
            const auto [leaf, stored, slot, width, is_text, offset_width, list_size, text_bytes] = requests[place];
            Column& column = columns_[place];
            column.form = {{stored, static_cast<Slot>(slot), width, is_text}, offset_width, list_size};
            try {
                require(leaf < footer.leaves.size());
                const Chunk& chunk = footer.groups[number].chunks[leaf];
                column.levels = chunk.values, column.text_bytes = text_bytes;
                column.decoder = std::make_unique<ChunkDecoder>(file.file, footer.leaves[leaf], chunk, file.codecs,
                                                                column.form, rows);
            } catch (const Declined&) {
            }
        }
    }

    // The next rows of each column: None from when it is declined, or else the tuple of `finished`.
    nb::list take(int64_t rows) {
        if (rows < 1 || rows > rows_) throw nb::value_error("the row group has no such number of rows");
        std::deque<Batch> batches;
        for (Column& column : columns_) reserve(column, rows, batches.emplace_back(allocate_));
        {
            nb::gil_scoped_release unlocked;
            for (size_t place = 0; place < columns_.size(); ++place) decode(columns_[place], rows, batches[place]);
        }
        nb::list results;
        for (size_t place = 0; place < columns_.size(); ++place)
            results.append(columns_[place].decoder ? finished(columns_[place], batches[place]) : nb::none());
        return results;
    }

  private:
    struct Column {
        Form form{};
        int64_t levels = 0, text_bytes = 0;
        std::unique_ptr<ChunkDecoder> decoder;
        bool gave_words = false;
    };

    struct Batch {
        explicit Batch(nb::handle allocate) : offsets(allocate), slots(allocate), text(allocate) {}

        ArrowOutput offsets, slots, text;
        Decoded decoded{offsets, slots, text, {}, {}};
        std::vector<uint8_t> list_bitmap, item_bitmap;
    };

    void reserve(const Column& column, int64_t rows, Batch& batch) const {
        if (!column.decoder) return;
        const double share = std::min(1.125 * static_cast<double>(rows) / static_cast<double>(rows_), 1.0);
        const auto likely = [=](int64_t count, int64_t width) {
            const double bytes = (share * static_cast<double>(count) + 1) * static_cast<double>(width);
            return static_cast<int64_t>(std::clamp(bytes, 0.0, double{kMostGuessedBytes}));
        };
        const Form& form = column.form;
        const int64_t width = form.values.width;
        if (form.offset_width) batch.offsets.reserve((rows + 1) * form.offset_width);
        batch.slots.reserve(form.offset_width ? likely(column.levels, width) : (rows + 1) * width);
        if (form.values.slot == Slot::kEnd) batch.text.reserve(likely(column.text_bytes, 1));
    }

    static void decode(Column& column, int64_t rows, Batch& batch) {
        if (!column.decoder) return;
        try {
            column.decoder->take(rows, batch.decoded);
            batch.list_bitmap = batch.decoded.lists.bitmap(), batch.item_bitmap = batch.decoded.items.bitmap();
        } catch (const Declined&) {
            column.decoder.reset();
        }
    }

    // The lists' bitmap and offsets; the items' number, nulls, bitmap, slots and text; and in a chunk's first batch of
    // codes, the number, offsets and text of its words.
    nb::object finished(Column& column, Batch& batch) const {
        const auto bitmap = [&](const std::vector<uint8_t>& bits) {
            return bits.empty() ? nb::none() : copied(allocate_, bits.data(), bits.size());
        };
        nb::object dictionary = nb::none();
        if (column.form.values.slot == Slot::kCode && !std::exchange(column.gave_words, true)) {
            const auto& [offsets, text] = column.decoder->words();
            dictionary = nb::make_tuple(offsets.size() - 1, copied(allocate_, offsets.data(), offsets.size()),
                                        copied(allocate_, text.data(), static_cast<size_t>(offsets.back())));
        }
        const Validity& items = batch.decoded.items;
        return nb::make_tuple(bitmap(batch.list_bitmap), batch.offsets.finished(), items.size(), items.nulls(),
                              bitmap(batch.item_bitmap), batch.slots.finished(), batch.text.finished(), dictionary);
    }

    nb::handle allocate_;
    int64_t rows_;
    std::vector<Column> columns_;
};

}  // namespace
}  // namespace tfmeta::parquet

namespace tfmeta {

void bind_decoder(nb::module_& module) {
    using namespace parquet;
    nb::class_<FileDecoder>(module, "FileDecoder")
        .def(nb::init<int, std::uintptr_t, int64_t, nb::callable, nb::callable, nb::callable>());
    nb::class_<GroupDecoder>(module, "GroupDecoder")
        .def(nb::init<const FileDecoder&, size_t, int64_t, const std::vector<Request>&>(), nb::keep_alive<1, 2>())
        .def("take", &GroupDecoder::take);
}

}  // namespace tfmeta
