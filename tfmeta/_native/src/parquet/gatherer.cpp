#include "parquet/gatherer.h"

namespace tfmeta::parquet {
namespace {

constexpr int64_t kBytesForEachSuspect = 512, kMostBytes = 16 << 20;
constexpr int64_t kLongestOpenRow = 4096;  // Copying longer ones on a chance would cost more than it saves.

bool starts_row(const Levels& repetitions, int64_t place) {
    return (repetitions.at_least(1)[place / 64] >> (place & 63) & 1) == 0;
}

// The start of the row that a place is in, or 0 if that is in an earlier page.
int64_t row_start(const Levels& repetitions, int64_t place) {
    while (place > 0 && !starts_row(repetitions, place)) --place;
    return place;
}

// The start of the first row from a place on, or else the end of the page.
int64_t next_row_start(const Levels& repetitions, int64_t place) {
    const uint64_t* going_on = repetitions.at_least(1);
    int64_t word = place / 64;
    uint64_t starts = ~going_on[word] & ~before(place);
    while (starts == 0) starts = ~going_on[++word];
    return 64 * word + lowest_bit(starts);
}

}  // namespace

Gatherer::Gatherer(const LeafTarget& target, int64_t room)
    : target_(target), room_(room), most_bytes_(std::min(room * kBytesForEachSuspect, kMostBytes)) {}

void Gatherer::mark(int64_t place) {
    if (place == kOpenRow) return void(is_open_row_marked_ = true);
    marks_.push_back(place);
    require(static_cast<int64_t>(marks_.size()) <= most_bytes_ / 8);
}

// The rest of the open row, each row with a mark, and the last row.
std::vector<Gatherer::Piece> Gatherer::pieces_of(const Levels& repetitions) {
    std::vector<Piece> pieces;
    const auto add = [&](int64_t place, bool is_kept) {
        if (pieces.empty() || place >= pieces.back().stop)
            pieces.push_back({row_start(repetitions, place), next_row_start(repetitions, place + 1), false});
        pieces.back().is_kept |= is_kept;
    };
    if (!starts_row(repetitions, 0)) add(0, false);
    std::sort(marks_.begin(), marks_.end());
    for (const int64_t place : marks_) add(place, true);
    marks_.clear();
    add(repetitions.count() - 1, false);
    return pieces;
}

void Gatherer::take_page(const NestedPage& page) {
    const std::vector<Piece> pieces = pieces_of(page.repetitions);
    const auto is_copied = [&](const Piece& piece) {
        const bool is_marked = piece.is_kept || (is_open_row_marked_ && !starts_row(page.repetitions, piece.start));
        return is_marked || piece.stop - piece.start <= kLongestOpenRow;
    };
    std::vector<Hit> values;
    std::vector<bool> are_copied;
    Ranks value_ranks(page.definitions.at_least(target_.leaf.max_definition));
    for (const Piece& piece : pieces) {
        are_copied.push_back(is_copied(piece));
        if (!are_copied.back()) continue;
        const int64_t first = value_ranks.ones_before(piece.start), last = value_ranks.ones_before(piece.stop);
        require(static_cast<int64_t>(values.size()) + last - first <= most_bytes_ / 4);
        for (int64_t place = first; place < last; ++place) values.push_back({place, {}});
    }
    page.values.pick(page.page, values);

    const Hit* value = values.data();
    Ranks going_on(page.repetitions.at_least(1));
    for (size_t number = 0; number < pieces.size(); ++number) {
        const Piece& piece = pieces[number];
        if (starts_row(page.repetitions, piece.start))
            start_row(page.rows_before + piece.start - going_on.ones_before(piece.start));
        is_open_row_marked_ |= piece.is_kept;
        is_open_row_whole_ &= are_copied[number];
        if (are_copied[number]) copy(page, piece, value);
    }
}

void Gatherer::start_row(int64_t row) {
    end_row();
    excerpt_.rows.push_back(row);
}

// A row that is too large to keep is not copied to its end, which matters only if it is marked.
void Gatherer::copy(const NestedPage& page, Piece piece, const Hit*& value) {
    const Leaf& leaf = target_.leaf;
    const int64_t width = width_of(target_.reading);
    for (int64_t place = piece.start; place < piece.stop; ++place) {
        const uint8_t definition = page.definitions[place];
        const Hit* own = definition == leaf.max_definition ? value++ : nullptr;
        is_open_row_whole_ &= excerpt_.size() <= most_bytes_;
        if (!is_open_row_whole_) continue;
        excerpt_.repetitions.push_back(page.repetitions[place]);
        excerpt_.definitions.push_back(definition);
        if (own != nullptr) {
            excerpt_.add_value(own->bytes, width);
        } else if (definition >= leaf.item_level) {
            excerpt_.add_null(width);
        }
    }
}

void Gatherer::end_row() {
    Sizes& kept = before_open_row_;
    if (is_open_row_marked_) {
        require(is_open_row_whole_ && static_cast<int64_t>(excerpt_.rows.size()) <= room_);
        kept = {excerpt_.rows.size(), excerpt_.offsets.size(), excerpt_.is_valid.size(), excerpt_.definitions.size(),
                excerpt_.values.size()};
    } else {
        excerpt_.rows.resize(kept.rows);
        excerpt_.offsets.resize(kept.offsets);
        excerpt_.is_valid.resize(kept.slots);
        excerpt_.repetitions.resize(kept.levels);
        excerpt_.definitions.resize(kept.levels);
        excerpt_.values.resize(kept.values);
    }
    is_open_row_marked_ = false, is_open_row_whole_ = true;
}

}  // namespace tfmeta::parquet
