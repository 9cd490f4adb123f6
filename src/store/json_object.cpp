#include "store/json_object.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"

namespace tailwise::storage {
namespace {

namespace json = boost::json;

[[noreturn]] void refuse(std::string_view key, const json::value& value, std::string_view wanted) {
  fail(key, " is ", in_quotes(json::serialize(value)), "; it must be ", wanted, ".");
}

// The largest range in which a double holds every integer.
bool is_whole(const json::value& value) {
  const double* number = value.if_double();
  return number != nullptr && std::abs(*number) <= 0x1p53 && *number == std::trunc(*number);
}

std::string text_of(std::string_view key, const json::value& value) {
  if (const auto* text = value.if_string()) return {text->begin(), text->end()};
  if (value.is_int64() || value.is_uint64()) return json::serialize(value);
  if (!is_whole(value)) refuse(key, value, "a string or an integer");
  return to_text(value.get_double());
}

}  // namespace

Fields::Fields(const json::value& json, std::string_view what)
    : object_(json.if_object()), what_(what) {
  if (object_ == nullptr) refuse(what, json, "a JSON object");
}

void Fields::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const auto& item : *object_) {
    if (std::ranges::find(keys, std::string_view(item.key())) != keys.end()) continue;
    std::string known;
    for (const std::string_view key : keys) known += join(known.empty() ? "" : ", ", key);
    fail(what_, " has the unknown key ", in_quotes(item.key()), ". Its keys are: ", known, ".");
  }
}

const json::value* Fields::find(std::string_view key) const {
  const json::value* value = object_->if_contains(key);
  return value == nullptr || value->is_null() ? nullptr : value;
}

const json::value& Fields::required(std::string_view key) const {
  const json::value* value = find(key);
  if (value == nullptr) fail(what_, " lacks ", in_quotes(key), ". Add it.");
  return *value;
}

std::optional<double> Fields::number(std::string_view key) const {
  const json::value* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number() || !std::isfinite(value->to_number<double>())) {
    refuse(key, *value, "a finite number");
  }
  return value->to_number<double>();
}

std::optional<std::uint64_t> Fields::count(std::string_view key) const {
  const json::value* value = find(key);
  if (value == nullptr) return std::nullopt;
  const bool whole = value->is_int64() || value->is_uint64() || is_whole(*value);
  if (!whole || value->to_number<double>() < 0) refuse(key, *value, "a whole number from 0");
  return value->to_number<std::uint64_t>();
}

bool Fields::flag(std::string_view key) const {
  const json::value* value = find(key);
  if (value != nullptr && !value->is_bool()) refuse(key, *value, "true or false");
  return value != nullptr && value->get_bool();
}

std::optional<std::string> Fields::text(std::string_view key) const {
  const json::value* value = find(key);
  if (value == nullptr) return std::nullopt;
  return text_of(key, *value);
}

std::vector<std::string> Fields::texts(std::string_view key) const {
  std::vector<std::string> found;
  for (const json::value& item : list(key)) found.push_back(text_of(key, item));
  return found;
}

std::span<const json::value> Fields::list(std::string_view key) const {
  const json::value* value = find(key);
  if (value == nullptr) return {};
  if (!value->is_array()) refuse(key, *value, "a list");
  return {value->get_array().data(), value->get_array().size()};
}

}  // namespace tailwise::storage
