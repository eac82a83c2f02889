// Thrift's compact protocol, in which Parquet's footer and page headers are written.
#pragma once

#include "parquet/bytes.h"

namespace tfmeta::parquet {

// A value that is next in the input. Exactly one of its methods must be called, to move past it.
class Thrift {
  public:
    static Thrift root(Bytes& input) { return {input, kStruct, 0}; }

    int64_t i32() { return integer(kI32, 32); }
    int64_t i64() { return integer(kI64, 64); }

    bool flag() const {
        require(type_ == kTrue || type_ == kFalse);
        return type_ == kTrue;
    }

    Bytes binary() {
        require(type_ == kBinary);
        return input_.take(static_cast<int64_t>(input_.varint(31)));
    }

    // Calls `visit(id, value)` for each field of a struct, and returns a bit for each id. Ids must ascend, so none
    // is there twice.
    template <typename Visit>
    uint64_t fields(Visit visit) {
        require(type_ == kStruct && depth_ < kDeepest);
        uint64_t seen = 0;
        for (int64_t last = 0;;) {
            const uint8_t head = input_.byte();
            if (head == 0) return seen;
            const int64_t id = head >> 4 ? last + (head >> 4) : Thrift{input_, kI16, 0}.integer(kI16, 16);
            require(id > last && id < 64);
            seen |= uint64_t{1} << (last = id);
            visit(id, Thrift{input_, head & 15, depth_ + 1});
        }
    }

    // Calls `visit(value)` for each item of a list, and returns how many there are.
    template <typename Visit>
    int64_t items(Visit visit) {
        require(type_ == kList && depth_ < kDeepest);
        const uint8_t head = input_.byte();
        const int64_t count = head >> 4 == 15 ? static_cast<int64_t>(input_.varint(31)) : head >> 4;
        // Booleans take a byte here, and nothing that we read has any.
        require((head & 15) <= kStruct && (count == 0 || (head & 15) > kFalse));
        for (int64_t i = 0; i < count; ++i) visit(Thrift{input_, head & 15, depth_ + 1});
        return count;
    }

    int64_t skip_items() {
        return items([](Thrift item) { item.skip(); });
    }

    void skip() {
        if (type_ == kTrue || type_ == kFalse) return;
        if (type_ == kByte || type_ == kDouble) {
            input_.take(type_ == kByte ? 1 : 8);
        } else if (type_ == kI16 || type_ == kI32 || type_ == kI64) {
            input_.varint(16 << (type_ - kI16));
        } else if (type_ == kBinary) {
            binary();
        } else if (type_ == kList) {
            skip_items();
        } else {
            fields([](int64_t, Thrift value) { value.skip(); });
        }
    }

  private:
    enum Type { kTrue = 1, kFalse, kByte, kI16, kI32, kI64, kDouble, kBinary, kList, kStruct = 12 };
    static constexpr int kDeepest = 16;

    Thrift(Bytes& input, int type, int depth) : input_(input), type_(type), depth_(depth) {}

    int64_t integer(Type type, int bits) {
        require(type_ == type);
        const uint64_t zigzag = input_.varint(bits);
        return static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
    }

    Bytes& input_;
    int type_, depth_;
};

// The bits that `Thrift::fields` returns for these ids.
template <typename... Id>
constexpr uint64_t ids(Id... id) {
    return ((uint64_t{1} << id) | ...);
}

inline bool has_all(uint64_t seen, uint64_t wanted) { return (seen & wanted) == wanted; }

}  // namespace tfmeta::parquet
