// The cells of a few rows, which are taken column by column while they are cached.
#pragma once

#include "text/csv.h"
#include "text/numbers.h"

namespace tfmeta::text {

constexpr size_t kTileRows = 64;  // So that a word has a bit for each.

// One column of a tile. A cell lies between two borders.
struct Cells {
    const char* text;
    const Syntax& syntax;
    const uint32_t* borders;
    size_t stride, rows;
    Quoting quoting;

    std::string_view whole(size_t row) const {
        const uint32_t first = borders[row * stride] + 1;
        return {text + first, borders[row * stride + 1] - first};
    }

    // Without its quotes if they are tight. Either way it may still have padding.
    template <bool kTight>
    std::string_view bare(size_t row) const {
        const std::string_view cell = whole(row);
        const size_t quoted = kTight && *cell.data() == syntax.quote;  // Even an empty cell has a border after it.
        return {cell.data() + quoted, cell.size() - 2 * quoted};
    }

    // Without its padding and its outer quotes. `escaped` says whether it may still hold escapes.
    std::string_view inner(size_t row, bool& escaped) const {
        std::string_view cell = whole(row);
        while (!cell.empty() && syntax.role(cell.front()) == Syntax::kPadding) cell.remove_prefix(1);
        while (!cell.empty() && syntax.role(cell.back()) == Syntax::kPadding) cell.remove_suffix(1);
        escaped = false;
        if (cell.empty() || syntax.role(cell.front()) != Syntax::kQuote) return cell;
        cell = cell.substr(1, cell.size() - 2);
        escaped = quoting == Quoting::any && cell.find(syntax.escape) != cell.npos;
        return cell;
    }
};

// Parses the short, plain numbers among the cells, several at a time, and gives a bit for each row that it parsed.
// The values of the other rows mean nothing. It parses none unless the syntax is `wide`.
uint64_t parse_side_by_side(const Cells& cells, const Numerals& numerals, int64_t* values);
uint64_t parse_side_by_side(const Cells& cells, const Numerals& numerals, double* values);

}  // namespace tfmeta::text
