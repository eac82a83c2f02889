// Takes the values out of a serialized StringDomain, without making a Python string of each.
#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/utf8.h"

namespace nb = nanobind;

namespace tfmeta {
namespace {

// Field numbers, each above its wire type.
constexpr uint64_t kName = 1 << 3 | 2, kValue = 2 << 3 | 2, kIsCategorical = 3 << 3 | 0;

std::optional<uint64_t> varint(const uint8_t*& at, const uint8_t* end) {
    uint64_t value = 0;
    for (int shift = 0; at < end && shift < 64; shift += 7) {
        value |= uint64_t{*at & 0x7Fu} << shift;
        if (*at++ < 0x80) return value;
    }
    return {};
}

// Calls `visit(start, stop)` for each value. False if there is a field of any other kind.
template <typename Visit>
bool each_value(const uint8_t* at, const uint8_t* end, Visit visit) {
    while (at < end) {
        const auto tag = varint(at, end), number = varint(at, end);
        if (number && tag == kIsCategorical) continue;
        if (!number || (tag != kName && tag != kValue) || *number > static_cast<uint64_t>(end - at)) return false;
        if (tag == kValue) visit(at, at + *number);
        at += *number;
    }
    return true;
}

// The int64 offsets and the text of the values, or None if the message is unusual or a value is not UTF-8.
nb::object domain_values(nb::bytes encoded) {
    const auto* const start = static_cast<const uint8_t*>(encoded.data());
    const uint8_t* const end = start + encoded.size();
    size_t count = 0, size = 0;
    bool is_text = true;
    const auto measure = [&](const uint8_t* first, const uint8_t* stop) {
        ++count, size += static_cast<size_t>(stop - first);
        is_text &= is_utf8(first, stop);
    };
    if (!each_value(start, end, measure) || !is_text) return nb::none();

    nb::bytes offsets(static_cast<const void*>(nullptr), (count + 1) * sizeof(int64_t));
    nb::bytes text(static_cast<const void*>(nullptr), size);
    auto* offset = static_cast<int64_t*>(const_cast<void*>(offsets.data()));
    auto* const letters = static_cast<uint8_t*>(const_cast<void*>(text.data()));
    *offset = 0;
    each_value(start, end, [&](const uint8_t* first, const uint8_t* stop) {
        offset[1] = std::copy(first, stop, letters + *offset) - letters;
        ++offset;
    });
    return nb::make_tuple(offsets, text);
}

}  // namespace

void bind_schema(nb::module_& module) { module.def("domain_values", &domain_values); }

}  // namespace tfmeta
