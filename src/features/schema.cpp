#include "features/schema.hpp"

#include <array>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/tuning.hpp"

namespace tailwise {

namespace {

using Kind = Features::Kind;

// For each kind. A numeral with a fraction is seldom a code, unless it has been one.
std::array<std::uint64_t, 3> votes_of(const Schema::Forms& forms) {
  std::array votes = {forms.numbers, forms.words + forms.whole_numerals, forms.times};
  votes[forms.earlier == Kind::category ? 1 : 0] += forms.other_numerals;
  if (forms.earlier) votes.at(static_cast<std::size_t>(*forms.earlier)) += tuning::few_rows;
  return votes;
}

}  // namespace

Kind Schema::Forms::kind() const {
  const auto votes = votes_of(*this);
  return static_cast<Kind>(std::ranges::max_element(votes) - votes.begin());
}

bool Schema::Forms::is_coded() const {
  const auto [as_number, as_text, as_time] = votes_of(*this);
  return (numerals() > 0 || earlier == Kind::category) && as_text > 4 * as_number;
}

Schema::Schema(std::span<const std::string> categorical) {
  for (const std::string& name : categorical) types_.categorical.push_back(hash(name));
}

Schema::Schema(const Format1Schema& old) {
  types_.categorical = old.categorical;
  types_.vector_size = old.vector_size;
  for (std::size_t i = 0; i < std::min(old.names.size(), most_names); ++i) {
    Forms& forms = *find_or_add(old.names[i]);
    forms.earlier = std::min(old.kinds[i], Kind::time);
    update_type(forms);
  }
}

Schema::Forms* Schema::find_or_add(std::uint64_t name) {
  if (const auto found = places_.find(name); found != places_.end()) return &forms_[found->second];
  if (forms_.size() >= most_names) return nullptr;
  places_[name] = forms_.size();
  forms_.emplace_back().name = name;
  return &forms_.back();
}

bool Schema::update_type(const Forms& forms) {
  if (forms.is_coded() == (std::ranges::count(types_.coded, forms.name) > 0)) return false;
  if (std::erase(types_.coded, forms.name) == 0) types_.coded.push_back(forms.name);
  return true;
}

bool Schema::add(const Features& features) {
  bool changed = types_.vector_size == 0 && !features.vector().empty();
  if (changed) types_.vector_size = features.vector().size();
  for (const Features::Entry& entry : features.entries()) {
    Forms* const forms = find_or_add(entry.key);
    if (forms == nullptr || std::ranges::count(types_.categorical, entry.key) > 0) continue;
    const std::string_view text = features.text(entry);
    if (entry.kind != Kind::category) {
      ++(entry.kind == Kind::time ? forms->times : forms->numbers);
    } else if (parse_numeral(text)) {
      ++(text.find('.') == std::string_view::npos ? forms->whole_numerals : forms->other_numerals);
    } else {
      ++forms->words;
    }
    if (!forms->is_mixed()) continue;
    if (forms->text.empty()) forms->text = features.name(entry);
    changed = update_type(*forms) || changed;
  }
  return changed;
}

void Schema::merge(const Schema& other) {
  if (types_.vector_size == 0) types_.vector_size = other.types_.vector_size;
  for (const Forms& theirs : other.forms_) {
    Forms* const ours = find_or_add(theirs.name);
    if (ours == nullptr) continue;
    for (const auto count : {&Forms::numbers, &Forms::whole_numerals, &Forms::other_numerals,
                             &Forms::words, &Forms::times})
      ours->*count += theirs.*count;
    if (ours->text.empty()) ours->text = theirs.text;
    update_type(*ours);
  }
}

void Schema::clear_counts() {
  for (Forms& forms : forms_) forms = {.name = forms.name, .earlier = forms.kind(), .text = {}};
}

std::optional<Kind> Schema::kind_of(std::uint64_t name) const {
  const auto found = places_.find(name);
  if (found == places_.end()) return std::nullopt;
  return std::ranges::count(types_.categorical, name) > 0 ? Kind::category
                                                          : forms_[found->second].kind();
}

}  // namespace tailwise
