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

  ExactHandler(json::storage_ptr memory, Skips its_skips) : skips(its_skips) {
    stack.reset(std::move(memory));
  }

  alignas(json::value) std::array<unsigned char, 4096> scratch;
  json::value_stack stack{{}, scratch.data(), scratch.size()};
  std::string digits;
  Skips skips;
  std::size_t depth = 0;     // of objects
  std::size_t skipping = 0;  // the depth of the member that is being skipped, or 0

  bool keep(const auto& push) {
    if (skipping == 0) push();
    return true;
  }
  bool keep_number(const auto& push) {
    keep(push);
    digits.clear();
    return true;
  }
  void end_member() {
    if (skipping == depth) skipping = 0;
  }

  // Boost calls these on an object. Each returns whether to go on.
  // NOLINTBEGIN(readability-convert-member-functions-to-static, readability-named-parameter)
  bool on_document_begin(Error&) { return true; }
  bool on_document_end(Error&) { return true; }
  bool on_object_begin(Error&) { return ++depth, true; }
  bool on_object_end(std::size_t size, Error&) {
    end_member();
    --depth;
    return keep([&] { stack.push_object(size); });
  }
  bool on_array_begin(Error&) { return true; }
  bool on_array_end(std::size_t size, Error&) {
    return keep([&] { stack.push_array(size); });
  }
  bool on_key_part(Text part, std::size_t, Error&) {
    end_member();
    return keep([&] { stack.push_chars(part); });
  }
  bool on_key(Text part, std::size_t size, Error&) {
    end_member();
    return keep([&] {
      stack.push_key(part);
      if (skips == nullptr || size != part.size() || !skips(depth, part)) return;
      stack.push_null();
      skipping = depth;
    });
  }
  bool on_string_part(Text part, std::size_t, Error&) {
    return keep([&] { stack.push_chars(part); });
  }
  bool on_string(Text part, std::size_t, Error&) {
    return keep([&] { stack.push_string(part); });
  }
  bool on_number_part(Text part, Error&) { return digits.append(part), true; }
  bool on_int64(std::int64_t n, Text, Error&) {
    return keep_number([&] { stack.push_int64(n); });
  }
  bool on_uint64(std::uint64_t n, Text, Error&) {
    return keep_number([&] { stack.push_uint64(n); });
  }
  bool on_bool(bool value, Error&) {
    return keep([&] { stack.push_bool(value); });
  }
  bool on_null(Error&) {
    return keep([&] { stack.push_null(); });
  }
  bool on_comment_part(Text, Error&) { return true; }
  bool on_comment(Text, Error&) { return true; }
  bool on_double(double value, Text part, Error&) {
    return keep_number([&] {
      const std::string_view text = digits.empty() ? std::string_view(part) : digits.append(part);
      std::from_chars(text.data(), text.data() + text.size(), value);  // kept if out of range
      stack.push_double(value);
    });
  }
  // NOLINTEND(readability-convert-member-functions-to-static, readability-named-parameter)
};

}  // namespace

json::value parse_json(std::string_view text, json::storage_ptr memory, Skips skips) {
  json::parse_options options;
  options.max_depth = limits::nesting + 4;  // room for the record around the features
  json::basic_parser<ExactHandler> parser(options, std::move(memory), skips);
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
