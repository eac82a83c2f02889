// Turns CSV into columns. It finds the cells of a few rows, and then takes them column by column while they are cached.
#include "text/csv.h"

#include <nanobind/stl/vector.h>

#include <variant>
#include <vector>

#include "text/csv_cells.h"

namespace tfmeta::text {
namespace {

class StringColumn {
  public:
    explicit StringColumn(std::string_view source) : strings_(source) {}

    bool add(const Cells& cells) {
        if (!(cells.quoting == Quoting::tight ? add_bare<true>(cells) : add_bare<false>(cells))) add_inner(cells);
        return true;
    }
    void expect(double factor) { strings_.expect(factor); }
    void finish() {
        strings_.mark_valid([&](size_t row) { return !strings_.is_empty(row); });
    }
    nb::object to_python() { return nb::make_tuple(strings_.to_python(), brackets_); }

  private:
    // Adds nothing, and is false, if any cell needs more than that.
    template <bool kTight>
    bool add_bare(const Cells cells) {
        uint8_t first = 0, last = 0;
        for (size_t row = 0; row < cells.rows; ++row) {
            const std::string_view cell = cells.bare<kTight>(row);
            if (!cell.empty()) first |= cells.syntax.role(cell.front()), last |= cells.syntax.role(cell.back());
        }
        if ((first | last) & ~Syntax::kBracket) return false;
        brackets_ |= first != 0;
        strings_.extend(cells.rows, [&](size_t row) { return cells.bare<kTight>(row); });
        return true;
    }

    void add_inner(const Cells cells) {
        const Syntax& syntax = cells.syntax;
        for (size_t row = 0; row < cells.rows; ++row) {
            bool escaped;
            std::string_view cell = cells.inner(row, escaped);
            brackets_ |= !cell.empty() && (cell[0] == '[' || cell[0] == '{' || syntax.starts_pair(cell));
            for (size_t at; escaped && (at = cell.find(syntax.escape)) != cell.npos;) {
                const bool pair = syntax.starts_pair(cell.substr(at));
                strings_.append(cell.data(), at);
                strings_.append(cell[at + pair]);
                cell.remove_prefix(at + 1 + pair);
            }
            strings_.append(cell.data(), cell.size());
            strings_.end_string();
        }
    }

    Strings strings_;
    bool brackets_ = false;  // Whether a cell may start like an array or an object.
};

template <typename T>
class NumberColumn {
  public:
    explicit NumberColumn(Numerals numerals) : numerals_(numerals) {}

    // False if a cell is neither empty nor a plain number.
    bool add(const Cells& cells) { return cells.quoting == Quoting::tight ? add<true>(cells) : add<false>(cells); }
    void expect(double factor) { values_.room(static_cast<size_t>(static_cast<double>(values_.size()) * factor)); }
    void finish() {}
    nb::object to_python() {
        return nb::make_tuple(nulls_, nulls_ ? validity_.to_python() : nb::none(), values_.to_python());
    }

  private:
    template <bool kTight>
    bool add(const Cells cells) {
        const Numerals numerals = numerals_;
        T* const values = values_.room(cells.rows);
        uint64_t valid = UINT64_MAX;
        const uint64_t all = UINT64_MAX >> (kTileRows - cells.rows);
        for (uint64_t left = all & ~parse_side_by_side(cells, numerals, values); left; left &= left - 1) {
            const size_t row = lowest_bit(left);
            const std::string_view cell = cells.bare<kTight>(row);
            if (!cell.empty() && numerals.parse_quickly(cell, values[row])) continue;
            bool escaped;
            const std::string_view inner = cells.inner(row, escaped);
            if (inner.empty()) {
                values[row] = 0, valid ^= uint64_t{1} << row, ++nulls_;
            } else if (escaped || !numerals_.parse_slowly(inner, values[row])) {
                return false;
            }
        }
        values_.keep(cells.rows);
        std::memcpy(validity_.room(8), &valid, 8);
        validity_.keep((cells.rows + 7) / 8);
        return true;
    }

