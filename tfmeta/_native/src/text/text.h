// What the CSV, JSON and number kernels share: borrowed text, a fast search, and buffers that grow.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

#include "common/cpu.h"

#if defined(__x86_64__) || defined(_M_X64)
#define TFMETA_SSE2
#include <immintrin.h>
#endif

namespace tfmeta::text {

namespace nb = nanobind;

#if defined(TFMETA_X86_FEATURES) && !defined(_MSC_VER)
// Compiles a function, and all that it calls, for CPUs of which `has_avx2` is true.
#define TFMETA_AVX2 __attribute__((target("avx2,bmi,pclmul,popcnt"), flatten))

inline bool has_avx2() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("pclmul");
}
#else
inline bool has_avx2() { return false; }
#endif

void bind_csv(nb::module_& module);
void bind_json(nb::module_& module);
void bind_numbers(nb::module_& module);

template <typename T>
using Vector = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// A high bit for the first of eight bytes that is no digit. Later bytes may be mislabelled, by a carry out of it.
inline uint64_t non_digits(uint64_t bytes) {
    const uint64_t values = bytes ^ 0x3030303030303030;
    return ((values + 0x7676767676767676) | values) & 0x8080808080808080;
}

// The bytes of a Python object, for as long as this lives. It is made and dropped with the GIL held.
class Borrowed {
  public:
    explicit Borrowed(nb::handle object) {
        if (PyObject_GetBuffer(object.ptr(), &buffer_, PyBUF_SIMPLE) != 0) throw nb::python_error();
        if (buffer_.len < INT32_MAX) return;
        PyBuffer_Release(&buffer_);
        throw std::invalid_argument("the text is too long for 32-bit offsets");
    }
    Borrowed(const Borrowed&) = delete;
    ~Borrowed() { PyBuffer_Release(&buffer_); }

    std::string_view view() const { return {static_cast<const char*>(buffer_.buf), static_cast<size_t>(buffer_.len)}; }

  private:
    Py_buffer buffer_;
};

// A bit for each of the first 64 bytes that meets a test. Compilers vectorise the loop.
template <typename Test>
uint64_t hits_in(const char* run, size_t length, Test test) {
    uint64_t hits = 0;
    if (length < 64) {
        for (size_t index = 0; index < length; ++index) hits |= static_cast<uint64_t>(test(run[index])) << index;
        return hits;
    }
#ifdef TFMETA_SSE2
    alignas(16) uint8_t flags[64];
    for (size_t index = 0; index < 64; ++index) flags[index] = test(run[index]) ? 0xff : 0;
    for (size_t index = 0; index < 64; index += 16)
        hits |= uint64_t(_mm_movemask_epi8(_mm_load_si128(reinterpret_cast<__m128i*>(flags + index)))) << index;
#else
    uint8_t flags[64];
    for (size_t index = 0; index < 64; ++index) flags[index] = test(run[index]);
    for (size_t index = 0; index < 64; index += 8)  // The product gathers eight low bits in its top byte.
        hits |= (eight_bytes(flags + index) * 0x0102040810204080) >> 56 << index;
#endif
    return hits;
}

// Finds the bytes that meet a test. It tests 64 at a time, and keeps the answers.
template <typename Test>
class Finder {
  public:
    Finder(std::string_view text, Test test) : text_(text), test_(test) {}

    // The first such byte at or after `from`, or the size of the text.
    size_t next(size_t from) {
        if (from - start_ < 64)
            if (const uint64_t rest = hits_ >> (from - start_)) return from + lowest_bit(rest);
        for (; from < text_.size(); from += 64) {
            start_ = from;
            hits_ = hits_in(text_.data() + from, text_.size() - from, test_);
            if (hits_) return from + lowest_bit(hits_);
        }
        return text_.size();
    }

  private:
    std::string_view text_;
    Test test_;
    size_t start_ = 0;
    uint64_t hits_ = 0;
};

struct IsLineEnd {
    bool operator()(char byte) const { return (byte == '\n') | (byte == '\r'); }
};

// Like std::vector, but it leaves spare room uninitialised and can hand its memory to Python.
template <typename T>
class Growing {
  public:
    Growing() = default;
    Growing(Growing&& other) noexcept
        : items_(std::exchange(other.items_, nullptr)), size_(other.size_), capacity_(other.capacity_) {}
    ~Growing() { std::free(items_); }

    size_t size() const { return size_; }
    const T& operator[](size_t index) const { return items_[index]; }

