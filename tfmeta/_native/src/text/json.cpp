// Takes JSON objects and arrays apart by one level, into columns of tokens.
#include "text/json.h"

#include <deque>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "text/json_template.h"

namespace tfmeta::text {
namespace {

class Tokens {
  public:
    explicit Tokens(std::string_view source) : texts_(source) {}

    size_t size() const { return kinds_.size(); }
    void expect(double factor) { texts_.expect(factor); }

    void push(const Token& token) {
        if (token.has_half_pair) {
            texts_.append(token.text.data() - 1, token.text.size() + 2);  // As written, with its quotes.
        } else if (token.has_escapes) {
            unescape(token.text, texts_);
        } else if (token.kind != kNull) {
            texts_.append(token.text.data(), token.text.size());
        }
        texts_.end_string();
        kinds_.push(token.has_half_pair ? kBroken : token.kind);
    }

    void pad_to(size_t size) {
        while (kinds_.size() < size) push(Token());
    }
    void finish() {
        texts_.mark_valid([&](size_t slot) { return kinds_[slot] != kNull; });
    }
    nb::tuple to_python() { return nb::make_tuple(kinds_.to_python(), texts_.to_python()); }

  private:
    Strings texts_;
    Growing<uint8_t> kinds_;
};

// Stretches of a text that have been checked to lie inside it, in order.
struct Spans {
    Spans(std::string_view whole, const Vector<const int64_t>& from, const Vector<const int64_t>& to, size_t length)
        : text(whole), starts(from.data()), ends(to.data()), count(length) {
        if (from.size() != count || to.size() != count) throw std::invalid_argument("the lengths differ");
        for (size_t row = 0; row < count; ++row)
            if (starts[row] < (row ? ends[row - 1] : 0) || ends[row] < starts[row] || size_t(ends[row]) > text.size())
                throw std::invalid_argument("a span is out of order or outside its text");
    }

    std::string_view text;
    const int64_t *starts, *ends;
    size_t count;
};

struct Field {
    std::string key;
    Tokens tokens;
    size_t last_row = SIZE_MAX;
};

struct Unescaped {
    std::string text;
    void append(const char* part, size_t length) { text.append(part, length); }
    void append(char byte) { text.push_back(byte); }
};

// A column for each key. A row's members join the columns only once all of it has proved sound.
class Table {
  public:
    Table(std::string_view text, size_t most_keys) : text_(text), most_keys_(most_keys), template_(text) {}

    bool too_wide = false;
    std::deque<Field> fields;

    bool add_row(JsonScanner& scanner, size_t row, size_t start, size_t end) {
        if (patience_ > 0 && template_.fits(scanner, start, end, values_.data())) {
            patience_ = kPatience;
        } else if (!parse(scanner, row, start, end)) {
            return false;
        }
        for (size_t index = 0; index < count_; ++index) {
            Tokens& tokens = members_[index]->tokens;
            tokens.pad_to(row);
            tokens.push(values_[index]);
        }
        return true;
    }

  private:
    // Where rows keep failing to fit the one before, only one in so many is tried.
    static constexpr int kPatience = 4, kRowsUntried = 32;

    bool parse(JsonScanner& scanner, size_t row, size_t start, size_t end) {
        if (--patience_ < -kRowsUntried) patience_ = 1;
        const size_t fields_before = fields.size();
        count_ = 0;
        template_.forget();
        const bool sound = scanner.open<true>(start, end, [&](const Token& key, const Token& value) {
            if (count_ == members_.size()) members_.emplace_back(), values_.emplace_back();
            values_[count_] = value;
            Field*& field = members_[count_++];
            // Most rows have the keys of the one before, in the same order.
            if (!field || key.has_escapes || field->key != key.text) field = field_of(key);
            return field && std::exchange(field->last_row, row) != row;
        });
        if (!sound) return forget_fields_from(fields_before), false;
        if (patience_ > 0) template_.learn(start, end, values_.data(), count_);
        return true;
    }

    Field* field_of(const Token& key) {
        if (key.has_half_pair) return nullptr;
        Unescaped unescaped;
        if (key.has_escapes) unescape(key.text, unescaped);
        const std::string_view name = key.has_escapes ? unescaped.text : key.text;
        if (const auto known = by_key_.find(name); known != by_key_.end()) return known->second;
        if (fields.size() == most_keys_) return too_wide = true, nullptr;
        Field& field = fields.emplace_back(Field{std::string(name), Tokens(text_)});
        return by_key_[field.key] = &field;
    }

    void forget_fields_from(size_t kept) {
        if (fields.size() > kept) members_.clear(), values_.clear();
        for (; fields.size() > kept; fields.pop_back()) by_key_.erase(fields.back().key);
    }

