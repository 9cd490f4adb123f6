#include "event/table_builder.hpp"

#include <array>
#include <charconv>
#include <limits>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace tailwise {
namespace {

using Kind = Features::Kind;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

constexpr std::size_t usual_names = 16;

thread_local std::shared_ptr<const Ids> last_ids;

}  // namespace

void TableBuilder::find_or_add(std::string_view name) {
  constexpr std::size_t most_searched = 32;
  auto& names = layout_.names;
  const std::uint64_t key = hash(name);
  std::size_t number = names.size();
  if (names.size() < most_searched) {
    number = std::ranges::find(names, key, &FeatureTable::Layout::Name::key) - names.begin();
  } else {
    for (std::size_t i = numbers_.size(); i < names.size(); ++i) numbers_.emplace(names[i].key, i);
    if (const auto found = numbers_.find(key); found != numbers_.end()) number = found->second;
  }
  if (names.empty()) names.reserve(usual_names);
  if (number == names.size()) names.push_back({.key = key, .text = std::string(name)});
  next_name_ = number;
}

void TableBuilder::add_column(std::string_view name, const double* values, std::size_t step) {
  if (layout_.columns.empty()) layout_.columns.reserve(usual_names);
  check_room(name, {}, layout_.columns.size(), column_bytes_);
  layout_.columns.push_back({.name = number_of(name), .values = values, .step = step});
  row_values_ = layout_.columns.size();
  row_bytes_ = column_bytes_ += name.size();
}

double* TableBuilder::add_column(std::string_view name, std::size_t rows) {
  if (layout_.own_columns.empty()) layout_.own_columns.reserve(usual_names);
  auto made = std::make_shared_for_overwrite<double[]>(rows);  // NOLINT(*-avoid-c-arrays)
  double* const values = layout_.own_columns.emplace_back(std::move(made)).get();
  add_column(name, values, 1);
  return values;
}

void TableBuilder::reserve(std::size_t rows) {
  expected_rows_ = rows;
  layout_.row_ends.reserve(rows);
  layout_.cells.reserve(usual_names);
}

void TableBuilder::add(std::string_view name, std::string_view text) {
  if (const auto seconds = parse_time(text)) {
    add_time(name, *seconds);
    return;
  }
  const std::uint32_t its_name = number_of(name);
  if (text.empty()) return;
  check_room(name, text, row_values_, row_bytes_);
  append(its_name, name.size() + text.size(), Kind::category, hash(text)).text =
      (layout_.texts.size() * FeatureTable::Layout::text_step) + text.size();
  layout_.texts += text;
  layout_.may_hold_numerals = layout_.may_hold_numerals || parse_numeral(text);
}

void TableBuilder::add_time(std::string_view name, double seconds_since_1970) {
  if (std::isnan(seconds_since_1970)) return;
  check_room(name, {}, row_values_, row_bytes_);
  append(number_of(name), name.size(), Kind::time,
         std::bit_cast<std::uint64_t>(whole_seconds(name, seconds_since_1970)));
}

void TableBuilder::assign(std::span<const double> vector) {
  if (vector.empty()) return;
  check_vector_limit(vector.size());
  check_vector_size(vector.size(), width_);
  width_ = vector.size();
  layout_.vectors.reserve(expected_rows_ * width_);
  layout_.vectors.resize(rows() * width_, missing);
  layout_.vectors.insert(layout_.vectors.end(), vector.begin(), vector.end());
}

void TableBuilder::end_row() {
  constexpr std::size_t most_reserved = 1U << 24U;  // since the first row may be unlike the others
  if (rows() == 0)
    layout_.cells.reserve(std::min(expected_rows_ * layout_.cells.size(), most_reserved));
  layout_.row_ends.push_back(layout_.cells.size());
  layout_.has_other_rows =
      layout_.has_other_rows || width_ == 0 || layout_.vectors.size() < rows() * width_;
  row_values_ = layout_.columns.size();
  next_name_ = std::min(row_values_, layout_.names.size());
  row_bytes_ = column_bytes_;
}

void TableBuilder::add_row(const Features& row) {
  assign(row.vector());
  for (const Features::Entry& entry : row.entries()) {
    if (entry.kind == Kind::category) {
      add(row.name(entry), row.text(entry));
    } else if (entry.kind == Kind::time) {
      add_time(row.name(entry), entry.number);
    } else {
      add(row.name(entry), entry.number);
    }
  }
  end_row();
}

FeatureTable TableBuilder::build(std::size_t rows) && {
  layout_.vectors.resize(rows * width_, missing);
  return FeatureTable::Layout::share(std::move(layout_), rows, width_);
}

IdsBuilder::IdsBuilder() : last_(last_ids) {}

void IdsBuilder::copy_matched() {
  if (matched_ == 0) return;
  const auto matched = std::span(last_->names()).first(std::exchange(matched_, 0));
  names_.reserve(last_->size());
  names_.assign(matched.begin(), matched.end());
}

void IdsBuilder::append(std::string_view id) {
  if (names_.empty() && last_ && matched_ < last_->size() && last_->names()[matched_] == id) {
    ++matched_;
    return;
  }
  copy_matched();
  names_.emplace_back(id);
}

void IdsBuilder::add(std::string_view id) {
  append(id);
  integers_ = false;
}

void IdsBuilder::add(std::int64_t id) {
  std::array<char, 24> digits{};
  append({digits.data(), std::to_chars(digits.begin(), digits.end(), id).ptr});
}

void IdsBuilder::add(double id) {
  if (!(std::abs(id) <= 0x1p53 && id == std::trunc(id))) {
    fail("an action's id is ", id, "; it must be a string or an integer. Actions that are numbers ",
         "go in a K x d array.");
  }
  add(static_cast<std::int64_t>(id));
}

bool IdsBuilder::is_known() const {
  return last_ && matched_ == last_->size() && integers_ == last_->integers();
}

std::shared_ptr<const Ids> IdsBuilder::build() && {
  if (is_known()) return std::move(last_);
  copy_matched();
  if (names_.empty()) return nullptr;
  return last_ids = std::make_shared<const Ids>(std::move(names_), integers_);
}

Offer OfferBuilder::build(std::size_t count) && {
  if (features.rows() == 0) return Offer(std::move(ids).build());
  if (features.rows() != count) {
    fail(features.rows(), " of the ", count,
         " actions have features, and the rest are bare ids. Give each as a dict with an id.");
  }
  return Offer(std::move(features).build(count), std::move(ids).build());
}

}  // namespace tailwise
