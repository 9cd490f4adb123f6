// A model's form, terms and changes, in the user's words.
#pragma once

#include <string>
#include <vector>

#include "features/vocabulary.hpp"
#include "model/glm/glm.hpp"
#include "tailwise/summary.hpp"

namespace tailwise {

std::string describe_form(const Glm& model, double sign);
std::vector<std::string> describe_terms(const Glm& model, const Vocabularies& vocabularies);
std::vector<ChangeSummary> describe_changes(const Glm& model);

}  // namespace tailwise
