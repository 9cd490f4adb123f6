#define TAILWISE_JSON_SOURCE

#include <array>
#include <charconv>
#include <string>
#include <utility>

#include "base/check.hpp"
#include "event/json.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

namespace json = boost::json;

// Builds a value as Boost's own parser does, but converts fractions with from_chars: before Boost
// 1.83, which Debian 12 lacks, its own conversion can be a bit off, and a record must read back
// exactly.
struct ExactHandler {
  using Error = boost::system::error_code;
  using Text = json::string_view;
  static constexpr std::size_t max_object_size = json::object::max_size();
  static constexpr std::size_t max_array_size = json::array::max_size();
  static constexpr std::size_t max_key_size = json::string::max_size();
  static constexpr std::size_t max_string_size = json::string::max_size();

  explicit ExactHandler(json::storage_ptr memory) { stack.reset(std::move(memory)); }

  alignas(json::value) std::array<unsigned char, 4096> scratch;
  json::value_stack stack{{}, scratch.data(), scratch.size()};
  std::string digits;

  // Boost calls these on an object. Each returns whether to go on.
  // NOLINTBEGIN(readability-convert-member-functions-to-static, readability-named-parameter)
  bool on_document_begin(Error&) { return true; }
  bool on_document_end(Error&) { return true; }
  bool on_object_begin(Error&) { return true; }
  bool on_object_end(std::size_t size, Error&) { return stack.push_object(size), true; }
  bool on_array_begin(Error&) { return true; }
  bool on_array_end(std::size_t size, Error&) { return stack.push_array(size), true; }
  bool on_key_part(Text part, std::size_t, Error&) { return stack.push_chars(part), true; }
  bool on_key(Text part, std::size_t, Error&) { return stack.push_key(part), true; }
  bool on_string_part(Text part, std::size_t, Error&) { return stack.push_chars(part), true; }
  bool on_string(Text part, std::size_t, Error&) { return stack.push_string(part), true; }
  bool on_number_part(Text part, Error&) { return digits.append(part), true; }
  bool on_int64(std::int64_t n, Text, Error&) { return digits.clear(), stack.push_int64(n), true; }
  bool on_uint64(std::uint64_t n, Text, Error&) {
    return digits.clear(), stack.push_uint64(n), true;
  }
  bool on_bool(bool value, Error&) { return stack.push_bool(value), true; }
  bool on_null(Error&) { return stack.push_null(), true; }
  bool on_comment_part(Text, Error&) { return true; }
  bool on_comment(Text, Error&) { return true; }
  bool on_double(double value, Text part, Error&) {
    const std::string_view text = digits.empty() ? std::string_view(part) : digits.append(part);
    std::from_chars(text.data(), text.data() + text.size(), value);  // kept if out of range
    digits.clear();
    stack.push_double(value);
    return true;
  }
  // NOLINTEND(readability-convert-member-functions-to-static, readability-named-parameter)
};

}  // namespace

json::value parse_json(std::string_view text, json::storage_ptr memory) {
  json::parse_options options;
  options.max_depth = limits::nesting + 4;  // room for the record around the features
  json::basic_parser<ExactHandler> parser(options, std::move(memory));
  boost::system::error_code error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (!error && used < text.size()) error = json::error::extra_data;
  if (error == json::error::too_deep) {
    fail("the JSON is nested more than ", limits::nesting, " deep. Flatten it first.");
  }
  if (error) {
    fail("the JSON is not valid at byte ", used, " (", error.message(), "). Correct it there.");
  }
  return parser.handler().stack.release();
}

}  // namespace tailwise
