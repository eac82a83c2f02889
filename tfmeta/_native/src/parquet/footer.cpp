// The field ids are those of parquet.thrift, in the format's specification.
#include "parquet/footer.h"

#include <cstring>
#include <string_view>

#include "parquet/thrift.h"

#ifndef _WIN32
#include <unistd.h>
#endif

namespace tfmeta::parquet {
namespace {

enum Repetition { kRequired = 0, kOptional = 1, kRepeated = 2 };
constexpr int kMostLevels = 255;  // A level is kept in a byte.

std::vector<Leaf> read_schema(Thrift elements) {
    struct Parent {
        Leaf levels;
        int64_t children_left;
    };
    std::vector<Parent> parents;
    std::vector<Leaf> leaves;
    bool is_root = true;
    elements.items([&](Thrift element) {
        int64_t type = -1, repetition = -1, children = 0;
        element.fields([&](int64_t id, Thrift value) {
            int64_t* field = id == 1 ? &type : id == 3 ? &repetition : id == 5 ? &children : nullptr;
            if (field == nullptr) return value.skip();
            *field = value.i32();
        });
        Leaf node;
        if (!is_root) {
            require(!parents.empty() && repetition >= kRequired && repetition <= kRepeated);
            node = parents.back().levels;
            if (--parents.back().children_left == 0) parents.pop_back();
            node.type = type;
            node.max_definition += repetition != kRequired;
            node.max_repetition += repetition == kRepeated;
            if (repetition == kRepeated) node.item_level = node.max_definition;
        }
        require(node.max_definition < kMostLevels && (children > 0 || (children == 0 && type >= 0 && !is_root)));
        is_root = false;
        if (children == 0) return leaves.push_back(node);
        parents.push_back({node, children});
    });
    require(parents.empty());
    return leaves;
}

// Arrow decodes the least and the greatest value, and fails if one is too short.
bool are_plain_statistics(Thrift statistics, const Leaf& leaf) {
    const int64_t width = leaf.type == kBoolean ? 1 : leaf.type == kInt32 || leaf.type == kFloat ? 4 : 8;
    bool is_plain = true;
    statistics.fields([&](int64_t id, Thrift value) {
        if (id > 6 || id == 3 || id == 4) return value.skip();
        is_plain &= value.binary().size() == width || leaf.type == kByteArray;
    });
    return is_plain;
}

// Arrow fails unless a histogram has a count for each level, and only strings have a size.
bool are_plain_sizes(Thrift sizes, const Leaf& leaf) {
    bool is_plain = true;
    sizes.fields([&](int64_t id, Thrift value) {
        if (id != 2 && id != 3) {
            is_plain &= id == 1 && leaf.type == kByteArray;
            return value.skip();
        }
        const int64_t counts = value.items([](Thrift count) { count.i64(); });
        is_plain &= counts == 0 || counts == 1 + (id == 2 ? leaf.max_repetition : leaf.max_definition);
    });
    return is_plain;
}

void read_description(Thrift description, const Leaf& leaf, Chunk& chunk) {
    int64_t dictionary_start = 0;
    const uint64_t seen = description.fields([&](int64_t id, Thrift value) {
        switch (id) {
            case 1:
                chunk.is_plain &= value.i32() == leaf.type;
                break;
            case 4:
                chunk.codec = static_cast<int>(value.i32());
                break;
            case 5:
                chunk.values = value.i64();
                break;
            case 7:
                chunk.size = value.i64();
                break;
            case 9:
                chunk.start = value.i64();
                break;
            case 11:
                dictionary_start = value.i64();
                break;
            case 12:
                chunk.is_plain &= are_plain_statistics(value, leaf);
                break;
            case 16:
                chunk.is_plain &= are_plain_sizes(value, leaf);
                break;
            default:
                chunk.is_plain &= id < 16;
                value.skip();
        }
    });
    chunk.is_plain &= has_all(seen, ids(1, 4, 5, 7, 9)) && dictionary_start >= 0;
    chunk.is_plain &= chunk.codec == kUncompressed || chunk.codec == kSnappy || chunk.codec == kZstd;
    if (dictionary_start > 0 && dictionary_start < chunk.start) chunk.start = dictionary_start;
}

Group read_group(Thrift description, const std::vector<Leaf>& leaves) {
    Group group;
    group.chunks.reserve(leaves.size());
    const auto read_chunk = [&](Thrift column) {
        require(group.chunks.size() < leaves.size());
        const Leaf& leaf = leaves[group.chunks.size()];
        Chunk& chunk = group.chunks.emplace_back();
        const uint64_t seen = column.fields([&](int64_t id, Thrift value) {
            if (id != 3) return value.skip();
            read_description(value, leaf, chunk);
        });
        // The others say that the pages are in another file, or encrypted.
        chunk.is_plain &= has_all(seen, ids(3)) && has_all(ids(2, 3, 4, 5, 6, 7), seen);
    };
    description.fields([&](int64_t id, Thrift value) {
        if (id == 1) {
            value.items(read_chunk);
        } else if (id == 3) {
            group.rows = value.i64();
        } else {
            value.skip();
        }
    });
    require(group.chunks.size() == leaves.size());
    return group;
}

// Its first writers marked compressed pages as uncompressed, and its reader makes up for that.
bool is_old_arrow(Bytes writer) {
    const std::string_view name(reinterpret_cast<const char*>(writer.at), static_cast<size_t>(writer.size()));
    return name.find("parquet-cpp") != name.npos && name.find("parquet-cpp-arrow") != 0;
}

}  // namespace

Bytes File::read(int64_t offset, int64_t count, Buffer& into) const {
    require(count >= 0 && count <= size);
    uint8_t* const bytes = into.room(count);
    read_into(offset, count, bytes);
    return {bytes, bytes + count};
}

void File::read_into(int64_t offset, int64_t count, uint8_t* bytes) const {
    require(offset >= 0 && count >= 0 && offset <= size && count <= size - offset);
    if (content != nullptr) return void(std::memcpy(bytes, content + offset, static_cast<size_t>(count)));
#ifdef _WIN32
    throw Declined{};  // It has no pread.
#else
    for (int64_t done = 0; done < count;) {
        const int64_t got = pread(descriptor, bytes + done, static_cast<size_t>(count - done), offset + done);
        require(got > 0);
        done += got;
    }
#endif
}

Footer read_footer(const File& file) {
    constexpr int64_t kTail = 8;  // The footer's length, and the magic number.
    Buffer buffer;
    const int64_t length = file.read(file.size - kTail, kTail, buffer).little_endian(4);
    Bytes bytes = file.read(file.size - kTail - length, length, buffer);
    Footer footer;
    Thrift::root(bytes).fields([&](int64_t id, Thrift value) {
        if (id == 2) {
            footer.leaves = read_schema(value);
        } else if (id == 4) {
            value.items([&](Thrift group) { footer.groups.push_back(read_group(group, footer.leaves)); });
        } else if (id == 6) {
            require(!is_old_arrow(value.binary()));
        } else {
            require(id < 8);  // Later fields are about encryption.
            value.skip();
        }
    });
    return footer;
}

}  // namespace tfmeta::parquet
