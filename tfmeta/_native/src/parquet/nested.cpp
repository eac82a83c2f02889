// The pages of a leaf under lists or structs. Its levels tell of every feature on the way down to it.
#include "parquet/gatherer.h"
#include "parquet/leaf.h"

namespace tfmeta::parquet {
namespace {

constexpr int64_t kHitsForEachSuspect = 16;

uint64_t mixed(uint64_t signature, int64_t number) {
    signature = (signature + static_cast<uint64_t>(number) + 1) * 0x9E3779B97F4A7C15;
    return signature ^ (signature >> 32);
}

// Gives, word by word, the levels that repeat at most at one level, and are defined from `least` to below `beyond`.
auto where(const NestedPage& page, int repetition, int least, int beyond) {
    return [deeper = page.repetitions.at_least(repetition + 1), reached = page.definitions.at_least(least),
            passed = page.definitions.at_least(beyond)](int64_t word) {
        return reached[word] & ~(deeper[word] | passed[word]);
    };
}

// Counts the entries of one feature, and marks the rows in which they are null or have the wrong length.
class TierScreen {
  public:
    TierScreen(const LeafTarget& target, const Tier& tier, int64_t room)
        : tier_(tier), screen_(*tier.screen), beyond_(target.leaf.max_definition + 1), gatherer_(target, room) {
        const bool limits_lengths = tier.is_list && (screen_.shortest > 0 || screen_.longest < INT64_MAX);
        walks_lists_ = tier.is_list && (limits_lengths || tier.list_size || tier.is_shared);
        may_mark_ = limits_lengths || !screen_.allows_nulls || (&tier == &target.tiers.back() && tier.is_checked());
    }

    const Counts& counts() const { return counts_; }
    Gatherer& gatherer() { return gatherer_; }

    void take_page(const NestedPage& page) {
        const int64_t words = page.definitions.words();
        const auto mark = [this](int64_t place) { gatherer_.mark(place); };
        counts_.present += count_ones(words, where(page, tier_.repetition, tier_.present, beyond_));
        counts_.values += count_ones(words, where(page, tier_.item_repetition(), tier_.value, beyond_));
        if (!screen_.allows_nulls) each_one(words, where(page, tier_.repetition, tier_.expected, tier_.present), mark);
        if (tier_.is_list) check_repetitions(page);
        // Older versions of Arrow cannot read a null in the place of a list of fixed size.
        if (tier_.list_size) require(count_ones(words, where(page, tier_.repetition, tier_.slot, tier_.present)) == 0);
        // A null item does not count toward a list's length.
        if (tier_.is_list && (screen_.shortest > 0 || !screen_.allows_null_items))
            each_one(words, where(page, tier_.item_repetition(), tier_.item, tier_.value), mark);
        if (walks_lists_) on_wide_vectors([&] { walk_lists(page); });
        if (tier_.is_shared) on_wide_vectors([&] { sign_gaps(page); });
        if (may_mark_) gatherer_.take_page(page);
    }

    void end_chunk() {
        if (walks_lists_ && list_.is_present) check_length(list_.length, Gatherer::kOpenRow);
        counts_.signature += mixed(list_signature_, list_.length) ^ gap_signature_;
        list_ = {}, ends_in_item_ = false;
        gatherer_.end_row();
    }

  private:
    struct OpenList {
        int64_t length = 0;
        bool is_present = false;
    };

    // Only an item can go on with a list, and only after another.
    void check_repetitions(const NestedPage& page) {
        const uint64_t* going_on = page.repetitions.at_least(tier_.item_repetition());
        const uint64_t* items = page.definitions.at_least(tier_.item);
        uint64_t strays = going_on[0] & ~(items[0] & (items[0] << 1 | ends_in_item_));
        for (int64_t word = 1; word < page.definitions.words(); ++word)
            strays |= going_on[word] & ~(items[word] & (items[word] << 1 | items[word - 1] >> 63));
        require(strays == 0);
        ends_in_item_ = page.definitions[page.definitions.count() - 1] >= tier_.item;
    }

    void check_length(int64_t length, int64_t place) {
        require(length == tier_.list_size.value_or(length));
        if (!screen_.allows_length(length)) gatherer_.mark(place);
    }

