#include "parquet/column.h"

namespace tfmeta::parquet {
namespace {

constexpr int64_t kLevelsForEachByte = 4096;  // A few bytes can claim millions, and this loop cannot be interrupted.

void take_chunk(Pages pages, const Chunk& chunk, int64_t rows, const LeafTarget& target, LeafScreen& screen,
                Workspace& workspace) {
    require(chunk.values / kLevelsForEachByte <= chunk.size);
    ValueScreen values(target.screen, target.reading, !target.is_flat());
    const int64_t rows_before = screen.rows();
    int64_t levels = 0;
    while (pages.has_more()) {
        const Page page = pages.next();
        if (page.is_dictionary) {
            require(levels == 0);
            values.take_dictionary(page);
            continue;
        }
        levels += page.count;
        require(page.count > 0 && levels <= chunk.values);
        screen.take_page(page, values, workspace);
        require(screen.rows() - rows_before <= rows);
    }
    screen.end_chunk();
    require(levels == chunk.values && screen.rows() - rows_before == rows);
}

}  // namespace

ColumnScreen::ColumnScreen(const Target& target, int64_t room) : target_(target) {
    for (const LeafTarget& leaf : target.leaves)
        leaves_.push_back(leaf.is_flat() ? flat_screen(leaf, room) : nested_screen(leaf, room));
}

void ColumnScreen::take_group(const File& file, const Group& group, const Codecs& codecs, Workspace& workspace) {
    for (size_t place = 0; place < leaves_.size(); ++place) {
        const LeafTarget& target = target_.leaves[place];
        const Chunk& chunk = group.chunks.at(target.number);
        take_chunk(Pages(file, target.leaf, chunk, codecs, workspace), chunk, group.rows, target, *leaves_[place],
                   workspace);
    }
}

// Arrow takes a struct from one of its leaves, so they must all tell the same of it.
std::vector<ScreenedFeature> ColumnScreen::features() {
    std::vector<ScreenedFeature> features;
    features.reserve(target_.features);
    for (size_t place = 0; place < leaves_.size(); ++place) {
        const std::vector<Tier>& tiers = target_.leaves[place].tiers;
        std::vector<int64_t> fields;
        for (size_t depth = 0; depth < tiers.size(); ++depth) {
            const Tier& tier = tiers[depth];
            const Counts& counts = leaves_[place]->counts(depth);
            require(counts.present > 0 || !tier.screen->needs_a_value);
            if (depth > 0) fields.push_back(tier.field);
            if (tier.number == features.size())
                features.push_back({tier.is_checked() ? tier.screen->feature_index : -1, counts, fields, {}});
            ScreenedFeature& feature = features[tier.number];
            feature.excerpts.push_back(std::move(leaves_[place]->excerpt(depth)));
            require(counts == feature.counts && feature.excerpts.back().rows == feature.excerpts.front().rows);
        }
    }
    const auto is_unchecked = [](const ScreenedFeature& feature) { return feature.feature_index < 0; };
    features.erase(std::remove_if(features.begin(), features.end(), is_unchecked), features.end());
    for (ScreenedFeature& feature : features)
        if (feature.excerpts.front().rows.empty()) feature.excerpts.clear();
    return features;
}

}  // namespace tfmeta::parquet
