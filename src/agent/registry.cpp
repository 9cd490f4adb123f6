#include "agent/registry.hpp"

#include "agent/linear/catalogue.hpp"
#include "tailwise/bandit.hpp"

namespace tailwise {

std::unique_ptr<Learner> read_learner(std::string_view name, std::uint32_t format, Reader& reader) {
  if (name == "Bandit") return std::make_unique<Bandit>(reader, format);
  if (auto learner = read_linear_learner(name, reader)) return learner;
  fail("the model holds a learner called ", in_quotes(name),
       ", which this release does not have. Upgrade tailwise.");
}

namespace {

std::unique_ptr<Bandit> as_bandit(std::unique_ptr<Learner> learner) {
  if (dynamic_cast<Bandit*>(learner.get()) == nullptr) {
    fail("the model is a ", learner->name(), "; give one that a Bandit saved.");
  }
  return std::unique_ptr<Bandit>(dynamic_cast<Bandit*>(learner.release()));
}

}  // namespace

std::unique_ptr<Bandit> Bandit::load(const std::filesystem::path& path) {
  return as_bandit(tailwise::load(path));
}

std::unique_ptr<Bandit> Bandit::deserialize(std::string_view bytes) {
  return as_bandit(tailwise::deserialize(bytes));
}

}  // namespace tailwise
