// Screens the values of a column's pages, as they are encoded. A dictionary is screened once, and then only its codes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parquet/pages.h"
#include "parquet/recent_words.h"
#include "prefilter/screen.h"

namespace tfmeta::parquet {

// What Arrow makes of a leaf's values.
enum class Reading { kBoolean, kInt32, kUint32, kInt64, kUint64, kFloat, kDouble, kBinary, kText };

// The bytes of one value, or 0 for strings.
inline int64_t width_of(Reading reading) {
    switch (reading) {
        case Reading::kBoolean:
            return 1;
        case Reading::kInt32:
        case Reading::kUint32:
        case Reading::kFloat:
            return 4;
        case Reading::kInt64:
        case Reading::kUint64:
        case Reading::kDouble:
            return 8;
        default:
            return 0;
    }
}

// A value that the screen does not clear: its place among the page's values, and its bytes.
struct Hit {
    int64_t place;
    std::string_view bytes;
};

class ValueScreen {
  public:
    // It serves one chunk. Only one that `may_pick` can give values other than its hits.
    ValueScreen(const Screen& screen, Reading reading, bool may_pick)
        : screen_(screen), reading_(reading), width_(width_of(reading)), keeps_words_(may_pick || screen.words) {}

    void take_dictionary(const Page& page);

    // The hits among the `count` values of a data page, in order. More than `room` of them decline the column.
    const std::vector<Hit>& hits(const Page& page, int64_t count, int64_t room);

    // Fills in the bytes at some places, which ascend, of the page that was screened last.
    void pick(const Page& page, std::vector<Hit>& wanted) const;

  private:
    static constexpr int64_t kStringsInARun = 256;

    template <typename Note>
    void screen_plain(Bytes values, int64_t count, std::vector<std::string_view>* kept, Note note);
    template <typename Note>
    void screen_strings(Bytes values, int64_t count, std::vector<std::string_view>* kept, Note note);
    template <typename Note>
    void look_up(const std::string_view* words, int64_t count, Note note);
    void screen_codes(Bytes codes, int64_t count);
    void screen_booleans(const Page& page, int64_t count) const;
    void pick_strings(Bytes values, std::vector<Hit>& wanted) const;
    std::string_view entry(uint32_t code) const;
    bool note(int64_t place, std::string_view bytes);

    const Screen& screen_;
    Reading reading_;
    int64_t width_;
    bool keeps_words_;
    std::optional<Strangers> strangers_;  // There once a dictionary is.
    const uint8_t* numbers_ = nullptr;
    std::vector<std::string_view> words_;
    std::vector<const uint8_t*> string_runs_;  // Where each run of the last plain strings starts.
    std::optional<RecentWords> recent_;        // There once a long plain page has strings to look up.
    std::vector<Hit> hits_;
    int64_t room_ = 0;
};

}  // namespace tfmeta::parquet
