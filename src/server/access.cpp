#include "server/access.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include <utility>

#include <boost/beast/core/detail/base64.hpp>
#include <boost/beast/core/string.hpp>

#include "base/check.hpp"

namespace tailwise::server {
namespace {

using boost::beast::iequals;

// Its time depends on the length of what was sent, not on how much of it is right.
bool is_secret(std::string_view sent, std::string_view secret) {
  std::size_t difference = sent.size() ^ secret.size();
  for (std::size_t at = 0; at < sent.size(); ++at) {
    difference |= static_cast<std::size_t>(sent[at] != secret[at % secret.size()]);
  }
  return difference == 0;
}

bool is_loopback(std::string_view host) {
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  if (iequals(host, "localhost") || host == "[::1]") return true;
  in_addr address{};
  return host.starts_with("127.") && inet_pton(AF_INET, std::string(host).c_str(), &address) == 1;
}

std::string password_in(std::string_view basic_credentials) {
  std::string text(basic_credentials.size(), '\0');
  text.resize(boost::beast::detail::base64::decode(text.data(), basic_credentials.data(),
                                                   basic_credentials.size())
                  .first);
  return text.substr(text.find(':') + 1);
}

}  // namespace

Access::Access(std::string key) : key_(std::move(key)) {
  if (!std::ranges::all_of(key_, [](char c) { return c > ' ' && c <= '~'; })) {
    fail("TAILWISE_API_KEY holds a space or a character that a header cannot carry. Use letters, ",
         "digits and punctuation.");
  }
}

bool Access::has_key(const Request& request, const Caller& caller) const {
  if (is_secret(caller.subscription_key, key_)) return true;
  const std::size_t space = caller.authorization.find(' ');
  const std::string_view scheme = caller.authorization.substr(0, space);
  const std::string_view credentials = caller.authorization.substr(space + 1);
  if (iequals(scheme, "Bearer")) return is_secret(credentials, key_);
  // A browser asks for this password to show the dashboard. It then sends it on behalf of any page,
  // so it must change nothing.
  return request.method == "GET" && iequals(scheme, "Basic") &&
         is_secret(password_in(credentials), key_);
}

std::optional<Response> Access::refusal(const Request& request, const Caller& caller) const {
  if (key_.empty()) {
    if ((caller.host.empty() || is_loopback(caller.host)) &&
        (caller.origin.empty() || caller.origin == join("http://", caller.host))) {
      return std::nullopt;
    }
    return error_response(403, "Forbidden",
                          "the Host or Origin header names another site. Call this server as "
                          "localhost, or give it a key in TAILWISE_API_KEY.");
  }
  const bool is_health_check =
      request.method == "GET" && request.path.size() == 1 && request.path[0] == "healthz";
  if (is_health_check || has_key(request, caller)) return std::nullopt;
  Response response = error_response(401, "Unauthorized",
                                     "the key is missing or wrong. Send it as 'Authorization: "
                                     "Bearer KEY' or as 'Ocp-Apim-Subscription-Key: KEY'.");
  response.headers = request.method == "GET" ? "WWW-Authenticate: Basic realm=\"tailwise\"\r\n"
                                             : "WWW-Authenticate: Bearer\r\n";
  return response;
}

}  // namespace tailwise::server
