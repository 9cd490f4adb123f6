#include "server/http_writer.hpp"

#include <array>
#include <charconv>
#include <ostream>  // which Beast's header uses without including

#include <boost/beast/http/status.hpp>

#include "base/check.hpp"

namespace tailwise::server {

void write_head(std::string& out, const Response& response, Framing& framing) {
  namespace http = boost::beast::http;
  const auto reason = http::obsolete_reason(static_cast<http::status>(response.status));
  const auto add = [&](const auto&... parts) { ((out += to_text(parts)), ...); };
  add("HTTP/1.1 ", response.status, " ", std::string_view(reason), "\r\n", response.headers);
  if (response.status != 204) add("Content-Type: ", response.content_type, "\r\n");
  if (response.status == 200) add("Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n");
  if (!response.next_part) {
    if (response.status != 204) add("Content-Length: ", response.body.size(), "\r\n");
  } else if (framing.is_old) {
    framing.keep_alive = false;
  } else {
    add("Transfer-Encoding: chunked\r\n");
  }
  if (!framing.keep_alive || framing.is_old) {
    add("Connection: ", framing.keep_alive ? "keep-alive" : "close", "\r\n");
  }
  add("\r\n");
}

std::string_view frame_chunk(std::string& out, const Response& response) {
  if (response.body.empty()) return response.next_part ? "" : "0\r\n\r\n";
  std::array<char, 2 * sizeof(std::size_t)> digits{};
  char* const first = digits.data();
  out.append(first, std::to_chars(first, first + digits.size(), response.body.size(), 16).ptr);
  out += "\r\n";
  return response.next_part ? "\r\n" : "\r\n0\r\n\r\n";
}

}  // namespace tailwise::server
