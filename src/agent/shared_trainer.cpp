#include "agent/shared_trainer.hpp"

namespace tailwise {

SharedTrainer::Turn::Turn(SharedTrainer& shared, std::uint64_t rewards)
    : shared_(&shared), lock_(shared.mutex_) {
  if (const auto refit = shared.trainer_.awaited(rewards)) {
    lock_.unlock();
    refit->wait();
    lock_.lock();
  }
}

void SharedTrainer::Turn::learn(const Decision& decision, double reward) {
  shared_->trainer_.learn(decision, reward);
  shared_->record(decision, reward);
}

Trainer& SharedTrainer::Turn::change() {
  for (const auto& each : std::exchange(shared_->journals_, {})) {
    if (const auto journal = each.lock()) journal->is_whole = false;
  }
  return shared_->trainer_;
}

SharedTrainer::SharedTrainer(BanditSettings settings, Trainer trainer, DrawStream stream)
    : trainer_(std::move(trainer)) {
  draws.stream = stream;
  decider_.parts = std::make_shared<const Decider::Parts>(
      Decider::Parts{.settings = std::move(settings), .fitted = {}});
  publish();
}

Decider SharedTrainer::decider() {
  const std::scoped_lock lock(draws.mutex);
  return decider_;
}

void SharedTrainer::publish() {
  std::shared_ptr<const Decider::Parts> parts;  // the old ones are freed outside the lock
  if (decider_.parts->fitted != trainer_.fitted()) {
    parts = std::make_shared<const Decider::Parts>(
        Decider::Parts{.settings = decider_.parts->settings, .fitted = trainer_.fitted()});
  }
  const std::scoped_lock lock(draws.mutex);
  if (parts) decider_.parts.swap(parts);
  decider_.learned = trainer_.learned();
  decider_.lag = trainer_.lag();
}

void SharedTrainer::reseed(std::optional<std::uint64_t> seed) {
  const std::scoped_lock turn(mutex_);
  const auto parts = std::make_shared<Decider::Parts>(*decider_.parts);
  parts->settings.options.seed = seed;
  const std::scoped_lock lock(draws.mutex);
  decider_.parts = parts;
  draws.stream = DrawStream(seed);
}

void SharedTrainer::record(const Decision& decision, double reward) {
  std::erase_if(journals_, [&](const std::weak_ptr<Journal>& each) {
    const auto journal = each.lock();
    if (!journal) return true;
    // A fork leaves the thread that would have read it behind.
    journal->is_whole = journal->forks == Mutex::forks();
    if (journal->is_whole) journal->rewards.emplace_back(decision, reward);
    return !journal->is_whole;
  });
}

void SharedTrainer::change_aside(const std::function<void(Trainer&)>& change,
                                 const std::function<void(const Lesson&)>& tell) {
  Host::before_long_work();
  for (;;) {
    const auto journal = std::make_shared<Journal>();
    std::optional<Turn> turn(std::in_place, *this, all_rewards);
    Trainer copy = trainer_.copy();
    journals_.push_back(journal);
    turn.reset();
    change(copy);

    // Most of the catching up is done without the lock.
    const auto catch_up = [&](const auto& rewards) {
      for (const auto& [decision, reward] : rewards) {
        Host::check_interrupt();
        copy.learn(decision, reward);
      }
    };
    turn.emplace(*this, 0);
    const auto most = std::exchange(journal->rewards, {});
    turn.reset();
    catch_up(most);
    turn.emplace(*this, 0);
    if (!journal->is_whole) continue;
    catch_up(journal->rewards);
    std::erase_if(journals_,
                  [&](const auto& each) { return each.expired() || each.lock() == journal; });
    if (tell && !journals_.empty()) tell(std::bind_front(&SharedTrainer::record, this));
    (tell ? trainer_ : turn->change()) = std::move(copy);
    publish();
    return;
  }
}

}  // namespace tailwise
