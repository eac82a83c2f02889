#include "tensors/arrow.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "common/cpu.h"

namespace tfmeta::tensors {
namespace {

bool starts_with(std::string_view text, std::string_view start) { return text.substr(0, start.size()) == start; }

bool aligned(const void* buffer, int width) { return reinterpret_cast<uintptr_t>(buffer) % width == 0; }

Type plain_type(std::string_view format) {
    if (format.size() == 1) {
        constexpr std::string_view letters = "bcCsSiIlLefguzUZ", kinds = "biuiuiuiufffOOOO",
                                   widths = "1112244882484488";
        const size_t found = letters.find(format[0]);
        return found == letters.npos ? Type{} : Type{kinds[found], widths[found] - '0'};
    }
    if (format.size() < 3 || format[0] != 't' || format[1] == 'i') return {};
    if (format == "tdD") return {'i', 4, 'd'};
    return {'i', format == "tts" || format == "ttm" ? 4 : 8, format[2]};
}

// A fixed-shape tensor names a permutation in its metadata if it is not stored in row-major order.
bool is_permuted(const char* metadata) {
    if (metadata == nullptr) return false;
    const auto next = [&] {
        int32_t number;
        std::memcpy(&number, metadata, sizeof number);
        metadata += sizeof number;
        return number;
    };
    for (int64_t texts = 2 * int64_t{next()}; texts > 0; --texts) {
        const size_t size = next();
        if (std::string_view(metadata, size).find("permutation") != std::string_view::npos) return true;
        metadata += size;
    }
    return false;
}

std::optional<Span> child_span(const Span& parent, int64_t child, int64_t start, int64_t count) {
    const ArrowArray* array = parent.array->children[child];
    if (start < 0 || count < 0 || count > array->length - start) return {};
    return Span{parent.schema->children[child], array, array->offset + start, count};
}

std::optional<Span> open_field(const Span& structs, const std::string& name) {
    int64_t found = -1;
    for (int64_t child = 0; child < structs.schema->n_children; ++child) {
        const char* own = structs.schema->children[child]->name;
        if (own == nullptr || name != own) continue;
        if (found >= 0) return {};
        found = child;
    }
    return found < 0 || structs.has_nulls() ? std::nullopt : child_span(structs, found, structs.first, structs.count);
}

// Whether the offsets of `count` lists start at 0 or above, and never fall.
template <typename Offset>
bool never_fall(const Offset* offsets, int64_t count) {
    uint64_t signs = static_cast<uint64_t>(offsets[0]);
    for (int64_t list = 0; list < count; ++list) {
        const auto end = static_cast<uint64_t>(offsets[list + 1]);
        signs |= end | (end - static_cast<uint64_t>(offsets[list]));
    }
    return signs >> 63 == 0;
}

// Fills in the level's splits, and gives the place of its first item, or -1 if the offsets are unsound.
template <typename Offset>
int64_t read_offsets(Level& level) {
    const auto* buffer = static_cast<const Offset*>(level.lists.array->buffers[1]);
    if (buffer == nullptr || !aligned(buffer, sizeof(Offset))) return -1;
    const Offset* offsets = buffer + level.lists.first;
    const int64_t count = level.lists.count;
    if (!on_wide_vectors([=] { return never_fall(offsets, count); })) return -1;
    if constexpr (sizeof(Offset) == sizeof(int64_t)) {
        if (offsets[0] == 0) level.borrowed = offsets;
    }
    if (level.borrowed == nullptr) {
        level.owned.resize(count + 1);
        for (int64_t list = 0; list <= count; ++list) level.owned[list] = offsets[list] - offsets[0];
    }
    return offsets[0];
}

int64_t space_evenly(Level& level, int64_t size) {
    level.owned.resize(level.lists.count + 1);
    for (int64_t list = 0; list <= level.lists.count; ++list) level.owned[list] = list * size;
    return level.lists.first * size;
}

// Calls `action` with each null slot. Whole words of the bitmap are read at once.
template <typename Action>
void for_each_null(const Span& span, Action action) {
    if (!span.has_bitmap()) return;
    const auto* bitmap = static_cast<const uint8_t*>(span.array->buffers[0]);
    for (int64_t slot = 0; slot < span.count;) {
        const int64_t bit = span.first + slot;
        if (bit % 8 != 0 || span.count - slot < 64) {
            if (!bit_at(bitmap, bit)) action(slot);
            ++slot;
            continue;
        }
        uint64_t valid = 0;
        for (int byte = 0; byte < 8; ++byte) valid |= uint64_t{bitmap[bit / 8 + byte]} << (8 * byte);
        for (uint64_t nulls = ~valid; nulls != 0; nulls &= nulls - 1) action(slot + lowest_bit(nulls));
        slot += 64;
    }
}

bool hides_items(const Level& level) {
    const int64_t* splits = level.splits();
    bool hides = false;
    for_each_null(level.lists, [&](int64_t list) { hides |= splits[list + 1] != splits[list]; });
    return hides;
}

std::optional<Span> open_lists(const Span& lists, std::vector<Level>& levels) {
    const std::string_view format = lists.schema->format;
    Level& level = levels.emplace_back(Level{lists, nullptr, {}});
    int64_t start = -1;
    if (format == "+l") start = read_offsets<int32_t>(level);
    if (format == "+L") start = read_offsets<int64_t>(level);
    if (starts_with(format, "+w:")) start = space_evenly(level, std::atoll(format.data() + 3));
    return start < 0 || hides_items(level) ? std::nullopt : child_span(lists, 0, start, level.items());
}

Level singletons(const Span& values) {
    Level level{values, nullptr, std::vector<int64_t>(values.count + 1)};
    for (int64_t row = 0; row < values.count; ++row) level.owned[row + 1] = level.owned[row] + values.valid(row);
    return level;
}

bool has_sound_buffer(const ArrowSchema& schema, const ArrowArray& array) {
    return array.length == 0 ||
           (array.buffers[1] != nullptr && aligned(array.buffers[1], plain_type(schema.format).width));
}

bool has_sound_values(const Span& values) {
    if (!has_sound_buffer(*values.schema, *values.array)) return false;
    if (values.schema->dictionary == nullptr) return true;
    const ArrowArray& words = *values.array->dictionary;
    const Span all{values.schema->dictionary, &words, words.offset, words.length};
    return has_sound_buffer(*all.schema, words) && !all.has_nulls();
}

}  // namespace

int64_t Span::null_count() const {
    int64_t nulls = 0;
    for_each_null(*this, [&](int64_t) { ++nulls; });
    return nulls;
}

void fetch_offsets(const Span& column) {
    constexpr int64_t most_bytes = 4096, cache_line = 64;
    const std::string_view format = column.schema->format;
    const int64_t width = format == "+l" ? 4 : format == "+L" ? 8 : 0;
    if (width == 0) return;
    const uintptr_t first = reinterpret_cast<uintptr_t>(column.array->buffers[1]) + column.first * width;
    for (int64_t byte = 0; byte <= std::min(column.count * width, most_bytes); byte += cache_line) {
        TFMETA_PREFETCH(reinterpret_cast<const void*>(first + byte));
    }
}

Type type_of(const ArrowSchema& schema) {
    if (schema.dictionary == nullptr) return plain_type(schema.format);
    const Type words = plain_type(schema.dictionary->format);
    return words.kind == 'O' ? words : Type{};
}

std::optional<Feature> open_scalars(Span column) {
    const Type type = type_of(*column.schema);
    if (type.kind == 0 || !has_sound_values(column) || column.has_nulls()) return {};
    return Feature{{Level{column, nullptr, {}}}, column, type, true};
}

std::optional<Feature> open_feature(Span column, const std::vector<std::string>& fields) {
    std::vector<Level> levels;
    std::optional<Span> span = column;
    auto field = fields.begin();
    while (span && span->schema->format[0] == '+') {
        if (is_permuted(span->schema->metadata)) return {};
        if (std::string_view(span->schema->format) != "+s") {
            span = open_lists(*span, levels);
        } else {
            span = field == fields.end() ? std::nullopt : open_field(*span, *field++);
        }
    }
    if (!span || field != fields.end()) return {};
    const Type type = type_of(*span->schema);
    const bool flat = levels.empty();
    if (type.kind == 0 || !has_sound_values(*span) || (!flat && span->has_nulls())) return {};
    if (flat) levels.push_back(singletons(*span));
    return Feature{std::move(levels), *span, type, flat};
}

}  // namespace tfmeta::tensors
