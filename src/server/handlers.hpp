// The handler of each route. routes.cpp says which is which, and assets/openapi.json what they do.
// The busiest read their body first, without the ledger, and return the rest as a Task.
#pragma once

#include "server/call.hpp"

namespace tailwise::server {

// bandits.cpp
Response list_bandits(const Call& call);
Response put_bandit(const Call& call);
Response get_bandit(const Call& call);
Response patch_bandit(const Call& call);
Response delete_bandit(const Call& call);
Response get_history(const Call& call);
Response get_model(const Call& call);
Response put_model(const Call& call);

// decisions.cpp
Task post_decision(const Request& request);
Response get_decision(const Call& call);
Task post_reward(const Request& request);
Response get_log(const Call& call);

// personalizer.cpp
Task rank(const Request& request);
Response reward_event(const Call& call);
Response activate_event(const Call& call);

}  // namespace tailwise::server
