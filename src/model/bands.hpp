#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>

namespace tailwise {

/// What the robust fit leaves out of a reward, cut into bands of size, each four times as far out
/// as the last. The robust step and the bands add up to the reward's excess exactly.
class Bands {
 public:
  static constexpr std::size_t count = 8;
  using PerBand = std::array<double, count>;

  Bands() = default;
  /// `edge` is where the first band ends.
  explicit Bands(double edge) : edge_(edge) {}

  /// The bands stretch with the noise.
  void stretch_to(double stretch) { stretch_ = stretch; }
  /// Of any band but the first and the last.
  [[nodiscard]] double width(std::size_t band) const {
    return std::ldexp(0.75 * edge_ * stretch_, 2 * static_cast<int>(band));
  }

  /// Cuts `excess` into `parts`, leaving out the `step` that the robust fit has taken.
  void split(double excess, double step, double weight, std::span<double, count> parts);

  // Weighted sums over the rows: of those that reach a band, of the size of their part in it, and
  // of the product of two parts.
  [[nodiscard]] double events(std::size_t band) const { return band < count ? events_[band] : 0; }
  [[nodiscard]] double sizes(std::size_t band) const { return sizes_[band]; }
  [[nodiscard]] double product(std::size_t first, std::size_t second) const {
    return first < second ? products_[second][first] : products_[first][second];
  }

  /// Whether so much has reached some band since `mark` that the tail should be judged again.
  [[nodiscard]] bool has_news() const;
  void mark() { events_at_mark_ = events_; }

  void scale(double factor);
  void merge(const Bands& other);
  void store(auto& archive) {
    archive(edge_, stretch_, events_, events_at_mark_, sizes_, products_);
    archive.require(edge_ > 0 && stretch_ > 0);
  }

 private:
  double edge_ = 1, stretch_ = 1;
  PerBand events_{}, events_at_mark_{}, sizes_{};
  std::array<PerBand, count> products_{};
};

}  // namespace tailwise
