#include "server/message.hpp"

#include <algorithm>
#include <charconv>

#include "base/check.hpp"
#include "store/json_object.hpp"

namespace tailwise::server {
namespace {

bool is_utf8(std::string_view text) {
  try {
    parse_json(storage::json_text(text));  // the parser checks the encoding
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::string decode(std::string_view segment) {
  const auto is_plain = [](unsigned char byte) { return byte < 0x80 && byte != '%'; };
  if (std::ranges::all_of(segment, is_plain)) return std::string(segment);
  std::string text;
  bool valid = true;
  for (std::size_t at = 0; at < segment.size() && valid; ++at) {
    auto byte = static_cast<unsigned char>(segment[at]);
    if (byte == '%') {
      const std::string_view hex = segment.substr(at + 1, 2);
      valid = std::from_chars(hex.data(), hex.data() + hex.size(), byte, 16).ptr - hex.data() == 2;
      at += 2;
    }
    text += static_cast<char>(byte);
  }
  if (!valid || !is_utf8(text))
    fail("the path is not valid. Percent-encode names and ids as UTF-8.");
  return text;
}

}  // namespace

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view front = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(front.size() + 1, text.size()));
  return front;
}

void Request::set_target(std::string_view target) {
  std::string_view rest = take_until(target, '?');
  query = target;
  path.clear();
  // A client that joins "http://host/" to "/route" sends two slashes.
  while (rest.starts_with('/')) rest.remove_prefix(1);
  while (!rest.empty()) path.push_back(decode(take_until(rest, '/')));
}

std::optional<std::string_view> Request::parameter(std::string_view name) const {
  for (std::string_view rest = query; !rest.empty();) {
    std::string_view pair = take_until(rest, '&');
    if (take_until(pair, '=') == name) return pair;
  }
  return std::nullopt;
}

Response error_response(int status, std::string_view code, std::string_view message) {
  using storage::ObjectWriter;
  const std::string error = ObjectWriter().add("code", code).add("message", message).finish();
  Response response{.status = status,
                    .body = ObjectWriter().add("error", storage::Json{error}).finish()};
  if (status == 429 || status == 503) response.headers = "Retry-After: 1\r\n";
  return response;
}

}  // namespace tailwise::server
