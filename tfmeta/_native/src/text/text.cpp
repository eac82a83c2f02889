// Passes over a whole text. A line ends in LF, CR LF or a lone CR.
#include "text/text.h"

namespace tfmeta {
namespace text {
namespace {

// Runs a loop over the bytes of a Python object, without the GIL and on the widest vectors that the CPU has.
template <auto loop>
auto vectorised(nb::handle object) {
    const Borrowed borrowed(object);
    nb::gil_scoped_release unlocked;
    return on_wide_vectors([text = borrowed.view()] { return loop(text); });
}

size_t count_lines(std::string_view text) {
    constexpr size_t kRun = 224;  // A narrow sum vectorises best.
    if (text.empty()) return 0;
    size_t count = IsLineEnd()(text.back());
    for (size_t start = 0; start + 1 < text.size(); start += kRun) {
        uint8_t in_run = 0;
        const size_t stop = std::min(start + kRun, text.size() - 1);
        for (size_t at = start; at < stop; ++at) {
            const char byte = text[at], next = text[at + 1];
            in_run += (byte == '\n') | ((byte == '\r') & (next != '\n'));
        }
        count += in_run;
    }
    return count;
}

// Whether all bytes lie between 1 and 127.
bool is_plain_ascii(std::string_view text) {
    uint8_t seen = 0;
    for (const uint8_t byte : text) seen |= byte | static_cast<uint8_t>(byte - 1);
    return seen < 0x80;
}

nb::object line_ends(nb::handle object) {
    const Borrowed borrowed(object);
    const std::string_view text = borrowed.view();
    Growing<int64_t> ends;
    {
        nb::gil_scoped_release unlocked;
        Finder finder(text, IsLineEnd());
        for (size_t at = finder.next(0); at < text.size(); at = finder.next(at + 1))
            if (text.substr(at, 2) != "\r\n") ends.push(static_cast<int64_t>(at));
    }
    return ends.to_python();
}

}  // namespace
}  // namespace text

void bind_text(nanobind::module_& module) {
    module.def("count_lines", &text::vectorised<text::count_lines>);
    module.def("is_plain_ascii", &text::vectorised<text::is_plain_ascii>);
    module.def("line_ends", &text::line_ends);
    text::bind_csv(module);
    text::bind_json(module);
    text::bind_numbers(module);
}

}  // namespace tfmeta
