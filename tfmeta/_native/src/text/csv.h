// Finds the records and cells of CSV, by the grammar that io/formats/text/csv_syntax.py states and also implements.
#pragma once

#include <array>

#include "text/text.h"

namespace tfmeta::text {

constexpr int32_t kBrokenQuote = -1, kOpenQuote = -2;

// What may stand around and in the text of cells, from least to most.
enum class Quoting : uint8_t {
    none,
    tight,  // Quotes are the first and last bytes of a cell, and there are none between.
    any,
};

struct Record {
    size_t end;  // Where its line end starts.
    int32_t cells;
    Quoting quoting = Quoting::any;
};

// Takes a record that is one simple line, 64 bytes at a time, and says of any other that it has no cells. In a simple
// line, all quotes close, and stand right around cells or doubled inside them.
using LineScanner = Record (*)(std::string_view text, size_t start, char delimiter, char quote, uint32_t* ends,
                               int64_t width);
constexpr size_t kSpareEnds = 64;

LineScanner line_scanner(bool quotes, bool wide);

struct Syntax {
    Syntax(nb::bytes delimiter_text, nb::bytes quote_text, nb::bytes escape_text, nb::bytes padding, int64_t cells,
           bool portable)
        : width(cells), wide(!portable && has_avx2()) {
        if (delimiter_text.size() != 1 || quote_text.size() > 1 || escape_text.size() > 1 || cells < 1)
            throw std::invalid_argument("a syntax has one delimiter, at most one quote and escape, and a column");
        delimiter = delimiter_text.c_str()[0];
        quote = quote_text.c_str()[0];
        escape = escape_text.c_str()[0];
        roles['['] = roles['{'] = kBracket;
        for (size_t index = 0; index < padding.size(); ++index) roles[uint8_t(padding.c_str()[index])] = kPadding;
        if (quote_text.size() == 1) roles[uint8_t(quote)] = kQuote;
        if (quote == escape && quote != delimiter) scan = line_scanner(quote_text.size() == 1, wide);
    }

    enum Role : uint8_t { kPlain = 0, kPadding = 1, kQuote = 2, kBracket = 4 };
    Role role(char byte) const { return roles[uint8_t(byte)]; }

    // Inside quotes, the escape and a quote, or two escapes, stand for the second. The escape may be the quote.
    bool starts_pair(std::string_view text) const {
        return text.size() > 1 && text[0] == escape && (text[1] == quote || text[1] == escape);
    }

    char delimiter, quote, escape;
    int64_t width;
    bool wide;  // Whether the code for AVX2 runs.
    LineScanner scan = nullptr;
    std::array<Role, 256> roles{};
};

struct EndsCell {
    char delimiter;
    bool operator()(char byte) const { return (byte == delimiter) | IsLineEnd()(byte); }
};

struct IsQuoteOrEscape {
    char quote, escape;
    bool operator()(char byte) const { return (byte == quote) | (byte == escape); }
};

class Parser {
  public:
    Parser(std::string_view text, const Syntax& syntax)
        : text_(text),
          syntax_(syntax),
          cell_ends_(text, {syntax.delimiter}),
          quotes_(text, {syntax.quote, syntax.escape}),
          line_ends_(text, {}) {}

    // Where the first record at or after `at` starts. Blank lines are records only in a single column.
    size_t record_start(size_t at) const {
        while (syntax_.width > 1 && at < text_.size()) {
            const size_t filled = past_padding(at);
            if (filled < text_.size() && !IsLineEnd()(text_[filled])) break;
            at = next_line(filled);
        }
        return at;
    }

    size_t next_line(size_t end) const { return std::min(end + 1 + (text_.substr(end, 2) == "\r\n"), text_.size()); }

    // Puts where each cell ends in `ends`, which has room for `kSpareEnds` more than the width, unless it is null.
    // The end of a record with a broken quote means nothing.
    Record cells(size_t start, uint32_t* ends) {
        if (syntax_.scan != nullptr && patience_ > 0) {
            const Record line = syntax_.scan(text_, start, syntax_.delimiter, syntax_.quote, ends, syntax_.width);
            if (line.cells > 0) return patience_ = kPatience, line;
        }
        if (--patience_ < -kRecordsUnscanned) patience_ = 1;
        return cell_by_cell(start, ends);
    }

    // A record whose quotes are broken ends with its first line.
    Record record(size_t start) {
        Record found = cells(start, nullptr);
        if (found.cells == syntax_.width) return found;
        const size_t line_end = first_line_end(start);
        if (found.cells >= 0 && found.end > line_end && is_like_a_row(next_line(line_end))) found.cells = kBrokenQuote;
        return {found.cells < 0 ? line_end : found.end, found.cells};
    }

  private:
    // Where lines keep failing to be simple, only one in so many is tried.
    static constexpr int kPatience = 4, kRecordsUnscanned = 32;

    Record cell_by_cell(const size_t start, uint32_t* const ends) {
        const int64_t room = ends ? syntax_.width : 0, too_many = 2 * syntax_.width;
        Finder<EndsCell> cell_ends = cell_ends_;  // As a local it stays in registers.
        int32_t count = 0;
        for (size_t at = start;; ++at) {
            at = past_padding(at);
            if (at == text_.size() || syntax_.role(text_[at]) != Syntax::kQuote || text_[at] == syntax_.delimiter) {
                at = cell_ends.next(at);
            } else if (const int32_t flaw = pass_quoted(at)) {
                return {at, flaw};
            }
            if (count < room) ends[count] = static_cast<uint32_t>(at);
            if (++count > too_many && first_line_end(start) < at) return {at, kBrokenQuote};
            if (at == text_.size() || text_[at] != syntax_.delimiter) return cell_ends_ = cell_ends, Record{at, count};
        }
    }

    size_t past_padding(size_t at) const {
        while (at < text_.size() && syntax_.role(text_[at]) == Syntax::kPadding) ++at;
        return at;
    }

    // Moves from an opening quote to the end of its cell. 0 unless the quote is broken.
    int32_t pass_quoted(size_t& at) {
        size_t quote = quotes_.next(at + 1);
        while (quote < text_.size()) {
            const bool pair = syntax_.starts_pair(text_.substr(quote));
            if (!pair && text_[quote] == syntax_.quote) break;
            quote = quotes_.next(quote + 1 + pair);
        }
        if (quote == text_.size()) return kOpenQuote;
        at = past_padding(quote + 1);
        return at < text_.size() && !EndsCell{syntax_.delimiter}(text_[at]) ? kBrokenQuote : 0;
    }

    size_t first_line_end(size_t start) {
        if (start != line_start_) line_end_ = line_ends_.next(line_start_ = start);
        return line_end_;
    }

    bool is_like_a_row(size_t start) {
        const char* const data = text_.data();
        return std::count(data + start, data + line_ends_.next(start), syntax_.delimiter) >= syntax_.width - 1;
    }

    const std::string_view text_;
    const Syntax syntax_;
    Finder<EndsCell> cell_ends_;
    Finder<IsQuoteOrEscape> quotes_;
    Finder<IsLineEnd> line_ends_;
    size_t line_start_ = SIZE_MAX, line_end_ = 0;
    int patience_ = kPatience;
};

}  // namespace tfmeta::text