    // Room for this many more, of which `keep` then says how many were used.
    T* room(size_t more) {
        if (capacity_ - size_ < more) grow(more);
        return items_ + size_;
    }
    void keep(size_t used) { size_ += used; }

    void push(T item) {
        *room(1) = item;
        keep(1);
    }

    nb::object to_python() {
        room(size_ == 0);
        nb::capsule owner(items_, [](void* items) noexcept { std::free(items); });
        using Bytes = nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>>;
        return nb::cast(Bytes(std::exchange(items_, nullptr), {size_ * sizeof(T)}, owner));
    }

  private:
    void grow(size_t more) {
        const size_t capacity = std::max(size_ + more, 2 * capacity_);
        T* items = static_cast<T*>(std::realloc(items_, capacity * sizeof(T)));
        if (items == nullptr) throw std::bad_alloc();
        items_ = items;
        capacity_ = capacity;
    }

    T* items_ = nullptr;
    size_t size_ = 0, capacity_ = 0;
};

// The buffers of an Arrow array of strings, which are made of parts of one text.
class Strings {
  public:
    explicit Strings(std::string_view source) : source_end_(source.data() + source.size()) { offsets_.push(0); }

    size_t size() const { return offsets_.size() - 1; }
    bool is_empty(size_t slot) const { return offsets_[slot + 1] == offsets_[slot]; }

    // Makes room for `factor` times what it holds, which spares the copying of growth.
    void expect(double factor) {
        bytes_.room(static_cast<size_t>(static_cast<double>(bytes_.size()) * factor));
        offsets_.room(static_cast<size_t>(static_cast<double>(size()) * factor));
    }

    // `part` lies in the source.
    void append(const char* part, size_t length) {
        copy(bytes_.room(length + kShort), part, length, source_end_);
        bytes_.keep(length);
    }

    // Adds the strings `parts(0)` to `parts(count - 1)`, which lie in the source.
    template <typename Parts>
    void extend(size_t count, Parts parts) {
        size_t total = 0;
        for (size_t index = 0; index < count; ++index) total += parts(index).size();
        char* const bytes = bytes_.room(total + kShort) - bytes_.size();
        int32_t* const offsets = offsets_.room(count);
        const char* const source_end = source_end_;
        for (size_t index = 0, size = bytes_.size(); index < count; ++index) {
            const std::string_view part = parts(index);
            copy(bytes + size, part.data(), part.size(), source_end);
            offsets[index] = static_cast<int32_t>(size += part.size());
        }
        bytes_.keep(total);
        offsets_.keep(count);
    }

    void append(char byte) { bytes_.push(byte); }
    void end_string() { offsets_.push(static_cast<int32_t>(bytes_.size())); }

    template <typename Test>
    void mark_valid(Test is_valid) {
        const size_t slots = size();
        size_t nulls = 0;
        for (size_t slot = 0; slot < slots; ++slot) nulls += !is_valid(slot);
        nulls_ = nulls;
        for (size_t first = 0; nulls > 0 && first < slots; first += 8) {
            unsigned bits = 0;
            for (size_t bit = 0; bit < std::min<size_t>(8, slots - first); ++bit)
                bits |= static_cast<unsigned>(is_valid(first + bit)) << bit;
            validity_.push(static_cast<uint8_t>(bits));
        }
    }

    nb::tuple to_python() {
        const size_t slots = size();
        return nb::make_tuple(slots, nulls_, nulls_ ? validity_.to_python() : nb::none(), offsets_.to_python(),
                              bytes_.to_python());
    }

  private:
    static constexpr size_t kShort = 16;

    // Most parts are short, and copying a fixed length takes no branch that depends on theirs.
    static void copy(char* to, const char* part, size_t length, const char* source_end) {
        if (length <= kShort && static_cast<size_t>(source_end - part) >= kShort) {
            std::memcpy(to, part, kShort);
        } else if (length > 0) {
            std::memcpy(to, part, length);
        }
    }

    const char* source_end_;
    Growing<char> bytes_;
    Growing<int32_t> offsets_;
    Growing<uint8_t> validity_;
    size_t nulls_ = 0;
};

constexpr size_t kSampleRows = 64;  // After this many, columns make room for the rest of their text.

inline double rest_over_read(size_t read, size_t size) {
    return 1.1 * static_cast<double>(size - read) / static_cast<double>(std::max<size_t>(read, 1));
}

}  // namespace tfmeta::text
