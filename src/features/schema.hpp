#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/key_map.hpp"
#include "features/values.hpp"
#include "tailwise/actions.hpp"

namespace tailwise {

/// The type of each feature of one side, contexts or actions, and the length of its vectors.
class Schema {
 public:
  /// Past this many names, the types of further ones are not kept.
  static constexpr std::size_t most_names = 16'384;

  Schema() = default;
  explicit Schema(std::span<const std::string> categorical);

  /// Refuses features that contradict the schema or `added`, and puts what is new into `added`.
  void check(const Features& features, Schema& added) const;
  /// Refuses an offer that contradicts the schema or itself.
  void check(const Actions& actions) const;
  void merge(const Schema& added);

  /// The type of the feature whose name has this hash, if it has one yet.
  [[nodiscard]] std::optional<Features::Kind> kind_of(std::uint64_t key) const {
    const auto known = kinds_.find(key);
    return known == kinds_.end() ? std::nullopt : std::optional(known->second);
  }
  /// Hashes of the names whose numbers are levels.
  [[nodiscard]] std::span<const std::uint64_t> categorical() const { return categorical_; }

  void store(auto& archive) {
    std::vector<std::uint64_t> keys;
    std::vector<Features::Kind> kinds;
    keys.reserve(kinds_.size());
    kinds.reserve(kinds_.size());
    for (const auto& known : kinds_) keys.push_back(known.first);
    std::ranges::sort(keys);
    for (const std::uint64_t key : keys) kinds.push_back(kinds_.at(key));
    archive(categorical_, vector_size_, keys, kinds);
    archive.require(keys.size() == kinds.size());
    for (std::size_t i = 0; archive.reading && i < keys.size(); ++i) kinds_[keys[i]] = kinds[i];
  }

 private:
  void check_vector_size(std::size_t size) const;
  void check_value(HashedText name, Features::Kind kind, Schema& added, const auto& value) const;

  std::vector<std::uint64_t> categorical_;
  KeyMap<Features::Kind> kinds_;
  std::size_t vector_size_ = 0;  // 0 until there has been a vector
};

}  // namespace tailwise
