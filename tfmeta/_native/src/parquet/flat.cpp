// The pages of a column that has one value in a row, or none.
#include "parquet/leaf.h"
#include "parquet/levels.h"

namespace tfmeta::parquet {
namespace {

constexpr int64_t kBytesForEachSuspect = 80;

// Whether a page's definition levels are one run of 1, as writers give them where no value is null.
bool is_full(Bytes levels, int64_t count) {
    bool are_ones = false;
    const auto repeated = [&](int64_t, uint32_t level) { are_ones = level == 1; };
    return take_run(levels, 1, count, repeated, [](int64_t, const uint8_t*) {}) == count && are_ones;
}

class FlatScreen final : public LeafScreen {
  public:
    FlatScreen(const LeafTarget& target, int64_t room)
        : target_(target), width_(width_of(target.reading)), room_(room) {}

    void take_page(const Page& page, ValueScreen& values, Workspace& workspace) override {
        int64_t present = page.count;
        if (target_.leaf.max_definition == 0 || is_full(page.definitions, page.count)) {
            for (const Hit& hit : values.hits(page, present, room_)) add_value(hit.place, hit.bytes);
        } else {
            const Levels levels(page.definitions, 1, page.count, workspace.definitions);
            present = count_ones(levels.words(), [bits = levels.at_least(1)](int64_t word) { return bits[word]; });
            add_among_nulls(values.hits(page, present, room_), levels);
        }
        require(static_cast<int64_t>(excerpt_.rows.size()) <= room_);
        rows_ += page.count, counts_.present += present, counts_.values += present;
    }

    int64_t rows() const override { return rows_; }
    const Counts& counts(size_t) const override { return counts_; }
    Excerpt& excerpt(size_t) override { return excerpt_; }

  private:
    void add_value(int64_t place, std::string_view bytes) {
        excerpt_.rows.push_back(rows_ + place);
        excerpt_.add_value(bytes, width_);
        require(excerpt_.size() <= room_ * kBytesForEachSuspect);
    }

    void add_among_nulls(const std::vector<Hit>& hits, const Levels& levels) {
        const uint64_t *all = levels.at_least(0), *valid = levels.at_least(1);
        Ranks ranks(valid);
        auto next = hits.begin();
        const auto add_hits_before = [&](int64_t values) {
            for (; next != hits.end() && next->place < values; ++next)
                add_value(ranks.place_of(next->place), next->bytes);
        };
        int64_t nulls = 0;
        const auto add_null = [&](int64_t place) {
            add_hits_before(place - nulls);
            require(++nulls <= room_);
            excerpt_.rows.push_back(rows_ + place);
            excerpt_.add_null(width_);
        };
        if (!target_.screen.allows_nulls)
            each_one(levels.words(), [=](int64_t word) { return all[word] & ~valid[word]; }, add_null);
        add_hits_before(levels.count());
    }

    const LeafTarget& target_;
    int64_t width_, room_, rows_ = 0;
    Counts counts_;
    Excerpt excerpt_;
};

}  // namespace

std::unique_ptr<LeafScreen> flat_screen(const LeafTarget& target, int64_t room) {
    return std::make_unique<FlatScreen>(target, room);
}

}  // namespace tfmeta::parquet
