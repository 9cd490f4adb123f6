#pragma once

#include <cstddef>

#include "server/message.hpp"
#include "server/metrics.hpp"

namespace tailwise::server {

/// Does the part of a request that needs no ledger, on any thread. The task is empty if there is no
/// such part, or if the request is bad.
Task prepare(const Request& request);

/// Answers a request within a transaction of the ledger. It throws only if that must be given up.
/// `prepared` may be empty. The answer's `complete` must be called before it is sent.
Response route(storage::Ledger& ledger, const Metrics& metrics, const Request& request,
               const Task& prepared);

/// The most that this request's body may hold.
std::size_t body_limit(const Request& request);

/// The answer while the store cannot be written.
Response store_unavailable(const storage::Ledger& ledger);

}  // namespace tailwise::server
