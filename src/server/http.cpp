// Asio's sockets take long to compile, so this is the only file that includes them.
#include "server/http.hpp"

#include <algorithm>
#include <array>

#include <csignal>
#include <optional>
#include <unordered_set>

#define BOOST_ASIO_NO_DEPRECATED
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "base/check.hpp"
#include "server/access.hpp"
#include "server/http_reader.hpp"
#include "server/limits.hpp"
#include "server/routes.hpp"
#include "server/worker.hpp"

namespace tailwise::server {
namespace {

namespace asio = boost::asio;

using Tcp = asio::ip::tcp;
using Error = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<Tcp, Executor>;

constexpr std::chrono::milliseconds sweep_interval{100};
constexpr std::chrono::seconds linger_time{2};
constexpr int idle_timeouts = 10;
/// A client that moves a large body at this many bytes a second never times out.
constexpr double slowest_rate = 65'536;

Clock::duration seconds(double count) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(count));
}

Clock::duration transfer_time(std::size_t bytes) {
  return seconds(static_cast<double>(bytes) / slowest_rate);
}

}  // namespace

class HttpServer::Listener {
 public:
  explicit Listener(const ServerOptions& options);
  [[nodiscard]] Tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }
  void run(storage::Ledger& ledger);

 private:
  friend class Connection;
  void accept();
  void sweep();
  void drain();

  // What connections use comes before the context, whose handlers keep them alive.
  Access access_;
  Clock::duration timeout_;
  Metrics metrics_;
  Share::Total held_bytes_ = 0;
  Share::Total uploaded_bytes_ = 0;  // apart, since a model can outweigh all other bodies together
  Share::Total admitted_ = 0;  // other connections are only being told that there are too many
  std::unordered_set<std::shared_ptr<Connection>> connections_;
  Worker* worker_ = nullptr;
  std::optional<Clock::time_point> stop_time_;
  bool accepting_ = false;

  asio::io_context context_{1};
  asio::basic_socket_acceptor<Tcp, Executor> acceptor_{context_};
  asio::signal_set signals_{context_, SIGINT, SIGTERM};
  asio::steady_timer timer_{context_};
};

// NOLINTBEGIN(misc-multiple-inheritance, readability-avoid-return-with-void-value): in this class,
// `return step();` hands over to the next step.

/// Reads a request, waits for the worker, writes the answer, and starts again.
class HttpServer::Connection final : public Exchange,
                                     public std::enable_shared_from_this<Connection> {
 public:
  Connection(Listener& listener, Socket socket)
      : Exchange(listener.held_bytes_),
        listener_(&listener),
        socket_(std::move(socket)),
        place_(listener.admitted_),
        upload_(listener.uploaded_bytes_) {}

  void start() {
    Error ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
    if (place_.set(1) <= limits::connections) return await_request(listener_->timeout_);
    place_.set(0);
    refuse(error_response(
        429, "TooManyConnections",
        join("there are ", limits::connections, " connections, which is the limit. Reuse one.")));
  }

  void check_time(Clock::time_point now) {
    if (phase_ == Phase::working) return;
    const bool unwanted = listener_->stop_time_ && phase_ == Phase::idle;
    if (now < deadline_ && !unwanted) return;
    if (phase_ != Phase::reading) return close();
    refuse(error_response(408, "RequestTimeout", "the request came too slowly. Send it again."));
  }

  void send() override {
    if (streaming && response.status != 200) return close();  // the client sees an unfinished body
    response.complete();
    task = {};
    upload_.set(0);
    hold(response.body.size());
    head_.clear();
    if (!streaming) {
      const std::chrono::duration<double> waited = Clock::now() - arrival;
      listener_->metrics_.count_answer(response.status, waited.count());
      if (listener_->stop_time_) framing_.keep_alive = false;
      write_head(head_, response, framing_);
    }
    if (framing_.head_only) response = {};
    const std::string_view tail = streaming && !framing_.is_old ? frame_chunk(head_, response) : "";
    streaming = response.next_part != nullptr;

    phase_ = Phase::writing;
    deadline_ = Clock::now() + listener_->timeout_ + transfer_time(response.body.size());
    const std::array<asio::const_buffer, 3> parts = {
        asio::buffer(head_), asio::buffer(response.body), asio::buffer(tail.data(), tail.size())};
    asio::async_write(socket_, parts, [self = shared_from_this()](const Error& error, auto) {
      error ? self->close() : self->sent();
    });
  }

 private:
  enum class Phase : std::uint8_t { idle, reading, working, writing, lingering };

  void await_request(Clock::duration patience) {
    phase_ = Phase::idle;
    deadline_ = Clock::now() + patience;
    framing_ = {};
    reader_.start();
    reader_.has_input() ? parse() : read();
  }

  void read() {
    if (reading_) return;
    reading_ = true;
    const std::span<char> space = reader_.space();
    socket_.async_read_some(asio::buffer(space.data(), space.size()),
                            [self = shared_from_this()](const Error& error, std::size_t size) {
                              self->received(error, size);
                            });
  }

  void received(const Error& error, std::size_t size) {
    reading_ = false;
    if (phase_ == Phase::writing) return;  // a refusal for slowness
    if (error) return close();
    if (phase_ == Phase::lingering) return read();
    reader_.commit(size);
    deadline_ += transfer_time(size);
    parse();
  }

  void parse() {
    if (phase_ == Phase::idle) {
      phase_ = Phase::reading;
      deadline_ = Clock::now() + listener_->timeout_;
    }
    using enum HttpReader::Progress;
    try {
      auto progress = reader_.read(request, framing_);
      if (progress == has_head) {
        if (auto refusal = listener_->access_.refusal(request, reader_.caller())) {
          return refuse(*std::move(refusal));
        }
        admit_body();
        if (reader_.expects_continue()) ask_for_body();
        progress = reader_.read(request, framing_);
      }
      admit_body();
      if (progress == needs_input) return read();
    } catch (const Refusal& refusal) {
      return refuse(refusal.response());
    }
    arrival = Clock::now();
    // Reading the body here overlaps with the worker's wait for the disk.
    const std::size_t size = std::min(request.body.size(), limits::body_bytes);
    if (hold(size) < limits::held_for_preparing) task = prepare(request);
    hold(size + task.bytes);
    submit();
  }

  void admit_body() {
    const std::size_t size = reader_.body_size();
    if (size <= limits::small_body_bytes) return;
    if (hold(std::min(size, limits::body_bytes)) <= limits::held_for_bodies &&
        (size <= limits::body_bytes || upload_.set(size) <= limits::model_bytes)) {
      return;
    }
    throw Refusal(503, "Overloaded", "too many large bodies are being sent. Try again.");
  }

  void ask_for_body() {
    // Every earlier answer has been written, so this fits, or else the client goes on by itself.
    constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
    Error ignored;
    socket_.non_blocking(true, ignored);
    socket_.write_some(asio::buffer(go_on.data(), go_on.size()), ignored);
  }

  void submit() {
    phase_ = Phase::working;
    listener_->worker_->submit(shared_from_this());
  }

  void refuse(Response refusal) {
    reader_.start();
    response = std::move(refusal);
    framing_.keep_alive = false;
    arrival = Clock::now();
    send();
  }

  void sent() {
    std::string().swap(response.body);
    hold(0);
    if (streaming) return submit();
    if (framing_.keep_alive) return await_request(idle_timeouts * listener_->timeout_);
    // Closing with input unread would reset the connection, and could destroy the answer.
    Error ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    phase_ = Phase::lingering;
    deadline_ = Clock::now() + linger_time;
    read();
  }

  void close() {
    const auto self = shared_from_this();
    Error ignored;
    socket_.close(ignored);
    place_.set(0);
    listener_->connections_.erase(self);
  }

  Listener* listener_;
  Socket socket_;
  HttpReader reader_;
  Framing framing_;
  std::string head_;
  Clock::time_point deadline_;
  Share place_;
  Share upload_;
  Phase phase_ = Phase::idle;
  bool reading_ = false;
};

