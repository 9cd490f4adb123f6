#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "base/boost_json.hpp"
#include "tailwise/decision.hpp"
#include "tailwise/features.hpp"
#include "tailwise/offer.hpp"

namespace tailwise {

/// Whether to take a member as null, which is faster. The outermost object's have the depth 1.
using Skips = bool (*)(std::size_t depth, std::string_view key);

/// Reads every number to the nearest double. Bad or too deeply nested text is an InputError.
boost::json::value parse_json(std::string_view text, boost::json::storage_ptr memory = {},
                              Skips skips = nullptr);

/// The same in memory of its own, which spares a small document every allocation.
class ParsedJson {
 public:
  explicit ParsedJson(std::string_view text, Skips skips = nullptr)
      : value_(parse_json(text, &memory_, skips)) {}
  const boost::json::value& operator*() const { return value_; }

 private:
  std::array<unsigned char, 8192> buffer_;
  boost::json::monotonic_resource memory_{buffer_.data(), buffer_.size()};
  boost::json::value value_;
};

/// Null gives no features.
void read_features(const boost::json::value& json, Features& features);
/// A list of ids, of objects with an optional "id", or of vectors.
Offer read_offer(const boost::json::value& json);

/// Replaces `decision`, and reuses its memory.
void read_decision(const boost::json::value& json, Decision& decision);

// These append compact JSON, with numbers in their shortest exact form and NaN as null.
void write_json(std::string& out, double number);
void write_json(std::string& out, std::string_view text);
void write_json(std::string& out, std::span<const double> numbers);
void write_json(std::string& out, const Features& features);
void write_json(std::string& out, const Ids& ids);

/// Appends one line of a log, with its newline: what `Decision::to_json` gave, and a "reward".
void write_log_line(std::string& out, std::string_view decision_json, double reward);

}  // namespace tailwise
