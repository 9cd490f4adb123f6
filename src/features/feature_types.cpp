#include "features/feature_types.hpp"

#include <algorithm>

#include "base/host.hpp"
#include "base/text.hpp"
#include "event/table_builder.hpp"
#include "features/values.hpp"

namespace tailwise {
namespace {

using Kind = Features::Kind;

bool holds(const std::vector<std::uint64_t>& names, std::uint64_t name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

bool FeatureTypes::has_levels(std::uint64_t name) const {
  return holds(categorical, name) || holds(coded, name);
}

bool FeatureTypes::changes_vector(std::size_t size) const {
  const auto is_inside = [&](std::uint64_t name) { return position_of(name) < size; };
  return size > 0 &&
         (std::ranges::any_of(categorical, is_inside) || std::ranges::any_of(coded, is_inside));
}

const Features& FeatureTypes::apply(const Features& given, Features& scratch) const {
  const auto changes = [&](const Features::Entry& entry) {
    if (entry.kind == Kind::number) return has_levels(entry.key);
    return parse_numeral(given.text(entry)) && !holds(categorical, entry.key);
  };
  if (!changes_vector(given.vector().size()) && std::ranges::none_of(given.entries(), changes))
    return given;  // NOLINT(bugprone-return-const-ref-from-parameter): that is its purpose
  scratch.clear();
  const auto add_number = [&](HashedText name, double number, std::string_view spelling) {
    if (std::isnan(number)) return;
    if (!holds(categorical, name.key)) scratch.add(name.text, number);
    if (!has_levels(name.key)) return;
    spelling.empty() ? scratch.add(name.text, to_text(number)) : scratch.add(name.text, spelling);
  };
  for (std::size_t j = 0; const double number : given.vector())
    add_number(position_names()[j++], number, {});
  for (const Features::Entry& entry : given.entries()) {
    const HashedText name{.key = entry.key, .text = given.name(entry)};
    const std::string_view text = given.text(entry);
    if (entry.kind == Kind::time) {
      scratch.add_time(name.text, entry.number);
    } else if (const auto number =
                   entry.kind == Kind::number ? entry.number : parse_numeral(text)) {
      add_number(name, *number, text);
    } else {
      scratch.add(name.text, text);
    }
  }
  return scratch;
}

std::optional<FeatureTable> FeatureTypes::apply(const FeatureTable& given) const {
  const FeatureTable::Layout& layout = given.layout();
  const auto is_named = [&](const auto& values) {
    return has_levels(layout.names[values.name].key);
  };
  const auto is_named_number = [&](const FeatureTable::Layout::Cell& cell) {
    return cell.kind == Kind::number && is_named(cell);
  };
  const bool changes_numbers =
      (!categorical.empty() || !coded.empty()) &&
      (changes_vector(given.width()) || std::ranges::any_of(layout.columns, is_named) ||
       std::ranges::any_of(layout.cells, is_named_number));
  if (!layout.may_hold_numerals && !changes_numbers) return std::nullopt;
  TableBuilder builder;
  builder.reserve(given.size());
  Features row;
  Features scratch;
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (index % 4096 == 4095) Host::check_interrupt();
    given.read(index, row);
    builder.add_row(apply(row, scratch));
  }
  return std::move(builder).build(given.size());
}

}  // namespace tailwise