// NOLINTEND(misc-multiple-inheritance, readability-avoid-return-with-void-value)

HttpServer::Listener::Listener(const ServerOptions& options)
    : access_(options.key), timeout_(seconds(options.timeout_seconds)) {
  Error error;
  const auto address =
      asio::ip::make_address(options.host == "localhost" ? "127.0.0.1" : options.host, error);
  if (error)
    fail("--host is ", in_quotes(options.host), "; it must be an IP address or localhost.");
  if (!address.is_loopback() && options.key.empty()) {
    fail("--host ", options.host, " can be reached from other machines, so it needs a key. Set ",
         "TAILWISE_API_KEY to a long random one.");
  }
  const Tcp::endpoint wanted(address, options.port);
  try {
    acceptor_.open(wanted.protocol());
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    acceptor_.bind(wanted);
    acceptor_.listen();
  } catch (const boost::system::system_error& failure) {
    fail("cannot listen on ", options.host, " at port ", options.port, ": ",
         failure.code().message(), ". Give another --port or --host.");
  }
}

void HttpServer::Listener::run(storage::Ledger& ledger) {
  {
    Worker worker(ledger, metrics_, [this](Batch batch) {
      asio::post(context_, [answered = std::move(batch)] {
        for (const auto& exchange : answered) exchange->send();
      });
    });
    worker_ = &worker;
    signals_.async_wait([this](const Error& /*error*/, int /*signal*/) { drain(); });
    sweep();
    context_.run();
  }
  connections_.clear();  // their sockets must not outlive the context
}

void HttpServer::Listener::accept() {
  accepting_ = true;
  acceptor_.async_accept(context_, [this](const Error& error, Socket socket) {
    accepting_ = false;
    if (error || stop_time_) return;  // if it ran out of descriptors, the next sweep tries again
    // Those past the limit are told so, up to a point.
    if (connections_.size() < 2 * limits::connections) {
      const auto connection = std::make_shared<Connection>(*this, std::move(socket));
      connections_.insert(connection);
      connection->start();
    }
    accept();
  });
}

// One timer for all connections costs less than setting one for each read and write.
void HttpServer::Listener::sweep() {
  const auto now = Clock::now();
  for (auto next = connections_.begin(); next != connections_.end();) {
    (*next++)->check_time(now);  // which may erase it
  }
  metrics_.set_connections(connections_.size());
  if (stop_time_ && (connections_.empty() || now > *stop_time_)) {
    context_.stop();
    return;
  }
  if (!accepting_ && !stop_time_) accept();
  timer_.expires_after(sweep_interval);
  timer_.async_wait([this](const Error& /*error*/) { sweep(); });
}

void HttpServer::Listener::drain() {
  stop_time_ = Clock::now() + timeout_;
  Error ignored;
  acceptor_.close(ignored);
}

HttpServer::HttpServer(const ServerOptions& options)
    : listener_(std::make_unique<Listener>(options)) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const { return listener_->endpoint().port(); }

std::string HttpServer::url() const {
  const auto address = listener_->endpoint().address();
  const std::string host = address.to_string();
  return join("http://", address.is_v6() ? join("[", host, "]") : host, ":", port());
}

void HttpServer::run(storage::Ledger& ledger) { listener_->run(ledger); }

}  // namespace tailwise::server
