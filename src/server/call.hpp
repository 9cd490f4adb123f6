// What the handlers of every route share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/boost_json.hpp"
#include "server/message.hpp"
#include "server/metrics.hpp"
#include "store/json_object.hpp"
#include "store/ledger.hpp"

namespace tailwise::server {

using storage::DecisionRequest;
using storage::Fields;
using storage::Json;
using storage::LiveBandit;
using storage::ObjectWriter;

/// A request's JSON, checked against the limits. An empty body is an empty object.
class Body : public ParsedJson {
 public:
  explicit Body(const Request& request);

  /// More than this and the features that are read from it take together.
  [[nodiscard]] std::size_t memory_bytes() const { return memory_bytes_; }

 private:
  std::size_t memory_bytes_;
};

/// One request, within a transaction of the ledger.
struct Call {
  storage::Ledger* ledger;
  const Metrics* metrics;
  const Request* request;
  std::string_view name;  ///< of the bandit
  std::string_view id;    ///< of the decision

  /// These throw a Refusal if the bandit does not exist, or cannot be made.
  [[nodiscard]] LiveBandit& bandit() const;
  [[nodiscard]] LiveBandit& create(const storage::Settings& settings) const;
  [[noreturn]] void refuse_unknown_decision() const;
};

/// Makes the answer to a request for a decision, from the decision and its row's echo.
using Answer = std::string (*)(const Decision& decision, std::string_view echo);
/// 201, with a body that may be written later.
Response decided(Answer answer, Decision decision, std::string echo);
/// The same again, if the bandit has a decision with this id.
std::optional<Response> repeated(Answer answer, const LiveBandit& bandit, std::string_view id);

/// An id that a later request can give in its path; empty if the key is absent.
std::string read_id(const Fields& fields, std::string_view key);
/// The list under "actions", checked against the limit.
const boost::json::value& read_action_list(const Fields& fields);
double read_reward(const Fields& fields);

}  // namespace tailwise::server
