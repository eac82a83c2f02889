// Whether bytes are text: the well-formed sequences of the Unicode standard, table 3-7.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tfmeta {

inline bool is_ascii(const uint8_t* at, const uint8_t* const end) {
    uint8_t bits = 0;
    for (; at != end; ++at) bits |= *at;
    return bits < 0x80;
}

inline bool is_utf8(const uint8_t* at, const uint8_t* const end) {
    while (at != end) {
        if (uint64_t eight; end - at >= 8 && (std::memcpy(&eight, at, 8), (eight & 0x8080808080808080) == 0)) {
            at += 8;
            continue;
        }
        const uint8_t lead = *at++;
        if (lead < 0x80) continue;
        const ptrdiff_t following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
        if (lead < 0xC2 || lead > 0xF4 || following > end - at) return false;
        const uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
        const uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
        if (*at < lowest || *at > highest) return false;
        for (ptrdiff_t i = 0; i < following; ++i) {
            if ((*at++ & 0xC0) != 0x80) return false;
        }
    }
    return true;
}

}  // namespace tfmeta
