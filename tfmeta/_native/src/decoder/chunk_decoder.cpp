#include "decoder/chunk_decoder.h"

#include <limits>

namespace tfmeta::parquet {
namespace {

// A chunk that is read in one batch passes it on to the next, while it is still in the cache.
thread_local std::unique_ptr<Workspace> spare_workspace;

}  // namespace

ChunkDecoder::ChunkDecoder(const File& file, const Leaf& leaf, const Chunk& chunk, const Codecs& codecs,
                           const Form& form, int64_t rows)
    : file_(file), leaf_(leaf), chunk_(chunk), codecs_(codecs), form_(form), values_(form.values), rows_left_(rows) {
    require(chunk.is_plain && leaf.type == form.values.stored);
    if (form.offset_width == 0) {
        require(leaf.max_repetition == 0 && leaf.max_definition <= 1);
    } else {
        require(leaf.max_repetition == 1 && leaf.item_level <= 2 && leaf.max_definition <= leaf.item_level + 1);
    }
}

void ChunkDecoder::take(int64_t rows, Decoded& decoded) {
    require(rows > 0 && rows <= rows_left_);
    if (!pages_) {
        workspace_ = spare_workspace ? std::move(spare_workspace) : std::make_unique<Workspace>();
        pages_.emplace(file_, leaf_, chunk_, codecs_, *workspace_);
    }
    if (form_.values.slot == Slot::kEnd) std::fill_n(decoded.slots.append<uint8_t>(form_.values.width), 8, 0);
    if (form_.offset_width == 0) {
        take_flat(rows, decoded);
    } else {
        form_.offset_width == 4 ? take_lists<int32_t>(rows, decoded) : take_lists<int64_t>(rows, decoded);
    }
    if ((rows_left_ -= rows) > 0) return;
    require(!has_levels() && levels_seen_ == chunk_.values);
    pages_.reset();
    workspace_->trim();
    spare_workspace = std::move(workspace_);
}

// Whether any are left. If so, the current page has some.
bool ChunkDecoder::has_levels() {
    while (done_ == count_ && pages_->has_more()) {
        const Page page = pages_->next();
        if (page.is_dictionary) {
            require(levels_seen_ == 0);
            values_.take_dictionary(page);
        } else {
            start_page(page);
        }
    }
    return done_ < count_;
}

void ChunkDecoder::start_page(const Page& page) {
    done_ = 0, count_ = page.count, levels_seen_ += page.count;
    require(count_ > 0 && levels_seen_ <= chunk_.values);
    values_.start_page(page);
    const bool is_flat = leaf_.max_repetition == 0;
    if (!is_flat) repetitions_ = read_levels(page.repetitions, 1, count_, workspace_->repetitions);
    definitions_ = is_flat && (leaf_.max_definition == 0 || has_no_nulls(page.definitions, count_))
                       ? nullptr
                       : read_levels(page.definitions, leaf_.max_definition, count_, workspace_->definitions);
}

void ChunkDecoder::take_flat(int64_t rows, Decoded& decoded) {
    while (rows > 0) {
        require(has_levels());
        const int64_t count = std::min(rows, count_ - done_);
        const uint8_t* const flags = definitions_ ? definitions_ + done_ : nullptr;
        if (flags == nullptr) decoded.items.add_valid(count);
        values_.take(flags ? decoded.items.add(flags, count) : count, count, flags, decoded.slots, decoded.text);
        done_ += count, rows -= count;
    }
}

// A list may go on in the next page, so the last ends only where another starts, or with the chunk.
template <typename Offset>
void ChunkDecoder::take_lists(const int64_t rows, Decoded& decoded) {
    Offset* const offsets = decoded.offsets.append<Offset>(rows + 1);
    std::vector<uint8_t> flags(static_cast<size_t>(rows + 1));
    uint8_t* const is_there = flags.data();
    const int item_level = leaf_.item_level;
    int64_t row = 0, items = 0;
    int was_item = 0, is_stray = 0;
    for (bool is_full = false; !is_full && has_levels();) {
        const uint8_t *const repetitions = repetitions_, *const definitions = definitions_;
        const int64_t first = done_, count = count_;
        int64_t at = first;
        // Every level writes the next row's entries, and one that starts a row leaves them.
        for (; at < count && (row < rows || repetitions[at]); ++at) {
            const int goes_on = repetitions[at], level = definitions[at], is_item = level >= item_level;
            offsets[row] = static_cast<Offset>(items);
            is_there[row] = level >= item_level - 1;
            is_stray |= goes_on & ~(is_item & was_item);  // Only an item can go on with a list, and only after another.
            row += 1 - goes_on, items += is_item, was_item = is_item;
        }
        require(!is_stray && items <= std::numeric_limits<Offset>::max());
        take_items(first, at - first, decoded);
        done_ = at, is_full = at < count;
    }
    require(row == rows);
    offsets[rows] = static_cast<Offset>(items);
    decoded.lists.add(is_there, rows);
    if (form_.list_size < 0) return;
    for (row = 0; row < rows; ++row) require(is_there[row] && offsets[row + 1] - offsets[row] == form_.list_size);
}

// Those among `count` levels of the page.
void ChunkDecoder::take_items(int64_t first, int64_t count, Decoded& decoded) {
    const uint8_t* const levels = definitions_ + first;
    const auto value = static_cast<uint8_t>(leaf_.max_definition), item = static_cast<uint8_t>(leaf_.item_level);
    const auto [items, values] = on_wide_vectors([=] {
        uint32_t items = 0, values = 0;
        uint8_t highest = 0;
        for (int64_t i = 0; i < count; ++i)
            items += levels[i] >= item, values += levels[i] == value, highest = std::max(highest, levels[i]);
        require(highest <= value);
        return std::pair<int64_t, int64_t>(items, values);
    });
    std::vector<uint8_t> flags;
    if (items == values) {
        decoded.items.add_valid(items);
    } else {
        flags.resize(static_cast<size_t>(items + 1));
        for (int64_t i = 0, next = 0; i < count; next += levels[i++] >= item) flags[next] = levels[i] == value;
        decoded.items.add(flags.data(), items);
    }
    values_.take(values, items, flags.data(), decoded.slots, decoded.text);
}

}  // namespace tfmeta::parquet
