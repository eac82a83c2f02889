// The hashes that choose ids. Stored models depend on every bit of them; _native/hashes.py has their twins.
#pragma once

#include <cstdint>
#include <string_view>

namespace tfmeta {

// Austin Appleby's MurmurHash3 for x86, 32 bits, with seed 0.
uint64_t murmur3(std::string_view word);

// Fingerprint64 of Google's FarmHash.
uint64_t fingerprint64(std::string_view word);

}  // namespace tfmeta
