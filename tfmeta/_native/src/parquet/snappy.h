// Snappy's raw format. Arrow's decoder can only be called under the GIL, once for each of thousands of pages.
#pragma once

#include "parquet/bytes.h"

namespace tfmeta::parquet {

// Fills exactly `size` bytes. Both sides must have a Buffer's slack.
void unsnap(Bytes input, uint8_t* output, int64_t size);

}  // namespace tfmeta::parquet
