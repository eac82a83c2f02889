// The dictionary codes of one page, taken from the front.
#pragma once

#include "parquet/runs.h"

namespace tfmeta::parquet {

class Codes {
  public:
    static constexpr int64_t kMostAtOnce = 512;

    // A page without values may lack even its width.
    Codes(Bytes page, int64_t entries)
        : input_(page), width_(input_.size() ? input_.byte() : 0), unpack_(width_), entries_(entries) {}

    // Calls `use(codes, count)` for some at a time. Each is less than the number of entries.
    template <typename Use>
    void take(int64_t count, Use use) {
        alignas(32) uint32_t codes[kMostAtOnce + 16];
        while (count > 0) {
            if (done_ == length_) start_run();
            const int64_t some = std::min({count, length_ - done_, kMostAtOnce}), before = bits_ ? done_ % 8 : 0;
            if (bits_ == nullptr) {
                std::fill_n(codes, some, repeated_);
            } else {
                unpack_(bits_ + done_ / 8 * width_, before + some, codes);
                require(highest(codes + before, some) < entries_);
            }
            use(codes + before, some);
            done_ += some, count -= some;
        }
    }

  private:
    void start_run() {
        const auto head = static_cast<int64_t>(input_.varint(31));
        done_ = 0, length_ = head & 1 ? head / 2 * 8 : head / 2;
        require(length_ > 0 && length_ <= INT32_MAX);
        bits_ = head & 1 ? input_.take(length_ / 8 * width_).at : nullptr;
        if (head & 1) return;
        repeated_ = input_.little_endian((width_ + 7) / 8);
        require(repeated_ >> width_ == 0 && repeated_ < entries_);
    }

    static uint32_t highest(const uint32_t* codes, int64_t count) {
        return on_wide_vectors([=] {
            uint32_t most = 0;
            for (int64_t i = 0; i < count; ++i) most = std::max(most, codes[i]);
            return most;
        });
    }

    Bytes input_;
    int width_;
    Unpacker unpack_;
    int64_t entries_;
    int64_t length_ = 0, done_ = 0;  // Of the current run.
    const uint8_t* bits_ = nullptr;  // Null in a run of one code.
    uint32_t repeated_ = 0;
};

}  // namespace tfmeta::parquet