    // A list ends where the next entry starts.
    void walk_lists(const NestedPage& page) {
        const auto starts_at = where(page, tier_.repetition, 0, beyond_);
        const auto items_at = where(page, tier_.item_repetition(), tier_.item, beyond_);
        const uint64_t* present = page.definitions.at_least(tier_.present);
        const int64_t shortest = std::max(screen_.shortest, tier_.list_size.value_or(0));
        const int64_t longest = std::min(screen_.longest, tier_.list_size.value_or(INT64_MAX));
        int64_t start = Gatherer::kOpenRow, items_before_start = -list_.length, items_before_word = 0;
        const auto is_present = [&] { return start < 0 ? list_.is_present : present[start / 64] >> (start & 63) & 1; };
        uint64_t signature = list_signature_;
        for (int64_t word = 0, words = page.definitions.words(); word < words; ++word) {
            const uint64_t items = items_at(word);
            for (uint64_t starts = starts_at(word); starts != 0; starts &= starts - 1) {
                const int64_t items_before = items_before_word + ones_in(items & ~starts & (starts - 1));
                const int64_t length = items_before - items_before_start;
                if ((length < shortest || length > longest) && is_present()) check_length(length, start);
                signature = mixed(signature, length);
                start = 64 * word + lowest_bit(starts), items_before_start = items_before;
            }
            items_before_word += ones_in(items);
        }
        list_ = {items_before_word - items_before_start, is_present() != 0};
        list_signature_ = signature;
    }

    // Where an entry is null or empty, or an item null. Places count only the levels that every leaf of the tier has.
    void sign_gaps(const NestedPage& page) {
        Ranks deeper(page.repetitions.at_least(tier_.item_repetition() + 1));
        const auto sign = [&](int64_t place) {
            const int64_t own_place = own_levels_ + place - deeper.ones_before(place);
            gap_signature_ = mixed(gap_signature_, own_place * (kHighestLevel + 1) + page.definitions[place]);
        };
        const int64_t count = page.definitions.count();
        each_one(page.definitions.words(), where(page, tier_.item_repetition(), tier_.expected, tier_.value), sign);
        own_levels_ += count - deeper.ones_before(count);
    }

    const Tier& tier_;
    const Screen& screen_;
    int beyond_;
    Gatherer gatherer_;
    bool walks_lists_, may_mark_;
    Counts counts_;
    OpenList list_;
    bool ends_in_item_ = false;
    int64_t own_levels_ = 0;
    uint64_t list_signature_ = 0, gap_signature_ = 0;
};

class NestedScreen final : public LeafScreen {
  public:
    NestedScreen(const LeafTarget& target, int64_t room) : leaf_(target.leaf), room_(room) {
        tiers_.reserve(target.tiers.size());
        for (const Tier& tier : target.tiers) tiers_.emplace_back(target, tier, room);
    }

    void take_page(const Page& page, ValueScreen& values, Workspace& workspace) override {
        const Levels repetitions(page.repetitions, leaf_.max_repetition, page.count, workspace.repetitions);
        const Levels definitions(page.definitions, leaf_.max_definition, page.count, workspace.definitions);
        const NestedPage nested{page, repetitions, definitions, values, rows_};
        const uint64_t* valid = definitions.at_least(leaf_.max_definition);
        const int64_t count = count_ones(definitions.words(), [=](int64_t word) { return valid[word]; });
        const std::vector<Hit>& hits = values.hits(page, count, room_ * kHitsForEachSuspect);
        on_wide_vectors([&] {
            Ranks ranks(valid);
            for (const Hit& hit : hits) tiers_.back().gatherer().mark(ranks.place_of(hit.place));
        });
        for (TierScreen& tier : tiers_) tier.take_page(nested);
        rows_ += count_ones(definitions.words(), where(nested, 0, 0, leaf_.max_definition + 1));
    }

    void end_chunk() override {
        for (TierScreen& tier : tiers_) tier.end_chunk();
    }

    int64_t rows() const override { return rows_; }
    const Counts& counts(size_t tier) const override { return tiers_[tier].counts(); }
    Excerpt& excerpt(size_t tier) override { return tiers_[tier].gatherer().excerpt(); }

  private:
    const Leaf& leaf_;
    int64_t room_, rows_ = 0;
    std::vector<TierScreen> tiers_;
};

}  // namespace

std::unique_ptr<LeafScreen> nested_screen(const LeafTarget& target, int64_t room) {
    return std::make_unique<NestedScreen>(target, room);
}

}  // namespace tfmeta::parquet
