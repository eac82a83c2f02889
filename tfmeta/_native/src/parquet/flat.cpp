// The pages of a column that has one value in a row, or none.
#include "parquet/leaf.h"
#include "parquet/levels.h"

namespace tfmeta::parquet {
namespace {

constexpr int64_t kBytesForEachSuspect = 64;

class FlatScreen final : public LeafScreen {
  public:
    FlatScreen(const LeafTarget& target, int64_t room)
        : target_(target), width_(width_of(target.reading)), room_(room) {}

    void take_page(const Page& page, ValueScreen& values, Workspace& workspace) override {
        int64_t present = page.count;
        if (target_.leaf.max_definition == 0 || has_no_nulls(page.definitions, page.count)) {
            add(values.hits(page, present, room_));
        } else {
            const Levels levels(page.definitions, 1, page.count, workspace.definitions);
            present = count_ones(levels.words(), [bits = levels.at_least(1)](int64_t word) { return bits[word]; });
            add(among_nulls(values.hits(page, present, room_), levels, page.count - present));
        }
        rows_ += page.count, counts_.present += present, counts_.values += present;
    }

    int64_t rows() const override { return rows_; }
    const Counts& counts(size_t) const override { return counts_; }
    Excerpt& excerpt(size_t) override { return excerpt_; }

  private:
    // The hits at their places among all the levels. A null that is not allowed is one too, with no bytes at all.
    const std::vector<Hit>& among_nulls(const std::vector<Hit>& hits, const Levels& levels, int64_t nulls) {
        const uint64_t *all = levels.at_least(0), *valid = levels.at_least(1);
        placed_ = hits;
        on_wide_vectors([&] {
            Ranks ranks(valid);
            for (Hit& hit : placed_) hit.place = ranks.place_of(hit.place);
        });
        if (target_.screen.allows_nulls) return placed_;
        require(nulls <= room_);
        const auto add_null = [this](int64_t place) { placed_.push_back({place, {}}); };
        each_one(levels.words(), [=](int64_t word) { return all[word] & ~valid[word]; }, add_null);
        const auto is_earlier = [](const Hit& one, const Hit& other) { return one.place < other.place; };
        std::inplace_merge(placed_.begin(), placed_.end() - nulls, placed_.end(), is_earlier);
        return placed_;
    }

    void add(const std::vector<Hit>& hits) {
        if (hits.empty()) return;
        const size_t known = excerpt_.rows.size(), count = hits.size();
        require(static_cast<int64_t>(known + count) <= room_);
        excerpt_.rows.resize(known + count);
        excerpt_.is_valid.resize(known + count);
        int64_t* const rows = excerpt_.rows.data() + known;
        uint8_t* const is_valid = excerpt_.is_valid.data() + known;
        const Hit* const hit = hits.data();
        for (size_t i = 0; i < count; ++i) rows[i] = rows_ + hit[i].place, is_valid[i] = hit[i].bytes.data() != nullptr;
        if (width_ == 0) return add_strings(hits);
        // Booleans are only ever suspect as nulls, whose slots stay 0.
        excerpt_.values.resize((known + count) * static_cast<size_t>(width_));
        char* const values = excerpt_.values.data() + known * static_cast<size_t>(width_);
        for (size_t i = 0; width_ == 4 && i < count; ++i)
            if (is_valid[i]) std::memcpy(values + 4 * i, hit[i].bytes.data(), 4);
        for (size_t i = 0; width_ == 8 && i < count; ++i)
            if (is_valid[i]) std::memcpy(values + 8 * i, hit[i].bytes.data(), 8);
    }

    void add_strings(const std::vector<Hit>& hits) {
        constexpr size_t kShort = 16;  // A move of a fixed size needs no call, and a page has slack for it.
        size_t size = excerpt_.values.size(), total = size;
        for (const Hit& hit : hits) excerpt_.offsets.push_back(static_cast<int64_t>(total += hit.bytes.size()));
        require(static_cast<int64_t>(total) <= room_ * kBytesForEachSuspect);
        excerpt_.values.resize(total + kShort);
        char* const text = excerpt_.values.data();
        for (const Hit& hit : hits) {
            if (!hit.bytes.empty()) std::memcpy(text + size, hit.bytes.data(), kShort);
            if (hit.bytes.size() > kShort) std::memcpy(text + size, hit.bytes.data(), hit.bytes.size());
            size += hit.bytes.size();
        }
        excerpt_.values.resize(total);
    }

    const LeafTarget& target_;
    int64_t width_, room_, rows_ = 0;
    Counts counts_;
    Excerpt excerpt_;
    std::vector<Hit> placed_;
};

}  // namespace

std::unique_ptr<LeafScreen> flat_screen(const LeafTarget& target, int64_t room) {
    return std::make_unique<FlatScreen>(target, room);
}

}  // namespace tfmeta::parquet
