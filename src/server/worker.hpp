#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "server/limits.hpp"
#include "server/message.hpp"
#include "server/metrics.hpp"
#include "server/share.hpp"

namespace tailwise::server {

using Clock = std::chrono::steady_clock;

/// A connection's current request and its answer. The worker owns it from `submit` to delivery.
class Exchange {
 public:
  /// `held_bytes` counts the memory that all exchanges hold.
  explicit Exchange(Share::Total& held_bytes) : held_(held_bytes) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange() = default;

  /// Sets this one's part of that count, and returns the whole. The limit on connections bounds the
  /// small parts, and two threads would fight over a count of them.
  std::size_t hold(std::size_t bytes) {
    return held_.set(bytes > limits::uncounted_bytes ? bytes : 0);
  }
  /// Called on the sockets' thread, once the answer may be sent.
  virtual void send() = 0;

  Request request;
  Task task;
  Response response;
  Clock::time_point arrival;
  /// The head has been sent, and `response.next_part` is wanted. Another status than 200 then
  /// means that the body cannot be finished.
  bool streaming = false;

 private:
  Share held_;
};

using Batch = std::vector<std::shared_ptr<Exchange>>;

/// The one thread that touches the ledger. It answers all waiting requests in one transaction, and
/// lets the answers go only when that is on disk.
class Worker {
 public:
  Worker(storage::Ledger& ledger, Metrics& metrics, std::function<void(Batch)> deliver);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void submit(std::shared_ptr<Exchange> exchange);

 private:
  void run();
  /// Adds new requests to `waiting`. Returns false when it is time to stop.
  bool collect(Batch& waiting);
  /// Answers requests from the front, and returns how many.
  std::size_t serve(const Batch& waiting, double elapsed_seconds);
  void answer(Exchange& exchange, Clock::time_point now);

  storage::Ledger* ledger_;
  Metrics* metrics_;
  std::function<void(Batch)> deliver_;

  std::mutex mutex_;
  std::condition_variable wake_;
  Batch submitted_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace tailwise::server
