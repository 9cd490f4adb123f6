#include "server/http_reader.hpp"

#include <optional>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/check.hpp"
#include "server/limits.hpp"
#include "server/routes.hpp"

namespace tailwise::server {
namespace {

namespace http = boost::beast::http;
using Error = boost::system::error_code;
using Parser = http::request_parser<http::string_body>;

[[noreturn]] void refuse(const Error& error, std::size_t body_limit) {
  if (error == http::error::body_limit) {
    throw Refusal(413, "PayloadTooLarge",
                  join("the body has more than ", body_limit, " bytes. Send less."));
  }
  if (error == http::error::header_limit) {
    throw Refusal(
        431, "HeadersTooLarge",
        join("the path and headers have more than ", limits::header_bytes, " bytes. Send less."));
  }
  throw Refusal(400, "BadRequest", join("this is not valid HTTP: ", error.message(), "."));
}

void read_head(const Parser& parser, Request& request, Framing& framing) {
  const auto& message = parser.get();
  framing.head_only = message.method() == http::verb::head;
  framing.is_old = message.version() < 11;
  framing.keep_alive = parser.keep_alive();
  request.method = framing.head_only ? "GET" : std::string_view(message.method_string());
  try {
    request.set_target(message.target());
  } catch (const InputError& error) {
    throw Refusal(400, "BadRequest", error.what());
  }
}

}  // namespace

struct HttpReader::State {
  boost::beast::flat_buffer input;
  std::optional<Parser> parser;
  std::size_t head_bytes = 0;
  std::size_t body_limit = 0;
};

HttpReader::HttpReader() : state_(std::make_unique<State>()) {}

HttpReader::~HttpReader() = default;

std::span<char> HttpReader::space() {
  const auto space = state_->input.prepare(limits::small_body_bytes);
  return {static_cast<char*>(space.data()), space.size()};
}

void HttpReader::commit(std::size_t size) { state_->input.commit(size); }

bool HttpReader::has_input() const { return state_->input.size() > 0; }

void HttpReader::start() {
  state_->head_bytes = 0;
  state_->body_limit = limits::model_bytes;  // until the route is known
  Parser& parser = state_->parser.emplace();
  parser.header_limit(limits::header_bytes);
  parser.body_limit(state_->body_limit);
}

HttpReader::Progress HttpReader::read(Request& request, Framing& framing) {
  auto& [input, parser, head_bytes, limit] = *state_;
  const bool had_head = parser->is_header_done();
  while (!parser->is_done() && input.size() > 0 && parser->is_header_done() == had_head) {
    Error error;
    const std::size_t used = parser->put(input.data(), error);
    input.consume(used);
    // Beast's own count starts anew with each piece that it is given.
    if (!had_head) head_bytes += used;
    if (head_bytes > limits::header_bytes) error = http::error::header_limit;
    if (error == http::error::need_more) break;
    if (error) refuse(error, limit);
  }
  if (parser->is_header_done() != had_head) {
    read_head(*parser, request, framing);
    limit = body_limit(request);
  }
  if (parser->is_header_done() && body_size() > limit) refuse(http::error::body_limit, limit);
  if (parser->is_header_done() != had_head) return Progress::has_head;
  if (parser->is_done()) {
    request.body = std::move(parser->get().body());
    return Progress::has_request;
  }
  // The parser leaves a chunk's heading and the trailers in the buffer until they are whole.
  if (input.size() > limits::header_bytes) refuse(http::error::header_limit, limit);
  return Progress::needs_input;
}

Caller HttpReader::caller() const {
  const auto& message = state_->parser->get();
  return {.host = message[http::field::host],
          .origin = message[http::field::origin],
          .authorization = message[http::field::authorization],
          .subscription_key = message["Ocp-Apim-Subscription-Key"]};
}

bool HttpReader::expects_continue() const {
  const auto& message = state_->parser->get();
  return message.version() >= 11 &&
         boost::beast::iequals(message[http::field::expect], "100-continue");
}

std::size_t HttpReader::body_size() const {
  if (!state_->parser->is_header_done()) return 0;
  return state_->parser->content_length().value_or(state_->parser->get().body().size());
}

}  // namespace tailwise::server
