#include "log/read_ahead.hpp"

#include <array>
#include <condition_variable>
#include <future>
#include <mutex>
#include <vector>

#include "tailwise/error.hpp"

namespace tailwise {
namespace {

// Not an InputError, which the source would blame on the row that it is reading by then.
struct RefusedRow : std::runtime_error {
  RefusedRow(const InputError& error, std::size_t number)
      : runtime_error(error.what()), row(number) {}
  std::size_t row;
};

// A ring of buffers between the two threads. Their rows are reused, so that few allocate.
class Relay {
 public:
  Relay(const LogSource::Visit& visit, std::size_t first)
      : worker_(std::async(std::launch::async, [this, &visit, first] { work(visit, first); })) {}
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() {
    announce([&] { stopped_ = true; });
  }

  void add(const LogRow& row) {
    constexpr std::size_t buffer_values = 32'768;
    Buffer& buffer = ring_[filled_ % ring_.size()];
    if (buffer.size == buffer.rows.size()) buffer.rows.emplace_back();
    buffer.rows[buffer.size++] = row;
    const Features& context = row.decision.context;
    values_ += 16 + row.choices + context.entries().size() + context.vector().size();
    if (values_ >= buffer_values) hand_over(ring_.size() - 1);
  }

  void finish() { hand_over(0); }

 private:
  struct alignas(64) Buffer {
    std::vector<LogRow> rows;
    std::size_t size = 0;
  };

  void announce(const auto& change) {
    const std::scoped_lock guard(mutex_);
    change();
    changed_.notify_all();
  }

  void hand_over(std::size_t most_waiting) {
    values_ = 0;
    announce([&] { ++filled_; });
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [&] { return failure_ || filled_ - visited_ <= most_waiting; });
    if (failure_) std::rethrow_exception(failure_);
  }

  bool await_buffer() {
    std::unique_lock guard(mutex_);
    changed_.wait(guard, [&] { return stopped_ || visited_ < filled_; });
    return !stopped_;
  }

  void work(const LogSource::Visit& visit, std::size_t number) {
    try {
      while (await_buffer()) {
        Buffer& buffer = ring_[visited_ % ring_.size()];
        for (std::size_t i = 0; i < buffer.size; ++i, ++number) visit(buffer.rows[i]);
        buffer.size = 0;
        announce([&] { ++visited_; });
      }
    } catch (const InputError& error) {
      announce([&] { failure_ = std::make_exception_ptr(RefusedRow(error, number)); });
    } catch (...) {
      announce([&] { failure_ = std::current_exception(); });
    }
  }

  std::array<Buffer, 16> ring_;
  std::size_t values_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t filled_ = 0, visited_ = 0;  // buffers so far; each is changed by one thread only
  std::exception_ptr failure_;
  bool stopped_ = false;
  std::future<void> worker_;  // last, so that it starts after the rest and ends before it
};

}  // namespace

void scan_ahead(const LogSource& source, const ScanOptions& options, std::size_t first,
                std::size_t last, const LogSource::Visit& visit,
                const std::function<void()>& count) {
  try {
    Relay relay(visit, first);
    source.scan(options, first, last, [&](const LogRow& row) {
      relay.add(row);
      count();
    });
    relay.finish();
  } catch (const RefusedRow& refused) {
    // Reading up to that row again lets the source say where it is.
    source.scan(options, refused.row, refused.row + 1,
                [&](const LogRow&) { throw InputError(refused.what()); });
    throw InputError(refused.what());
  }
}

}  // namespace tailwise
