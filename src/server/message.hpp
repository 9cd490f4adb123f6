// Requests and answers, apart from the sockets that carry them.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tailwise::server {

/// Cuts off and returns what comes before the separator.
std::string_view take_until(std::string_view& text, char separator);

struct Request {
  std::string method;
  std::vector<std::string> path;  ///< its segments, decoded
  std::string query;
  std::string body;

  /// Fills `path` and `query`. A target that is not percent-encoded UTF-8 is an InputError.
  void set_target(std::string_view target);
  /// The undecoded value of a query parameter.
  [[nodiscard]] std::optional<std::string_view> parameter(std::string_view name) const;
};

struct Response {
  // NOLINTBEGIN(readability-redundant-member-init): they let an initializer leave fields out
  int status = 200;
  std::string body = {};
  std::string_view content_type = "application/json";  ///< a literal
  std::string headers = {};                            ///< whole lines, each ending in CRLF
  // NOLINTEND(readability-redundant-member-init)
  /// For a body that comes in parts: writes the next one, and returns whether more follow.
  std::function<bool(std::string&)> next_part = nullptr;
  /// For a body that any thread may write, so that the ledger's thread need not.
  std::function<std::string()> write_body = nullptr;

  void complete() {
    if (write_body) body = std::exchange(write_body, nullptr)();
  }
};

Response error_response(int status, std::string_view code, std::string_view message);

struct Call;

/// What is left to do for a request once its body has been read.
struct Task {
  std::function<Response(const Call&)> run;
  std::size_t bytes = 0;  ///< that it holds, at most
};

/// Ends a request with an error. Nothing has been changed.
class Refusal : public std::runtime_error {
 public:
  /// `code` is a literal.
  Refusal(int status, std::string_view code, const std::string& message)
      : std::runtime_error(message), status_(status), code_(code) {}
  [[nodiscard]] Response response() const { return error_response(status_, code_, what()); }

 private:
  int status_;
  std::string_view code_;
};

}  // namespace tailwise::server
