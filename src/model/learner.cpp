#include "tailwise/learner.hpp"

#include <atomic>
#include <cmath>

#include "base/check.hpp"
#include "base/file.hpp"

namespace tailwise {
namespace {

std::uint64_t next_identity() {
  static std::atomic<std::uint64_t> count = 0;
  return ++count;
}

}  // namespace

Learner::Learner() : identity_(next_identity()) {}

std::string Learner::serialize() const { fail("a ", name(), " learner has no model file."); }

void Learner::save(const std::filesystem::path& path) const { replace_file(path, serialize()); }

void Learner::claim(Decision& decision, std::span<const double> rewards) const {
  decision.validate();
  if (rewards.size() != decision.pulls) {
    fail("got ", rewards.size(), " rewards for a decision whose pulls is ", decision.pulls,
         "; give one reward for each pull.");
  }
  for (const double reward : rewards) {
    if (!std::isfinite(reward)) {
      fail("reward is ", reward, "; it must be a finite number. Skip a decision that has none.");
    }
  }
  if (!decision.learnt_by.add(identity_)) {
    fail("decision ", in_quotes(decision.id.text()),
         " has already been learnt. Add up its rewards, and learn it once.");
  }
}

void Learner::learn(Decision& decision, std::span<const double> rewards) {
  claim(decision, rewards);
  try {
    update(decision, rewards);
  } catch (...) {
    decision.learnt_by.remove(identity_);
    throw;
  }
}

}  // namespace tailwise
