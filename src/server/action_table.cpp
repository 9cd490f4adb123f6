#include "server/action_table.hpp"

#include <algorithm>
#include <utility>

#include "event/flatten.hpp"

namespace tailwise::server {
namespace {

namespace json = boost::json;

bool is_plain(const json::value& value) {
  return value.is_number() || (value.is_string() && !value.get_string().empty());
}

bool is_like(const json::value& item, const json::object& first) {
  const auto alike = [](const json::key_value_pair& cell, const json::key_value_pair& model) {
    const json::value& value = cell.value();
    return cell.key() == model.key() && is_plain(value) &&
           value.is_string() == model.value().is_string() &&
           (cell.key() != ActionsBuilder::id_key || value.is_string() || value.is_int64());
  };
  return item.is_object() && std::ranges::equal(item.get_object(), first, alike);
}

}  // namespace

std::optional<Actions> ActionTable::read(const json::array& items) {
  const json::object* first = items.empty() ? nullptr : items.front().if_object();
  if (first == nullptr || first->size() == first->count(ActionsBuilder::id_key) ||
      !std::ranges::all_of(items, [&](auto& item) { return is_like(item, *first); })) {
    return std::nullopt;
  }
  const std::size_t width = first->size();
  numbers_.resize(items.size() * width);
  texts_.resize(items.size() * width);
  ActionsBuilder ids;
  std::size_t at = 0;
  for (const json::value& item : items) {
    for (const json::key_value_pair& cell : item.get_object()) {
      const json::value& value = cell.value();
      if (cell.key() == ActionsBuilder::id_key) {
        value.is_string() ? ids.add_id(std::string_view(value.get_string()))
                          : ids.add_id(value.get_int64());
      } else if (value.is_string()) {
        texts_[at] = value.get_string();
      } else {
        numbers_[at] = value.to_number<double>();
      }
      ++at;
    }
  }
  at = 0;
  for (const json::key_value_pair& cell : *first) {
    const bool is_text = cell.value().is_string();
    if (cell.key() != ActionsBuilder::id_key) {
      columns_.push_back({.name = cell.key(),
                          .numbers = is_text ? nullptr : &numbers_[at],
                          .texts = is_text ? &texts_[at] : nullptr,
                          .step = width});
    }
    ++at;
  }
  return Actions(items.size(), columns_, std::move(ids).build_ids());
}

}  // namespace tailwise::server
