#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "server/access.hpp"
#include "server/http_writer.hpp"
#include "server/message.hpp"

namespace tailwise::server {

/// Turns a connection's bytes into requests, one at a time, within the limits. It knows no socket.
class HttpReader {
 public:
  enum class Progress : std::uint8_t { needs_input, has_head, has_request };

  HttpReader();
  HttpReader(const HttpReader&) = delete;
  HttpReader& operator=(const HttpReader&) = delete;
  ~HttpReader();

  /// Where the next input goes. `commit` then says how much came.
  [[nodiscard]] std::span<char> space();
  void commit(std::size_t size);
  [[nodiscard]] bool has_input() const;

  /// Forgets the last request, and frees what it held.
  void start();
  /// Reads on into `request` and `framing`. It pauses once after the head, so that a request can be
  /// refused before its body is read. Bad or oversized input is a Refusal.
  Progress read(Request& request, Framing& framing);

  /// As declared, or else as far as it has come.
  [[nodiscard]] std::size_t body_size() const;

  // These need the head.
  [[nodiscard]] Caller caller() const;
  [[nodiscard]] bool expects_continue() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tailwise::server
