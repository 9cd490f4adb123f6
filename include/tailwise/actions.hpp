#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tailwise/features.hpp"

namespace tailwise {

/// The distinct ids of the actions on offer. Immutable, so that decisions can share one list.
class Ids {
 public:
  /// `integers` says that every id was given as an integer, and is shown as one. 7 and "7" are
  /// the same id either way.
  explicit Ids(std::vector<std::string> names, bool integers = false);

  [[nodiscard]] std::size_t size() const { return names_.size(); }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool integers() const { return integers_; }
  /// A hash of each name.
  [[nodiscard]] std::span<const std::uint64_t> keys() const { return keys_; }

 private:
  std::vector<std::string> names_;
  std::vector<std::uint64_t> keys_;
  bool integers_;
};

/// One named feature of every action: numbers, or else texts. It means what `Features::add` makes
/// of each value.
struct ActionColumn {
  std::string_view name;
  const double* numbers = nullptr;
  const std::string_view* texts = nullptr;
  std::size_t step = 1;  ///< from one action's value to the next
};

/// The actions on offer in one round: ids, features, or both. There is at least one.
class Actions {
 public:
  Actions(std::initializer_list<std::string> ids) : Actions(std::vector<std::string>(ids)) {}
  explicit Actions(std::vector<std::string> ids);
  explicit Actions(std::shared_ptr<const Ids> ids);
  /// One description for each action, and optionally one id for each.
  explicit Actions(std::vector<Features> described, std::shared_ptr<const Ids> ids = nullptr);
  /// A row-major matrix with `width` numbers for each action. It is viewed, not copied, and the
  /// learner that reads it checks its values.
  Actions(std::span<const double> matrix, std::size_t width);
  /// A table of `count` actions: the fastest way to give features by name. The columns and their
  /// values are viewed, not copied.
  Actions(std::size_t count, std::span<const ActionColumn> columns,
          std::shared_ptr<const Ids> ids = nullptr);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Null if the actions have no ids.
  [[nodiscard]] const std::shared_ptr<const Ids>& ids() const { return ids_; }
  /// Empty unless the actions were given one description each.
  [[nodiscard]] std::span<const Features> described() const { return described_; }
  /// Empty unless the actions were given as a matrix.
  [[nodiscard]] std::span<const double> matrix() const { return matrix_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  /// Empty unless the actions were given as a table. One with dates is turned into descriptions.
  [[nodiscard]] std::span<const ActionColumn> columns() const { return columns_; }
  [[nodiscard]] bool has_features() const {
    return width_ > 0 || !described_.empty() || !columns_.empty();
  }
  /// A copy of one action's features, however they were given.
  [[nodiscard]] Features features(std::size_t index) const;
  /// A copy that views nothing.
  [[nodiscard]] Actions owned() const;

 private:
  void check_ids() const;

  std::shared_ptr<const Ids> ids_;
  std::vector<Features> described_;
  std::span<const double> matrix_;
  std::span<const ActionColumn> columns_;
  std::size_t width_ = 0;
  std::size_t size_;
};

}  // namespace tailwise
