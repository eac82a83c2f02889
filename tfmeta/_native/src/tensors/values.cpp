#include "tensors/values.h"

#include <algorithm>
#include <cstring>

namespace nb = nanobind;

namespace tfmeta::tensors {
namespace {

int64_t selected_count(const Layout& layout) {
    const Selection& selection = layout.selection;
    return selection.all ? layout.feature.values.count : static_cast<int64_t>(selection.starts.size()) * selection.run;
}

// Calls `put(place, slot)` for each selected value, with Selection::fill as the slot of a default.
template <typename Put>
void for_each_selected(const Layout& layout, Put put) {
    const Selection& selection = layout.selection;
    const int64_t run = selection.run;
    int64_t place = 0;
    if (selection.all) {
        for (const int64_t count = layout.feature.values.count; place < count; ++place) put(place, place);
    } else if (run == 1) {
        for (const int64_t start : selection.starts) put(place++, start);
    } else {
        for (const int64_t start : selection.starts) {
            for (int64_t step = 0; step < run; ++step) put(place++, start == Selection::fill ? start : start + step);
        }
    }
}

template <typename Item>
Buffer<char> gathered(const Plan& plan, const Layout& layout) {
    const Span& values = layout.feature.values;
    Item fill{};
    if (plan.fill) std::memcpy(&fill, plan.fill->data(), std::min(sizeof fill, plan.fill->size()));
    auto gathered = allocate<Item>(selected_count(layout));
    Item* out = gathered.get();
    const void* buffer = values.array->buffers[1];
    const int64_t first = values.first;
    if (plan.type.kind == 'b') {
        for_each_selected(
            layout, [=](int64_t place, int64_t slot) { out[place] = slot < 0 ? fill : bit_at(buffer, first + slot); });
    } else {
        const auto* items = static_cast<const Item*>(buffer);
        for_each_selected(
            layout, [=](int64_t place, int64_t slot) { out[place] = *(slot < 0 ? &fill : items + first + slot); });
    }
    return Buffer<char>(reinterpret_cast<char*>(gathered.release()));
}

// The strings of an array, each made into a bytes object when it is asked for.
class Words {
  public:
    Words(const ArrowArray& array, int width) : array_(array), width_(width) {}

    int64_t size() const { return array_.length; }

    // `slot` does not include the array's offset. A null object if it, or its string, is out of bounds.
    nb::object at(int64_t slot) const {
        if (slot < 0 || slot >= size()) return {};
        const int64_t start = offset(slot), stop = offset(slot + 1);
        if (start < 0 || stop < start || stop > offset(size())) return {};
        const char* data = stop == start ? "" : static_cast<const char*>(array_.buffers[2]) + start;
        return nb::bytes(data, static_cast<size_t>(stop - start));
    }

  private:
    int64_t offset(int64_t slot) const {
        const void* offsets = array_.buffers[1];
        slot += array_.offset;
        return width_ == 4 ? static_cast<const int32_t*>(offsets)[slot] : static_cast<const int64_t*>(offsets)[slot];
    }

    const ArrowArray& array_;
    int width_;
};

// Fills a new list with what `word` makes of each selected slot. False if it fails for any.
template <typename Word>
bool fill_list(const Plan& plan, const Layout& layout, nb::handle list, Word word) {
    const nb::object fill = plan.fill ? nb::bytes(plan.fill->data(), plan.fill->size()) : nb::object();
    bool sound = true;
    for_each_selected(layout, [&](int64_t place, int64_t slot) {
        nb::object item = slot < 0 ? fill : word(slot);
        sound &= item.is_valid();
        PyList_SetItem(list.ptr(), place, (item.is_valid() ? item : nb::none()).release().ptr());
    });
    return sound;
}

bool fill_from_dictionary(const Plan& plan, const Layout& layout, nb::handle list) {
    const Span& values = layout.feature.values;
    const Words words(*values.array->dictionary, layout.feature.type.width);
    // Equal codes share one object, unless the dictionary is so large that a table of it would cost more.
    std::vector<nb::object> made(words.size() <= 16 * values.count ? words.size() : 0);
    bool sound = false;
    with_integers(values, [&](auto* codes) {
        sound = fill_list(plan, layout, list, [&](int64_t slot) {
            const auto code = static_cast<int64_t>(codes[slot]);
            if (static_cast<uint64_t>(code) >= made.size()) return words.at(code);
            if (!made[code].is_valid()) made[code] = words.at(code);
            return made[code];
        });
    });
    return sound;
}

nb::object strings(const Plan& plan, const Layout& layout, const Shape& shape) {
    const Span& values = layout.feature.values;
    const int64_t count = selected_count(layout), skipped = values.first - values.array->offset;
    const nb::object list = nb::steal(PyList_New(count));
    if (!list.is_valid()) throw nb::python_error();
    const Words words(*values.array, layout.feature.type.width);
    const auto plain = [&](int64_t slot) { return words.at(skipped + slot); };
    if (!(values.schema->dictionary ? fill_from_dictionary(plan, layout, list) : fill_list(plan, layout, list, plain)))
        return {};
    const nb::object array = nb::module_::import_("numpy").attr("fromiter")(list, "O", count);
    if (shape.size() == 1) return array;
    nb::list sizes;
    for (const size_t size : shape) sizes.append(size);
    return array.attr("reshape")(sizes);
}

}  // namespace

void gather_numbers(const Plan& plan, Layout& layout) {
    const bool can_borrow = layout.selection.all && plan.type.kind != 'b' && layout.feature.values.count > 0;
    if (plan.type.kind == 'O' || can_borrow) return;
    const int width = plan.type.width;
    layout.numbers = width == 1   ? gathered<uint8_t>(plan, layout)
                     : width == 2 ? gathered<uint16_t>(plan, layout)
                     : width == 4 ? gathered<uint32_t>(plan, layout)
                                  : gathered<uint64_t>(plan, layout);
}

nb::object values_array(const Plan& plan, Layout& layout, const Shape& shape, nb::handle owner) {
    const Span& values = layout.feature.values;
    if (plan.type.kind == 'O') return strings(plan, layout, shape);
    if (layout.numbers) return owned_array(std::move(layout.numbers), shape, plan.type);
    const char* first = static_cast<const char*>(values.array->buffers[1]) + values.first * plan.type.width;
    return borrowed_array(first, shape, plan.type, owner);
}

}  // namespace tfmeta::tensors
