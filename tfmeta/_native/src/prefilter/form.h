// The strings of a certain length, which an automaton accepts. It may refuse some that would do.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace tfmeta {

class Form {
  public:
    // `moves` has the next state, as uint16, for each state and byte. `accepting` has a byte for each state, and
    // state 0 is the first. With no states, only the length counts.
    Form(std::string_view moves, std::string_view accepting, size_t shortest, size_t longest)
        : moves_(accepting.size() * kBytes),
          accepting_(accepting.begin(), accepting.end()),
          shortest_(shortest),
          longest_(longest) {
        if (moves.size() != moves_.size() * sizeof(uint16_t)) throw std::invalid_argument("a state lacks moves");
        if (!moves.empty()) std::memcpy(moves_.data(), moves.data(), moves.size());
        for (const uint16_t state : moves_)
            if (state >= accepting_.size()) throw std::invalid_argument("a move leads to no state");
    }

    bool fits(std::string_view word) const {
        if (word.size() > longest_ || !is_long_enough(word)) return false;
        if (moves_.empty()) return true;
        size_t state = 0;
        for (const char byte : word) state = moves_[state * kBytes + static_cast<uint8_t>(byte)];
        return accepting_[state];
    }

  private:
    static constexpr size_t kBytes = 256;

    // In code points, which take up to four bytes. All but their first are of the form 10xxxxxx.
    bool is_long_enough(std::string_view word) const {
        if (word.size() / 4 >= shortest_) return true;
        size_t starts = 0;
        for (const char byte : word) starts += (byte & 0xC0) != 0x80;
        return starts >= shortest_;
    }

    std::vector<uint16_t> moves_;
    std::vector<uint8_t> accepting_;
    size_t shortest_, longest_;
};

}  // namespace tfmeta
