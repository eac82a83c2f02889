// The screen of one leaf's data pages, of which flat columns and nested ones each have a kind.
#pragma once

#include <memory>

#include "parquet/excerpt.h"
#include "parquet/targets.h"

namespace tfmeta::parquet {

class LeafScreen {
  public:
    virtual ~LeafScreen() = default;

    virtual void take_page(const Page& page, ValueScreen& values, Workspace& workspace) = 0;
    virtual void end_chunk() {}

    virtual int64_t rows() const = 0;
    // Of each of the leaf's tiers.
    virtual const Counts& counts(size_t tier) const = 0;
    virtual Excerpt& excerpt(size_t tier) = 0;
};

// More than `room` suspect rows of a feature decline the column.
std::unique_ptr<LeafScreen> flat_screen(const LeafTarget& target, int64_t room);
std::unique_ptr<LeafScreen> nested_screen(const LeafTarget& target, int64_t room);

}  // namespace tfmeta::parquet
