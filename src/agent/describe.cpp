#include "agent/describe.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"

namespace tailwise {
namespace {

// To the digit that a tenth of `scale` moves.
std::string rounded(double value, double scale) {
  const double magnitude = std::log10(std::abs(value) / scale + 1e-9);
  const int digits = std::clamp(static_cast<int>(std::ceil(magnitude)) + 2, 1, 15);
  std::array<char, 32> text{};
  char* const end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, digits - 1).ptr;
  return to_text(parse_number({text.data(), end}).value_or(value));
}

class TermNames {
 public:
  TermNames(const Encoder& encoder, const Vocabulary& vocabulary)
      : encoder_(&encoder), vocabulary_(&vocabulary) {}

  [[nodiscard]] std::string of(const Term& term) const {
    const Column& first = column(term.first);
    if (term.kind == Term::Kind::product) {
      return term.first == term.second ? join(name(first), " squared")
                                       : join(name(first), " times ", name(column(term.second)));
    }
    const double scale = std::abs(first.raw_value(0.5) - first.raw_value(-0.5));
    const double low = first.raw_value(term.low);
    if (term.high > 1e6)
      return join(text(first.name), first.raw_value(term.low + 1) > low ? " above " : " below ",
                  rounded(low, scale));
    const double high = first.raw_value(term.high);
    return join(text(first.name), " from ", rounded(std::min(low, high), scale), " to ",
                rounded(std::max(low, high), scale));
  }
  [[nodiscard]] std::string_view text(std::uint64_t key) const {
    const std::string_view found = vocabulary_->text(key);
    return found.empty() ? "(rare)" : found;
  }

 private:
  [[nodiscard]] const Column& column(std::uint64_t identity) const {
    return encoder_->columns()[encoder_->place_of(identity) - 1];
  }
  [[nodiscard]] std::string name(const Column& column) const {
    using Kind = Column::Kind;
    const std::string_view feature = text(column.name);
    if (column.kind == Kind::linear) return std::string(feature);
    if (column.kind == Kind::logarithm) return join("log ", feature);
    if (column.kind == Kind::level) return join("(", feature, " is ", text(column.level), ")");
    if (column.kind == Kind::other) return join("(", feature, " is rare)");
    return join("(", feature, column.kind == Kind::missing ? " is missing)" : " is present)");
  }

  const Encoder* encoder_;
  const Vocabulary* vocabulary_;
};

bool levels_matter(const Fit& fit, std::uint64_t category) {
  return std::ranges::any_of(both_parts, [&](std::size_t part) {
    const RandomEffects* const effects = fit.find_effects(part, category);
    return effects != nullptr && effects->variances().common + effects->variances().own >
                                     fit.regressions[part].signal / 4;
  });
}

}  // namespace

std::string describe_form(const Glm& model, double sign) {
  if (model.events() == 0)
    return model.learned() == 0 ? "nothing learnt yet" : "all rewards equal so far";
  const Fit& fit = model.parameters();
  std::string form =
      fit.scale.link.logarithmic ? "features multiply the reward" : "features add to the reward";
  if (fit.hurdle.exists) {
    const bool differs = !model.predictor()->parts().usual_rewards.empty();
    form = join("a chance that the reward is not ",
                differs ? "the action's usual one" : to_text((sign * fit.hurdle.common) + 0.0),
                "; if so, ", form);
  }
  if (std::ranges::max(fit.tail.beliefs) > 0.5) form += "; the tail depends on the action";
  return form;
}

std::vector<std::string> describe_terms(const Glm& model, const Vocabularies& vocabularies) {
  std::vector<std::string> terms;
  for (const bool of_action : {false, true}) {
    const Encoder& encoder = of_action ? model.design().action() : model.design().context();
    const TermNames names(encoder, vocabularies[of_action ? 1 : 0]);
    for (const Term& term : encoder.terms()) {
      if (term.was_selected()) terms.push_back(names.of(term));
      if (term.kind == Term::Kind::position && term.low == 1)
        terms.emplace_back("the position in a ranking");
    }
    for (const Column& column : encoder.columns()) {
      if (column.kind == Column::Kind::other &&
          levels_matter(model.parameters(), category_key(column.name, of_action))) {
        terms.push_back(join("each level of ", names.text(column.name)));
      }
    }
  }
  return terms;
}

std::vector<ChangeSummary> describe_changes(const Glm& model) {
  static constexpr std::array kinds = {"shift", "unit", "switch", "outage"};
  std::vector<ChangeSummary> changes;
  for (const Glm::Change& change : model.changes()) {
    changes.push_back({.kind = kinds.at(static_cast<std::size_t>(change.kind)),
                       .first = change.start,
                       .last = change.end == 0 ? std::nullopt : std::optional(change.end - 1)});
  }
  std::ranges::stable_sort(changes, {}, &ChangeSummary::first);
  return changes;
}

}  // namespace tailwise
