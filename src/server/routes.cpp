#include "server/routes.hpp"

#include <array>
#include <variant>

#include "base/check.hpp"
#include "server/assets.hpp"
#include "server/handlers.hpp"
#include "server/limits.hpp"
#include "tailwise/version.hpp"

namespace tailwise::server {
namespace {

Response get_health(const Call& call) {
  if (!call.ledger->failure().empty()) return store_unavailable(*call.ledger);
  return {.body = ObjectWriter().add("status", "ok").add("version", version()).finish()};
}

Response get_metrics(const Call& call) {
  return {.body = call.metrics->text(*call.ledger),
          .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

Response get_dashboard(const Call& /*call*/) {
  return {.body = std::string(assets::dashboard_html),
          .content_type = "text/html; charset=utf-8",
          .headers =
              "Content-Security-Policy: default-src 'self'; img-src data:; "
              "frame-ancestors 'none'\r\n"};
}

Response get_style(const Call& /*call*/) {
  return {.body = std::string(assets::dashboard_css), .content_type = "text/css; charset=utf-8"};
}

Response get_script(const Call& /*call*/) {
  return {.body = std::string(assets::dashboard_js),
          .content_type = "text/javascript; charset=utf-8"};
}

Response get_spec(const Call& /*call*/) { return {.body = std::string(assets::openapi_json)}; }

using Handler = Response (*)(const Call&);
using Preparer = Task (*)(const Request&);

struct Route {
  std::string_view method;
  std::string_view pattern;
  std::variant<Handler, Preparer> handler;
  std::string_view bad_input_code = "BadRequest";
};

// NOLINTBEGIN(modernize-use-designated-initializers): a table
constexpr auto routes = std::to_array<Route>({
    {"POST", "/v1/bandits/{name}/decisions", post_decision},
    {"POST", "/v1/bandits/{name}/decisions/{id}/rewards", post_reward},
    {"POST", "/personalizer/v1.0/rank", rank, "InvalidRankRequest"},
    {"POST", "/personalizer/v1.0/events/{id}/reward", reward_event, "InvalidRewardRequest"},
    {"POST", "/personalizer/v1.0/events/{id}/activate", activate_event},
    {"POST", "/personalizer/rank", rank, "InvalidRankRequest"},
    {"POST", "/personalizer/events/{id}/reward", reward_event, "InvalidRewardRequest"},
    {"POST", "/personalizer/events/{id}/activate", activate_event},
    {"GET", "/v1/bandits/{name}/decisions/{id}", get_decision},
    {"GET", "/v1/bandits", list_bandits},
    {"GET", "/v1/bandits/{name}", get_bandit},
    {"PUT", "/v1/bandits/{name}", put_bandit},
    {"PATCH", "/v1/bandits/{name}", patch_bandit},
    {"DELETE", "/v1/bandits/{name}", delete_bandit},
    {"GET", "/v1/bandits/{name}/history", get_history},
    {"GET", "/v1/bandits/{name}/log", get_log},
    {"GET", "/v1/bandits/{name}/model", get_model},
    {"PUT", "/v1/bandits/{name}/model", put_model},
    {"GET", "", get_dashboard},
    {"GET", "/dashboard.css", get_style},
    {"GET", "/dashboard.js", get_script},
    {"GET", "/healthz", get_health},
    {"GET", "/metrics", get_metrics},
    {"GET", "/openapi.json", get_spec},
});
// NOLINTEND(modernize-use-designated-initializers)

// Fills in the call's name and id from the path.
bool matches(std::string_view pattern, Call& call) {
  call.name = "personalizer";
  for (const std::string& segment : call.request->path) {
    if (pattern.empty()) return false;
    const std::string_view wanted = pattern.substr(1, pattern.find('/', 1) - 1);
    pattern.remove_prefix(wanted.size() + 1);
    if (wanted == "{name}") {
      call.name = segment;
    } else if (wanted == "{id}") {
      call.id = segment;
    } else if (wanted != segment) {
      return false;
    }
  }
  return pattern.empty();
}

Call call_for(const Request& request) {
  return {.ledger = nullptr, .metrics = nullptr, .request = &request, .name = {}, .id = {}};
}

const Route* find_route(Call& call) {
  for (const Route& candidate : routes) {
    if (candidate.method == call.request->method && matches(candidate.pattern, call)) {
      return &candidate;
    }
  }
  return nullptr;
}

Response no_route(Call& call) {
  std::string allowed;
  for (const Route& other : routes) {
    if (matches(other.pattern, call)) allowed += join(allowed.empty() ? "" : ", ", other.method);
  }
  if (allowed.empty()) {
    return error_response(404, "ResourceNotFound",
                          "there is no such path. /openapi.json lists them.");
  }
  Response response =
      error_response(405, "MethodNotAllowed", join("this path takes ", allowed, "."));
  response.headers = join("Allow: ", allowed, "\r\n");
  return response;
}

}  // namespace

Task prepare(const Request& request) {
  Call call = call_for(request);
  const Route* found = find_route(call);
  if (found == nullptr || !holds_alternative<Preparer>(found->handler)) return {};
  try {
    return get<Preparer>(found->handler)(request);
  } catch (const InputError&) {
    return {};  // `route` will meet it again, and answer
  }
}

Response route(storage::Ledger& ledger, const Metrics& metrics, const Request& request,
               const Task& prepared) {
  Call call = call_for(request);
  call.ledger = &ledger;
  call.metrics = &metrics;
  const Route* found = find_route(call);
  if (found == nullptr) return no_route(call);
  if (found->method != "GET" && !ledger.failure().empty()) return store_unavailable(ledger);
  try {
    if (prepared.run) return prepared.run(call);
    if (const Handler* handler = get_if<Handler>(&found->handler)) return (*handler)(call);
    return get<Preparer>(found->handler)(request).run(call);
  } catch (const Refusal& refusal) {
    return refusal.response();
  } catch (const InputError& error) {
    return error_response(400, found->bad_input_code, error.what());
  }
}

std::size_t body_limit(const Request& request) {
  // The health check needs no key, so it must not be able to take the memory for large bodies.
  if (request.method == "GET") return limits::small_body_bytes;
  Call call = call_for(request);
  const Route* found = request.method == "PUT" ? find_route(call) : nullptr;
  const bool is_model = found != nullptr && found->pattern.ends_with("/model");
  return is_model ? limits::model_bytes : limits::body_bytes;
}

Response store_unavailable(const storage::Ledger& ledger) {
  return error_response(503, "StoreUnavailable",
                        join("the store cannot be written (", ledger.failure(),
                             "). Make room on its disk, and send the request again."));
}

}  // namespace tailwise::server
