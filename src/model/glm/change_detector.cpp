#include "model/glm/change_detector.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/tuning.hpp"
#include "model/glm/statistics.hpp"

namespace tailwise {
namespace {

constexpr std::uint64_t shortest_bucket = 16;  // rows
constexpr std::size_t buckets_of_a_length = 3;

// z^2 / 2, with Bernstein's correction for the skew of a count.
float log_ratio(float score, float information, float skew) {
  return score * score / (2 * (information + greater(skew * score, 0.0F)) + 1e-20F);
}

struct Evidence {
  float of_all = 0, of_each = 0;
  Lanes<float> of_lanes{};
};

Evidence compare(const Lanes<float>& scores, const Lanes<float>& informations,
                 const Lanes<float>& all_scores, const Lanes<float>& all_informations,
                 bool counts) {
  Lanes<float> gaps{};
  Lanes<float> variances{};
  Lanes<float> skews{};
  Lanes<float> excesses{};
  Evidence evidence;
  for_padded(lane_count, [&](std::size_t k, std::size_t) {
    const float inverse = 1 / (all_informations[k] + 1e-20F);
    const float share = lesser(informations[k] * inverse, 1.0F);
    // An id that has more events than was expected also has more variance.
    const float dispersion = counts ? 1 + greater(all_scores[k] * inverse, 0.0F) : 1;
    gaps[k] = scores[k] - (share * all_scores[k]);
    variances[k] = (informations[k] * (1 - share) * dispersion) + (1e-4F * informations[k]);
    // Events are the surprise on whichever side has fewer of them.
    const float skew = counts ? (1 - (2 * share)) / 3 : 0;
    skews[k] = skew * variances[k];
    evidence.of_lanes[k] = log_ratio(gaps[k], variances[k], skew);
    excesses[k] = greater(evidence.of_lanes[k] - static_cast<float>(tuning::lane_cost), 0.0F);
  });
  const float variance = reduce_lanes(variances, std::plus());
  evidence.of_all = log_ratio(reduce_lanes(gaps, std::plus()), variance,
                              reduce_lanes(skews, std::plus()) / (variance + 1e-20F));
  evidence.of_each = reduce_lanes(excesses, std::plus());
  return evidence;
}

}  // namespace

void ChangeDetector::Bucket::add(const Bucket& other) {
  rows += other.rows;
  for (std::size_t stream = 0; stream < Surprise::stream_count; ++stream) {
    for_padded(lane_count, [&](std::size_t k, std::size_t) {
      scores[stream][k] += other.scores[stream][k];
      informations[stream][k] += other.informations[stream][k];
    });
  }
}

std::optional<ChangeDetector::Alarm> ChangeDetector::add(std::uint64_t number, std::size_t block,
                                                         const Surprise& surprise) {
  if (open_.rows++ == 0) open_.start = number;
  for (std::size_t stream = 0; stream < Surprise::stream_count; ++stream) {
    open_.scores[stream][lane_of(block)] += surprise.score[stream];
    open_.informations[stream][lane_of(block)] += surprise.information[stream];
  }
  if (open_.rows < shortest_bucket) return std::nullopt;
  std::optional<Alarm> alarm;
  vectorized([&] {
    close_bucket();
    alarm = scan();
  });
  return alarm;
}

// An exponential histogram (Datar, Gionis, Indyk and Motwani, 2002).
void ChangeDetector::close_bucket() {
  buckets_.push_back(open_);
  open_ = {};
  total_.add(buckets_.back());
  for (std::size_t last = buckets_.size() - 1; last >= buckets_of_a_length;
       last -= buckets_of_a_length) {
    const std::size_t first = last - buckets_of_a_length;
    if (buckets_[first].rows != buckets_[last].rows) break;
    buckets_[first].add(buckets_[first + 1]);
    buckets_.erase(buckets_.begin() + static_cast<std::ptrdiff_t>(first) + 1);
  }
  // Single precision would lose the latest rows beside these.
  constexpr std::uint64_t longest_bucket = 1U << 18U;
  if (buckets_[0].rows < longest_bucket) return;
  buckets_.erase(buckets_.begin());
  total_ = {};
  for (const Bucket& bucket : buckets_) total_.add(bucket);
}

std::optional<ChangeDetector::Alarm> ChangeDetector::scan() const {
  // The longer all has been steady, the less likely is a change in any one round.
  auto most = static_cast<float>(std::log(static_cast<double>(total_.rows)) + tuning::alarm_margin);
  std::optional<Alarm> alarm;
  Bucket latest;
  for (std::size_t i = buckets_.size(); i-- > 0;) {
    latest.add(buckets_[i]);
    if (total_.rows < latest.rows + (latest.rows / 4) + (2 * shortest_bucket)) break;
    for (std::uint32_t stream = 0; stream < Surprise::stream_count; ++stream) {
      const Evidence evidence =
          compare(latest.scores[stream], latest.informations[stream], total_.scores[stream],
                  total_.informations[stream], stream != location);
      if (std::max(evidence.of_all, evidence.of_each) <= most) continue;
      most = std::max(evidence.of_all, evidence.of_each);
      alarm = {.start = buckets_[i].start, .stream = stream, .lane = {}};
      if (evidence.of_each > evidence.of_all) {
        alarm->lane = std::ranges::max_element(evidence.of_lanes) - evidence.of_lanes.begin();
      }
    }
  }
  return alarm;
}

}  // namespace tailwise
