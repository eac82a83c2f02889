// Decodes the values of one chunk, page after page, to Arrow's layout.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decoder/codes.h"
#include "decoder/output.h"
#include "parquet/pages.h"

namespace tfmeta::parquet {

// What Arrow has for each value: a number, the end of a string in the text, or the code of a word.
enum class Slot { kNumber, kEnd, kCode };

struct ValueForm {
    int64_t stored;  // A Physical.
    Slot slot;
    int64_t width;  // Of a slot, in bytes.
    bool is_text;   // Whether strings must be UTF-8.
};

// The strings of a dictionary, as Arrow has them. Their text has a Buffer's slack.
struct Words {
    std::vector<int32_t> offsets;
    std::string text;
};

class ValueDecoder {
  public:
    explicit ValueDecoder(const ValueForm& form);

    void take_dictionary(const Page& page);
    void start_page(const Page& page);

    // Appends the next `values` values of the page as `count` slots. Those whose flag is 0 are null.
    // For strings, `slots` must already have the offset at which the first starts.
    void take(int64_t values, int64_t count, const uint8_t* flags, Output& slots, Output& text);

    const Words& words() const { return words_; }

  private:
    template <typename Stored, typename Number>
    void take_numbers(int64_t count, Number* numbers);
    template <typename Offset>
    void take_strings(int64_t count, Offset* ends, Output& text);
    template <typename Offset>
    void take_words(int64_t count, Offset* ends, Output& text);

    ValueForm form_;
    int64_t entries_ = -1;              // Of the dictionary, if there is one.
    const uint8_t* numbers_ = nullptr;  // Its entries, unless they are words.
    Words words_;
    Bytes plain_;
    std::optional<Codes> codes_;  // Those of the page, unless it is plain.
};

}  // namespace tfmeta::parquet
