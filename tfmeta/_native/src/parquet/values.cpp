#include "parquet/values.h"

#include "common/utf8.h"
#include "parquet/runs.h"

namespace tfmeta::parquet {
namespace {

constexpr int64_t kWordsWorthRemembering = 1024;

std::string_view view(const uint8_t* at, int64_t size) {
    return {reinterpret_cast<const char*>(at), static_cast<size_t>(size)};
}

std::string_view take_string(Bytes& values) {
    const Bytes word = values.prefixed();
    return view(word.at, word.size());
}

// The length of `count` strings that all have the same, as ids often do. Then none has to wait for the one before.
std::optional<int64_t> even_length(Bytes values, int64_t count) {
    const uint32_t length = Bytes(values).little_endian(4);
    const int64_t step = int64_t{length} + 4;
    if (count * step > values.size() || load<uint32_t>(values.at + (count - 1) * step) != length) return {};
    uint32_t differences = 0;
    for (int64_t i = 0; i < count; ++i) differences |= load<uint32_t>(values.at + i * step) ^ length;
    return differences == 0 ? std::optional<int64_t>(length) : std::nullopt;
}

// Calls `found(hit, number)` for each place that is wanted among runs of numbers.
template <typename Found>
void pick_from_runs(Bytes runs, int width, std::vector<Hit>& wanted, Found found) {
    const Unpacker unpack(width);
    auto next = wanted.begin();
    const auto repeated = [&](int64_t first, int64_t length, uint32_t number) {
        for (; next != wanted.end() && next->place < first + length; ++next) found(*next, number);
    };
    const auto packed = [&](int64_t first, int64_t length, const uint8_t* bits) {
        for (; next != wanted.end() && next->place < first + length; ++next)
            found(*next, unpack.one(bits, next->place - first));
    };
    each_run(runs, width, wanted.back().place + 1, repeated, packed);
}

template <typename Use>
bool with_number_type(Reading reading, Use use) {
    switch (reading) {
        case Reading::kInt32:
            return use(int32_t{});
        case Reading::kUint32:
            return use(uint32_t{});
        case Reading::kInt64:
            return use(int64_t{});
        case Reading::kUint64:
            return use(uint64_t{});
        case Reading::kFloat:
            return use(float{});
        case Reading::kDouble:
            return use(double{});
        default:
            return false;
    }
}

}  // namespace

// Calls `note(place, bytes)` for each hit. All strings go into `kept`, if it is given.
template <typename Note>
void ValueScreen::screen_plain(Bytes values, int64_t count, std::vector<std::string_view>* kept, Note note) {
    const int64_t width = width_;
    if (width == 0) return screen_strings(values, count, kept, note);
    const uint8_t* const numbers = values.take(count * width).at;
    const auto note_number = [=](int64_t place) { return note(place, view(numbers + place * width, width)); };
    require(with_number_type(reading_, [&](auto number) {
        return each_outside<decltype(number)>(screen_, numbers, 0, count, note_number);
    }));
}

template <typename Note>
void ValueScreen::screen_strings(Bytes values, int64_t count, std::vector<std::string_view>* kept, Note note) {
    std::string_view run[kStringsInARun];
    string_runs_.clear();
    for (int64_t first = 0; first < count; first += kStringsInARun) {
        const int64_t length = std::min(kStringsInARun, count - first);
        const uint8_t* const start = string_runs_.emplace_back(values.at);
        const std::optional<int64_t> even = even_length(values, length);
        if (even) {
            values.at += length * (*even + 4);
        } else {
            for (int64_t i = 0; i < length; ++i) run[i] = take_string(values);
        }
        // Short ASCII strings have lengths that look like ASCII too, so one pass clears them all.
        const bool may_be_garbled =
            reading_ == Reading::kText && !on_wide_vectors([start, end = values.at] { return is_ascii(start, end); });
        if (!may_be_garbled && kept == nullptr && screen_.words == nullptr) continue;
        for (int64_t i = 0; even && i < length; ++i) run[i] = view(start + i * (*even + 4) + 4, *even);
        if (may_be_garbled) {
            for (int64_t i = 0; i < length; ++i) {
                const auto* word = reinterpret_cast<const uint8_t*>(run[i].data());
                require(is_utf8(word, word + run[i].size()));
            }
        }
        if (kept != nullptr) kept->insert(kept->end(), run, run + length);
        if (screen_.words == nullptr) continue;
        look_up(run, length, [&](int64_t i) { return note(first + i, run[i]); });
    }
}

// Calls `note(place)` for each word of a run that the screen does not allow.
template <typename Note>
void ValueScreen::look_up(const std::string_view* words, int64_t count, Note note) {
    int64_t places[kStringsInARun], unknown = 0;
    for (int64_t place = 0; place < count; ++place) {
        places[unknown] = place;
        unknown += !(recent_ && recent_->has(words[place]));
    }
    const auto word_at = [&](int64_t i) { return words[places[i]]; };
    const auto fits = [&](int64_t i, bool is_member) {
        if (is_member && recent_) recent_->add(word_at(i));
        return is_member || note(places[i]);
    };
    require(screen_.words->look_up(0, unknown, word_at, fits));
}

void ValueScreen::take_dictionary(const Page& page) {
    require(!strangers_ && (page.encoding == kPlain || page.encoding == kPlainDictionary));
    strangers_.emplace(page.count);
    numbers_ = page.values.at;
    if (keeps_words_ && width_ == 0 && page.count <= page.values.size())
        words_.reserve(static_cast<size_t>(page.count));
    screen_plain(page.values, page.count, keeps_words_ ? &words_ : nullptr, [this](int64_t code, std::string_view) {
        strangers_->add(code);
        return true;
    });
}

std::string_view ValueScreen::entry(uint32_t code) const {
    require(code < strangers_->entries());
    return width_ == 0 ? words_[code] : view(numbers_ + code * width_, width_);
}

bool ValueScreen::note(int64_t place, std::string_view bytes) {
    Hit& hit = hits_.emplace_back();
    hit.place = place, hit.bytes = bytes;
    return static_cast<int64_t>(hits_.size()) <= room_;
}

void ValueScreen::screen_codes(Bytes codes, int64_t count) {
    require(strangers_.has_value());
    if (count == 0 && codes.size() == 0) return;
    const int width = codes.byte();
    const Unpacker unpack(width);
    const bool any_code_fits = !strangers_->any() && uint64_t{1} << width <= strangers_->entries();
    const auto repeated = [&](int64_t first, int64_t length, uint32_t code) {
        require(uint64_t{code} >> width == 0);
        for (int64_t i = 0; strangers_->holds(code) && i < length; ++i) require(note(first + i, entry(code)));
    };
    const auto packed = [&](int64_t first, int64_t length, const uint8_t* bits) {
        constexpr int64_t kRun = 512;
        alignas(32) uint32_t run[kRun];
        for (int64_t done = 0; done < length && !any_code_fits; done += kRun, bits += kRun / 8 * width) {
            const int64_t some = std::min(kRun, length - done);
            unpack(bits, some, run);
            const auto note_code = [&](int64_t i) { return note(first + done + i, entry(run[i])); };
            require(strangers_->each_among<uint32_t>(run, 0, some, note_code));
        }
    };
    each_run(codes, width, count, repeated, packed);
}

// Both values are allowed, so it is enough that they are all there.
void ValueScreen::screen_booleans(const Page& page, int64_t count) const {
    Bytes values = page.values;
    if (page.encoding == kPlain) return void(values.take((count + 7) / 8));
    require(page.encoding == kRuns);
    const auto repeated = [](int64_t, int64_t, uint32_t value) { require(value <= 1); };
    each_run(values.prefixed(), 1, count, repeated, [](int64_t, int64_t, const uint8_t*) {});
}

const std::vector<Hit>& ValueScreen::hits(const Page& page, int64_t count, int64_t room) {
    hits_.clear();
    room_ = room;
    if (reading_ == Reading::kBoolean) {
        screen_booleans(page, count);
    } else if (page.encoding == kPlain) {
        if (screen_.words && count >= kWordsWorthRemembering && !recent_) recent_.emplace();
        screen_plain(page.values, count, nullptr,
                     [this](int64_t place, std::string_view bytes) { return note(place, bytes); });
    } else {
        require(page.encoding == kDictionary || page.encoding == kPlainDictionary);
        screen_codes(page.values, count);
    }
    return hits_;
}

void ValueScreen::pick_strings(Bytes values, std::vector<Hit>& wanted) const {
    int64_t next = 0;
    for (Hit& hit : wanted) {
        if (const int64_t run = hit.place / kStringsInARun; run * kStringsInARun > next)
            next = run * kStringsInARun, values.at = string_runs_[static_cast<size_t>(run)];
        for (; next <= hit.place; ++next) hit.bytes = take_string(values);
    }
}

void ValueScreen::pick(const Page& page, std::vector<Hit>& wanted) const {
    if (wanted.empty()) return;
    Bytes values = page.values;
    const int64_t width = width_;
    const auto found_boolean = [](Hit& hit, uint32_t bit) { hit.bytes = {bit ? "\1" : "\0", 1}; };
    if (reading_ == Reading::kBoolean && page.encoding == kPlain) {
        for (Hit& hit : wanted) found_boolean(hit, values.at[hit.place / 8] >> hit.place % 8 & 1);
    } else if (reading_ == Reading::kBoolean) {
        pick_from_runs(values.prefixed(), 1, wanted, found_boolean);
    } else if (page.encoding != kPlain) {
        const int code_width = values.byte();
        pick_from_runs(values, code_width, wanted, [this](Hit& hit, uint32_t code) { hit.bytes = entry(code); });
    } else if (width == 0) {
        pick_strings(values, wanted);
    } else {
        for (Hit& hit : wanted) hit.bytes = view(values.at + hit.place * width, width);
    }
}

}  // namespace tfmeta::parquet
