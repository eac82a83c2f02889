#include "parquet/targets.h"

#include <cstdlib>

#include "parquet/runs.h"

namespace tfmeta::parquet {
namespace {

// Only types whose values Arrow takes as they are stored.
Reading reading_of(const ArrowSchema& type, const Leaf& leaf, Screen& screen) {
    std::string_view format = type.format;
    if (type.dictionary != nullptr) {  // Arrow fails if a file has more words than narrow codes can count.
        require(format.find_first_of("iIlL") == 0 && leaf.type == kByteArray);
        format = type.dictionary->format;
    }
    const auto is = [&](int kind, Physical stored, std::initializer_list<std::string_view> formats) {
        const bool is_wanted = screen.kind == kind || screen.kind == Screen::kAnything;
        return is_wanted && leaf.type == stored && std::count(formats.begin(), formats.end(), format);
    };
    if (is(Screen::kBytes, kByteArray, {"u", "U", "vu"})) return Reading::kText;
    if (is(Screen::kBytes, kByteArray, {"z", "Z", "vz"})) return Reading::kBinary;
    if (is(Screen::kFloat, kFloat, {"f"})) return Reading::kFloat;
    if (is(Screen::kFloat, kDouble, {"g"})) return Reading::kDouble;
    if (is(Screen::kInt, kBoolean, {"b"}) && screen.allows_booleans()) return Reading::kBoolean;
    if (is(Screen::kInt, kInt32, {"I"})) return Reading::kUint32;
    if (is(Screen::kInt, kInt32, {"i", "tdD"})) return Reading::kInt32;
    if (is(Screen::kInt, kInt32, {"c", "C", "s", "S"})) {  // Arrow cuts off the bits of a value that is too wide.
        const int64_t span = format == "c" || format == "C" ? 1 << 8 : 1 << 16;
        const int64_t lowest = format == "c" || format == "s" ? -span / 2 : 0, highest = lowest + span - 1;
        screen.least = std::max(screen.least.value_or(lowest), lowest);
        screen.most = std::min(screen.most.value_or(highest), highest);
        return Reading::kInt32;
    }
    if (is(Screen::kInt, kInt64, {"L"})) return Reading::kUint64;
    format = format.substr(0, 2);
    require(is(Screen::kInt, kInt64, {"l", "ts", "tD"}));
    return Reading::kInt64;
}

int is_nullable(const ArrowSchema& type) { return (type.flags & 2) != 0; }  // ARROW_FLAG_NULLABLE

// Python calls a map's fields "key" and "value", whatever the file calls them.
bool is_plain_map(const ArrowSchema& type) {
    if (std::string_view(type.format) != "+m") return false;
    ArrowSchema* const* pair = type.children[0]->children;
    return name_of(*pair[0]) == "key" && name_of(*pair[1]) == "value";
}

// Goes down a column's type, and works out the levels as a writer of Parquet does.
class Descent {
  public:
    Descent(size_t first, const std::vector<Leaf>& leaves) : next_leaf_(first), leaves_(leaves) {}

    Target target;

    void take_feature(const ArrowSchema& type, const Screen& screen, int64_t field) {
        const Tier& tier = tiers_.emplace_back(tier_of(type, screen, field));
        require(tier.value <= kHighestLevel && (tier.is_list || screen.allows_length(1)));
        const ArrowSchema& values = tier.is_list ? *type.children[0] : type;
        if (std::string_view(values.format) == "+s") {
            take_struct(values, screen);
        } else {
            take_leaf(values, screen);
        }
        tiers_.pop_back();
    }

  private:
    Tier tier_of(const ArrowSchema& type, const Screen& screen, int64_t field) {
        Tier tier;
        tier.screen = &screen, tier.number = target.features++, tier.field = field;
        if (!tiers_.empty()) {
            const Tier& above = tiers_.back();
            tier.repetition = above.item_repetition();
            tier.slot = above.is_list ? above.item : above.slot;
            tier.expected = above.value;
        }
        const std::string_view format = type.format;
        if (format.substr(0, 3) == "+w:") tier.list_size = std::atoll(type.format + 3);
        tier.is_list = format == "+l" || format == "+L" || tier.list_size || is_plain_map(type);
        tier.present = tier.expected + is_nullable(type);
        tier.item = tier.present + tier.is_list;
        tier.value = tier.item + (tier.is_list && is_nullable(*type.children[0]));
        return tier;
    }

    void take_struct(const ArrowSchema& type, const Screen& screen) {
        const bool is_checked = screen.kind != Screen::kAnything;
        require(type.n_children > 0 && (!is_checked || screen.takes_fields_of(type)));
        const size_t depth = tiers_.size() - 1, first = target.leaves.size();
        for (int64_t field = 0; field < type.n_children; ++field) {
            const ArrowSchema& child = *type.children[field];
            take_feature(child, is_checked ? *screen.field(name_of(child)) : screen, field);
        }
        for (size_t leaf = first; leaf < target.leaves.size(); ++leaf)
            target.leaves[leaf].tiers[depth].is_shared = target.leaves.size() - first > 1;
    }

    void take_leaf(const ArrowSchema& type, Screen screen) {
        require(next_leaf_ < leaves_.size());
        const Leaf& leaf = leaves_[next_leaf_];
        const Tier& tier = tiers_.back();
        require(leaf.max_definition == tier.value && leaf.max_repetition == tier.item_repetition());
        require(leaf.item_level == (tier.is_list ? tier.item : tier.slot));
        const Reading reading = reading_of(type, leaf, screen);
        target.leaves.push_back({next_leaf_++, leaf, screen, reading, tiers_});
    }

    size_t next_leaf_;
    const std::vector<Leaf>& leaves_;
    std::vector<Tier> tiers_;
};

}  // namespace

Target target_of(const ArrowSchema& type, size_t first, const std::vector<Leaf>& leaves, const Screen& screen) {
    require(screen.kind != Screen::kAnything);
    Descent descent(first, leaves);
    descent.take_feature(type, screen, 0);
    return std::move(descent.target);
}

}  // namespace tfmeta::parquet
