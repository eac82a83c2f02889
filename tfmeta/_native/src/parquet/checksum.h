// The CRC-32 of a page. Spark writes one for every page, and zlib takes as long over them as all the rest of a screen.
#pragma once

#include <optional>

#include "parquet/bytes.h"

namespace tfmeta::parquet {

// Nothing where the CPU has no carry-less multiplication.
std::optional<uint32_t> quick_crc32(Bytes page);

}  // namespace tfmeta::parquet
