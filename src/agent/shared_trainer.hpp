#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "agent/trainer.hpp"

namespace tailwise {

/// A Trainer that threads take turns at, and the Decider that it published last. Deciding takes
/// only the lock of `draws`, and only for a moment.
class SharedTrainer {
 public:
  static constexpr std::uint64_t all_rewards = ~std::uint64_t{0};

  /// The right to use the trainer.
  class Turn {
   public:
    /// It first waits for any refit that so many more rewards would wait for, without the lock, so
    /// that the user can interrupt.
    Turn(SharedTrainer& shared, std::uint64_t rewards);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() = default;

    const Trainer* operator->() const { return &shared_->trainer_; }
    const Trainer& operator*() const { return shared_->trainer_; }
    /// Long changes that are under way learn it too.
    void learn(const Decision& decision, double reward);
    /// For any other change. Long changes that are under way start again.
    Trainer& change();
    void publish() { shared_->publish(); }

   private:
    SharedTrainer* shared_;
    std::unique_lock<Mutex> lock_;
  };

  SharedTrainer(BanditSettings settings, Trainer trainer, DrawStream stream);

  [[nodiscard]] Decider decider();
  void reseed(std::optional<std::uint64_t> seed);

  /// Makes a long change to a copy, which then takes the trainer's place, so that if `change`
  /// throws, nothing has happened. Other threads go on learning, and the copy catches up with them.
  /// If all that it does is to learn, `tell` must pass those rewards on to its argument.
  using Lesson = std::function<void(const Decision&, double reward)>;
  void change_aside(const std::function<void(Trainer&)>& change,
                    const std::function<void(const Lesson&)>& tell = {});

  Draws draws;

 private:
  // What has been learnt since a copy was taken.
  struct Journal {
    std::vector<std::pair<Decision, double>> rewards;
    bool is_whole = true;
    std::uint64_t forks = Mutex::forks();
  };

  void record(const Decision& decision, double reward);
  void publish();

  Mutex mutex_{Mutex::Hold::slow};
  Trainer trainer_;
  std::vector<std::weak_ptr<Journal>> journals_;
  Decider decider_;  // written under both locks
};

}  // namespace tailwise
