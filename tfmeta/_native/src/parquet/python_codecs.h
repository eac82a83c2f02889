// The codecs that Python lends us, a page at a time.
#pragma once

#include <nanobind/nanobind.h>

#include <cstring>

#include "parquet/pages.h"

namespace tfmeta::parquet {

class PythonCodecs final : public Codecs {
  public:
    PythonCodecs(nanobind::callable unzstd, nanobind::callable crc32) : unzstd_(unzstd), crc32_(crc32) {}

    void unzstd(Bytes input, uint8_t* output, int64_t size) const override {
        nanobind::gil_scoped_acquire locked;
        const nanobind::object page = unzstd_(address_of(input), input.size(), size);
        require(!page.is_none() && nanobind::cast<int64_t>(page.attr("size")) == size);
        const auto* decoded = reinterpret_cast<const void*>(nanobind::cast<std::uintptr_t>(page.attr("address")));
        if (size > 0) std::memcpy(output, decoded, static_cast<size_t>(size));
    }

    uint32_t crc32(Bytes page) const override {
        nanobind::gil_scoped_acquire locked;
        return nanobind::cast<uint32_t>(crc32_(address_of(page), page.size()));
    }

  private:
    static std::uintptr_t address_of(Bytes bytes) { return reinterpret_cast<std::uintptr_t>(bytes.at); }

    nanobind::callable unzstd_, crc32_;
};

}  // namespace tfmeta::parquet
