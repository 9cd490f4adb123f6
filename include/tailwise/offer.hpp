#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tailwise/features.hpp"
#include "tailwise/table.hpp"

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

/// The actions of one call: ids, a row of features for each, or both. There is at least one.
class Offer {
 public:
  explicit Offer(FeatureTable features, std::shared_ptr<const Ids> ids = nullptr);
  explicit Offer(const std::vector<Features>& described, std::shared_ptr<const Ids> ids = nullptr)
      : Offer(FeatureTable(described), std::move(ids)) {}
  explicit Offer(std::shared_ptr<const Ids> ids) : Offer(FeatureTable(), std::move(ids)) {}
  explicit Offer(std::vector<std::string> ids);
  Offer(std::initializer_list<std::string> ids) : Offer(std::vector<std::string>(ids)) {}
  /// These two view their numbers, as a FeatureTable does.
  Offer(std::span<const double> matrix, std::size_t width) : Offer(FeatureTable(matrix, width)) {}
  Offer(std::size_t count, std::span<const FeatureColumn> columns,
        std::shared_ptr<const Ids> ids = nullptr)
      : Offer(FeatureTable(count, columns), std::move(ids)) {}

  [[nodiscard]] std::size_t size() const { return ids_ ? ids_->size() : table_.size(); }
  /// Null if the actions have no ids.
  [[nodiscard]] const std::shared_ptr<const Ids>& ids() const { return ids_; }
  [[nodiscard]] bool has_features() const { return table_.size() > 0; }
  /// It has no rows if the actions have no features.
  [[nodiscard]] const FeatureTable& table() const { return table_; }
  /// The actions' vectors, if they are such.
  [[nodiscard]] std::span<const double> matrix() const { return table_.matrix(); }
  [[nodiscard]] std::size_t width() const { return table_.width(); }
  [[nodiscard]] Features features(std::size_t index) const;
  /// A copy that views nothing.
  [[nodiscard]] Offer owned() const { return Offer(table_.owned(), ids_); }

 private:
  FeatureTable table_;
  std::shared_ptr<const Ids> ids_;
};

using Actions = Offer;
using ActionColumn = FeatureColumn;

}  // namespace tailwise
