// The bytes of an answer around its body. This knows no socket.
#pragma once

#include <string>
#include <string_view>

#include "server/message.hpp"

namespace tailwise::server {

/// How a request wants its answer.
struct Framing {
  bool head_only = false;
  bool is_old = false;  ///< HTTP/1.0, which has no chunks
  bool keep_alive = false;
};

/// Appends the status line and the headers. It clears `keep_alive` if only closing can end the
/// body.
void write_head(std::string& out, const Response& response, Framing& framing);

/// Appends what precedes this part of a chunked body, and returns what follows it.
std::string_view frame_chunk(std::string& out, const Response& response);

}  // namespace tailwise::server
