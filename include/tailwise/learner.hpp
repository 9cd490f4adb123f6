#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tailwise/decision.hpp"
#include "tailwise/error.hpp"
#include "tailwise/features.hpp"
#include "tailwise/offer.hpp"

namespace tailwise {

/// What every algorithm offers. Any method of the library's learners may be called from several
/// threads at once, and one that throws InputError has changed nothing.
class Learner {
 public:
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  /// The algorithm's name, as in Python and in model files.
  [[nodiscard]] virtual std::string_view name() const = 0;

  Decision choose(const Offer& actions, const Features& context = {}) {
    return decide(actions, context);
  }
  /// Learns from the decision's reward. One learner learns one decision object only once.
  void learn(Decision& decision, double reward) { learn(decision, {&reward, 1}); }
  void learn(Decision&& decision, double reward) { learn(decision, {&reward, 1}); }
  /// The same for a decision that asks for several `pulls`: one reward for each.
  void learn(Decision& decision, std::span<const double> rewards);

  /// The bytes of a model file.
  [[nodiscard]] virtual std::string serialize() const;
  /// Writes a model file, replacing any earlier one atomically.
  void save(const std::filesystem::path& path) const;

 protected:
  Learner();

  /// Checks a decision and its rewards, and marks it as learnt.
  void claim(Decision& decision, std::span<const double> rewards) const;
  /// What it marks decisions with.
  [[nodiscard]] std::uint64_t identity() const { return identity_; }

 private:
  // These must check their input before they change anything.
  virtual Decision decide(const Offer& actions, const Features& context) = 0;
  virtual void update(const Decision& decision, std::span<const double> rewards) = 0;

  std::uint64_t identity_;
};

/// The learner in a model file. A damaged file, or one from a later release, is an InputError.
std::unique_ptr<Learner> load(const std::filesystem::path& path);
std::unique_ptr<Learner> deserialize(std::string_view bytes);

}  // namespace tailwise