    Numerals numerals_;
    Growing<T> values_;
    Growing<uint8_t> validity_;
    size_t nulls_ = 0;
};

struct Column {
    size_t place;
    std::variant<StringColumn, NumberColumn<int64_t>, NumberColumn<double>> values;
    bool failed = false;
};

// Fills the columns, but for those that fail. Gives the number of rows, or -1 if one is malformed.
int64_t fill(std::string_view text, const Syntax& syntax, const std::vector<Column*>& columns) {
    const size_t stride = static_cast<size_t>(syntax.width) + 1, run = stride > 4096 ? 8 : kTileRows;
    std::vector<uint32_t> borders(run * stride + kSpareEnds);
    Parser parser(text, syntax);
    size_t rows = 0;
    for (size_t at = parser.record_start(0); at < text.size();) {
        Cells cells{text.data(), syntax, nullptr, stride, 0, Quoting::none};
        for (; cells.rows < run && at < text.size(); ++cells.rows) {
            uint32_t* const row = &borders[cells.rows * stride];
            row[0] = static_cast<uint32_t>(at) - 1;
            const Record record = parser.cells(at, row + 1);
            if (record.cells != syntax.width) return -1;
            cells.quoting = std::max(cells.quoting, record.quoting);
            at = parser.record_start(parser.next_line(record.end));
        }
        for (Column* column : columns) {
            cells.borders = &borders[column->place];
            std::visit(
                [&](auto& values) {
                    if (column->failed || (column->failed = !values.add(cells))) return;
                    if (rows == 0) values.expect(rest_over_read(at, text.size()));
                    if (at == text.size()) values.finish();
                },
                column->values);
        }
        rows += cells.rows;
    }
    return static_cast<int64_t>(rows);
}

// A column of numbers that holds anything else is read once more, as strings.
int64_t split(std::string_view text, const Syntax& syntax, std::vector<Column>& columns) {
    std::vector<Column*> chosen;
    for (Column& column : columns) chosen.push_back(&column);
    const int64_t rows = fill(text, syntax, chosen);
    chosen.clear();
    for (Column& column : columns) {
        if (!std::exchange(column.failed, false)) continue;
        column.values.emplace<StringColumn>(text);
        chosen.push_back(&column);
    }
    return rows < 0 || chosen.empty() ? rows : fill(text, syntax, chosen);
}

// `forms` has the index of each wanted column's kind of `values`.
nb::object csv_columns(nb::handle object, const Syntax& syntax, const std::vector<size_t>& wanted,
                       const std::vector<int>& forms, char mark, bool doubtful) {
    const Borrowed borrowed(object);
    const Numerals numerals{borrowed.view(), mark, doubtful};
    if (forms.size() != wanted.size()) throw std::invalid_argument("the lengths differ");
    const bool quote_is_numeric = std::string_view("-0123456789.,").find(syntax.quote) != std::string_view::npos;
    std::vector<Column> columns;
    columns.reserve(wanted.size());
    for (size_t index = 0; index < wanted.size(); ++index) {
        if (wanted[index] >= static_cast<size_t>(syntax.width)) throw std::invalid_argument("there is no such column");
        Column& column = columns.emplace_back(Column{wanted[index], StringColumn(borrowed.view())});
        if (quote_is_numeric) continue;
        if (forms[index] == 1) column.values.emplace<1>(numerals);
        if (forms[index] == 2) column.values.emplace<2>(numerals);
    }
    int64_t rows;
    {
        nb::gil_scoped_release unlocked;
        rows = split(borrowed.view(), syntax, columns);
    }
    if (rows < 0) return nb::none();
    nb::list arrays;
    for (Column& column : columns)
        arrays.append(nb::make_tuple(column.values.index(),
                                     std::visit([](auto& values) { return values.to_python(); }, column.values)));
    return nb::make_tuple(rows, arrays);
}

// The start, the end and the number of cells of each record.
nb::object csv_records(nb::handle object, const Syntax& syntax) {
    const Borrowed borrowed(object);
    const std::string_view text = borrowed.view();
    Growing<int64_t> found;
    {
        nb::gil_scoped_release unlocked;
        Parser parser(text, syntax);
        for (size_t at = parser.record_start(0); at < text.size();) {
            const Record record = parser.record(at);
            found.push(static_cast<int64_t>(at));
            found.push(static_cast<int64_t>(record.end));
            found.push(std::max(record.cells, kBrokenQuote));
            at = parser.record_start(parser.next_line(record.end));
        }
    }
    return found.to_python();
}

// Where the first record starts whose quote is still open at the end of these whole lines, or else their size.
size_t csv_cut(nb::handle object, const Syntax& syntax) {
    const Borrowed borrowed(object);
    const std::string_view text = borrowed.view();
    nb::gil_scoped_release unlocked;
    Parser parser(text, syntax);
    size_t at = 0;
    while (at < text.size()) {
        const Record record = parser.record(at);
        if (record.cells == kOpenQuote) break;
        at = parser.next_line(record.end);
    }
    return at;
}

}  // namespace

void bind_csv(nb::module_& module) {
    nb::class_<Syntax>(module, "CsvSyntax").def(nb::init<nb::bytes, nb::bytes, nb::bytes, nb::bytes, int64_t, bool>());
    module.def("csv_columns", &csv_columns);
    module.def("csv_records", &csv_records);
    module.def("csv_cut", &csv_cut);
}

}  // namespace tfmeta::text
