// Threads that sleep for a moment after a task, in case of another. Starting and ending one costs an op that
// takes a millisecond a fifth of its time.
#include "ops/threads.h"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace tfmeta::ops {
namespace {

constexpr std::chrono::milliseconds kLinger{200};
// Waking a thread takes about this long, so one that is given a task sooner has lost nothing by staying awake.
constexpr std::chrono::microseconds kAwake{50};

class Helpers {
  public:
    void run(const std::function<void()>& task) {
        std::unique_lock lock(mutex_);
        if (sleeping_ > tasks_.size()) {
            tasks_.push_back(task);
            lock.unlock();
            ++posted_;
            wake_.notify_one();
        } else {
            lock.unlock();
            std::thread(&Helpers::serve, this, task).detach();
        }
    }

  private:
    void serve(std::function<void()> task) {
        for (; task; task = next_task()) task();
    }

    // Empty if none comes in time.
    std::function<void()> next_task() {
        std::unique_lock lock(mutex_);
        ++sleeping_;
        if (tasks_.empty()) stay_awake(lock);
        const bool came = wake_.wait_for(lock, kLinger, [this] { return !tasks_.empty(); });
        --sleeping_;
        if (!came) return {};
        std::function<void()> task = std::move(tasks_.back());
        tasks_.pop_back();
        return task;
    }

    // It yields, since the thread that has the next task may be waiting for this very core.
    void stay_awake(std::unique_lock<std::mutex>& lock) {
        const size_t seen = posted_;
        lock.unlock();
        const auto end = std::chrono::steady_clock::now() + kAwake;
        while (posted_ == seen && std::chrono::steady_clock::now() < end) std::this_thread::yield();
        lock.lock();
    }

    std::atomic<size_t> posted_{0};
    std::mutex mutex_;
    std::condition_variable wake_;
    std::vector<std::function<void()>> tasks_;
    size_t sleeping_ = 0;
};

// Never destroyed, since a thread may outlive the statics.
Helpers* helpers = new Helpers;

#ifndef _WIN32
// A forked child has none of the threads, and may find the mutex held.
[[maybe_unused]] const int renewal = pthread_atfork(nullptr, nullptr, [] { helpers = new Helpers; });
#endif

}  // namespace

void in_background(const std::function<void()>& task) noexcept {
    try {
        helpers->run(task);
    } catch (const std::exception&) {  // Out of threads: those that there are do the rest.
    }
}

}  // namespace tfmeta::ops