    const std::string_view text_;
    const size_t most_keys_;
    std::unordered_map<std::string_view, Field*> by_key_;
    // The first `count_` of these are the members of the row at hand.
    std::vector<Field*> members_;
    std::vector<Token> values_;
    size_t count_ = 0;
    JsonTemplate template_;
    int patience_ = kPatience;
};

void fill(Table& table, const Spans& spans, const bool* chosen, int max_nesting, Growing<bool>& broken) {
    JsonScanner scanner(spans.text, max_nesting);
    for (size_t row = 0; row < spans.count; ++row) {
        if (row == kSampleRows)
            for (Field& field : table.fields) field.tokens.expect(rest_over_read(spans.starts[row], spans.text.size()));
        broken.push(chosen[row] && !table.add_row(scanner, row, spans.starts[row], spans.ends[row]));
        if (table.too_wide) return;
    }
    for (Field& field : table.fields) {
        field.tokens.pad_to(spans.count);
        field.tokens.finish();
    }
}

nb::object json_members(nb::handle object, Vector<const int64_t> starts, Vector<const int64_t> ends,
                        Vector<const bool> chosen, int max_nesting, size_t most_keys) {
    const Borrowed borrowed(object);
    Table table(borrowed.view(), most_keys);
    Growing<bool> broken;
    {
        nb::gil_scoped_release unlocked;
        fill(table, Spans(borrowed.view(), starts, ends, chosen.size()), chosen.data(), max_nesting, broken);
    }
    if (table.too_wide) return nb::none();
    nb::list columns;
    for (Field& field : table.fields)
        columns.append(nb::make_tuple(nb::bytes(field.key.data(), field.key.size()), field.tokens.to_python()));
    return nb::make_tuple(columns, broken.to_python());
}

// The distinct keys without escapes of the chosen spans that are objects. It stops soon after `enough`.
nb::list json_keys(nb::handle object, Vector<const int64_t> starts, Vector<const int64_t> ends,
                   Vector<const bool> chosen, int max_nesting, size_t enough) {
    const Borrowed borrowed(object);
    std::unordered_set<std::string_view> keys;
    {
        nb::gil_scoped_release unlocked;
        const Spans spans(borrowed.view(), starts, ends, chosen.size());
        JsonScanner scanner(spans.text, max_nesting);
        const auto check = [](const Token&, const Token&) { return true; };
        const auto add = [&](const Token& key, const Token&) {
            if (!key.has_escapes) keys.insert(key.text);
            return keys.size() <= enough;
        };
        for (size_t row = 0; row < spans.count && keys.size() <= enough; ++row)
            if (chosen.data()[row] && scanner.open<true>(spans.starts[row], spans.ends[row], check))
                scanner.open<true>(spans.starts[row], spans.ends[row], add);
    }
    nb::list found;
    for (const std::string_view key : keys) found.append(nb::str(key.data(), key.size()));
    return found;
}

// Whether the span is an array, whose items are then added.
bool add_items(JsonScanner& scanner, size_t start, size_t end, Tokens& items, std::vector<Token>& held) {
    constexpr size_t kMostHeld = 1 << 16;  // A longer array is scanned a second time rather than held.
    held.clear();
    const bool sound = scanner.open<false>(start, end, [&](const Token&, const Token& item) {
        if (held.size() < kMostHeld) held.push_back(item);
        return true;
    });
    if (!sound) return false;
    if (held.size() == kMostHeld)
        return scanner.open<false>(start, end, [&](const Token&, const Token& item) { return items.push(item), true; });
    for (const Token& item : held) items.push(item);
    return true;
}

nb::tuple json_items(nb::handle object, Vector<const int64_t> starts, Vector<const int64_t> ends,
                     Vector<const uint8_t> kinds, int max_nesting) {
    const Borrowed borrowed(object);
    Tokens items(borrowed.view());
    Growing<int64_t> splits;
    Growing<bool> broken;
    {
        nb::gil_scoped_release unlocked;
        const Spans spans(borrowed.view(), starts, ends, kinds.size());
        JsonScanner scanner(spans.text, max_nesting);
        std::vector<Token> held;
        splits.push(0);
        for (size_t row = 0; row < spans.count; ++row) {
            const size_t start = spans.starts[row], end = spans.ends[row];
            const Kind kind = static_cast<Kind>(kinds.data()[row]);
            if (kind != kArray && kind != kNull) items.push({spans.text.substr(start, end - start), kind});
            broken.push(kind == kArray && !add_items(scanner, start, end, items, held));
            splits.push(static_cast<int64_t>(items.size()));
        }
        items.finish();
    }
    return nb::make_tuple(splits.to_python(), items.to_python(), broken.to_python());
}

}  // namespace

void bind_json(nb::module_& module) {
    module.def("json_members", &json_members);
    module.def("json_keys", &json_keys);
    module.def("json_items", &json_items);
}

}  // namespace tfmeta::text
