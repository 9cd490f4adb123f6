#include "server/worker.hpp"

#include <algorithm>
#include <iostream>
#include <iterator>
#include <utility>

#include "server/limits.hpp"
#include "server/routes.hpp"
#include "store/ledger.hpp"

namespace tailwise::server {
namespace {

constexpr std::chrono::milliseconds idle_tick{20};
constexpr std::chrono::milliseconds longest_batch{20};

}  // namespace

Worker::Worker(storage::Ledger& ledger, Metrics& metrics, std::function<void(Batch)> deliver)
    : ledger_(&ledger),
      metrics_(&metrics),
      deliver_(std::move(deliver)),
      thread_([this] { run(); }) {}

Worker::~Worker() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Worker::submit(std::shared_ptr<Exchange> exchange) {
  {
    const std::scoped_lock lock(mutex_);
    submitted_.push_back(std::move(exchange));
  }
  wake_.notify_one();
}

bool Worker::collect(Batch& waiting) {
  std::unique_lock lock(mutex_);
  if (waiting.empty() && !ledger_->is_behind()) {
    wake_.wait_for(lock, idle_tick, [&] { return stopping_ || !submitted_.empty(); });
  }
  std::ranges::move(submitted_, std::back_inserter(waiting));
  submitted_.clear();
  return !stopping_;
}

void Worker::run() {
  Batch waiting;
  bool writable = true;
  for (auto last = Clock::now(); collect(waiting);) {
    const auto now = Clock::now();
    const std::chrono::duration<double> elapsed = now - std::exchange(last, now);
    const auto end = waiting.begin() + static_cast<std::ptrdiff_t>(serve(waiting, elapsed.count()));
    if (end != waiting.begin()) {
      deliver_(Batch(std::move_iterator(waiting.begin()), std::move_iterator(end)));
      waiting.erase(waiting.begin(), end);
    }
    if (writable != ledger_->failure().empty()) {
      writable = !writable;
      std::cerr << (writable ? "The store can be written again.\n"
                             : "The store cannot be written: " + ledger_->failure() + ".\n");
    }
  }
}

std::size_t Worker::serve(const Batch& waiting, double elapsed_seconds) {
  std::size_t count = 0;
  const bool committed = ledger_->transact(elapsed_seconds, waiting.size(), [&] {
    const auto start = Clock::now();
    for (auto now = start; count < waiting.size() && now < start + longest_batch;
         now = Clock::now()) {
      answer(*waiting[count++], now);
    }
  });
  if (committed) return count;
  metrics_->count_failed_commit();
  for (const auto& exchange : waiting) {
    exchange->response = store_unavailable(*ledger_);
    std::string().swap(exchange->request.body);
  }
  return waiting.size();
}

void Worker::answer(Exchange& exchange, Clock::time_point now) {
  Response& response = exchange.response;
  if (exchange.streaming) {
    try {
      if (!response.next_part(response.body)) response.next_part = nullptr;
    } catch (const InputError& error) {
      response = error_response(404, "ResourceNotFound", error.what());
    }
  } else if (now > exchange.arrival + limits::queue_time ||
             exchange.hold(0) > limits::held_in_all) {
    response = error_response(503, "Overloaded", "the server is overloaded. Try again shortly.");
  } else {
    response = route(*ledger_, *metrics_, exchange.request, exchange.task);
    if (!exchange.task.run) response.complete();  // so that its memory is counted
  }
  if (exchange.request.body.size() > limits::small_body_bytes) {
    std::string().swap(exchange.request.body);
  }
  exchange.hold(exchange.task.bytes + response.body.size());
}

}  // namespace tailwise::server
