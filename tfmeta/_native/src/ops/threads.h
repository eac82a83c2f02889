// Work side by side within one op.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <thread>

namespace tfmeta::ops {

// Runs `task` on another thread, unless none can be started.
void in_background(const std::function<void()>& task) noexcept;

// Runs `work(0)` to `work(count - 1)` side by side. `work` must not throw.
// A thread that starts late finds nothing left and never touches `work`, so the caller does not wait for it.
template <class Work>
void in_parallel(size_t count, const Work& work) {
    struct Progress {
        std::atomic<size_t> claimed{0}, done{0};
    };
    const auto progress = std::make_shared<Progress>();
    const std::function<void()> help = [progress, count, task = &work] {
        for (size_t number; (number = progress->claimed++) < count; ++progress->done) (*task)(number);
    };
    for (size_t started = 1; started < count; ++started) in_background(help);
    help();
    while (progress->done < count) std::this_thread::yield();
}

}  // namespace tfmeta::ops
