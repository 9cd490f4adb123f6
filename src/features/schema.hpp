#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/key_map.hpp"
#include "features/feature_types.hpp"
#include "features/vocabulary.hpp"

namespace tailwise {

/// The fixed types that a model file and a store of format 1 hold.
struct Format1Schema {
  std::vector<std::uint64_t> categorical;
  std::size_t vector_size = 0;
  std::vector<std::uint64_t> names;
  std::vector<Features::Kind> kinds;

  void store(auto& archive) {
    archive(categorical, vector_size, names, kinds);
    archive.require(names.size() == kinds.size());
  }
};

/// Counts the forms in which one side's features have come. Their types follow the majority, so no
/// odd value fixes one.
class Schema {
 public:
  /// Further names are not counted.
  static constexpr std::size_t most_names = 16'384;

  struct Forms {
    std::uint64_t name = 0;
    std::uint64_t numbers = 0, whole_numerals = 0, other_numerals = 0, words = 0, times = 0;
    /// What it was before these counts began, in a shard or a file of format 1.
    std::optional<Features::Kind> earlier;
    std::string text;  ///< of the name, once the forms are mixed

    [[nodiscard]] std::uint64_t numerals() const { return whole_numerals + other_numerals; }
    [[nodiscard]] bool is_mixed() const { return numerals() > 0 || (numbers > 0 && words > 0); }
    [[nodiscard]] bool is_coded() const;
    [[nodiscard]] Features::Kind kind() const;

    void store(auto& archive) {
      const bool is_common = numbers + numerals() + words >= Vocabulary::least_mentions;
      std::string kept = is_common ? text : "";
      archive(name, numbers, whole_numerals, other_numerals, words, times, earlier, kept);
      archive.require(earlier <= Features::Kind::time);
      if (archive.reading) text = kept;
    }
  };

  Schema() = default;
  explicit Schema(std::span<const std::string> categorical);
  explicit Schema(const Format1Schema& old);

  /// Returns whether the types changed.
  bool add(const Features& features);
  void merge(const Schema& other);
  /// Keeps the types.
  void clear_counts();

  [[nodiscard]] const FeatureTypes& types() const { return types_; }
  /// In the order in which they first came.
  [[nodiscard]] std::span<const Forms> forms() const { return forms_; }
  /// The commonest form of the feature whose name has this hash, if it has come.
  [[nodiscard]] std::optional<Features::Kind> kind_of(std::uint64_t name) const;

  void store(auto& archive) {
    archive.fields("types", types_, "forms", forms_);
    if (archive.reading) places_.clear();
    for (std::size_t i = 0; archive.reading && i < forms_.size(); ++i) places_[forms_[i].name] = i;
  }

 private:
  /// Null if there is no room for it.
  Forms* find_or_add(std::uint64_t name);
  bool update_type(const Forms& forms);

  FeatureTypes types_;
  std::vector<Forms> forms_;
  KeyMap<std::size_t> places_;
};

}  // namespace tailwise
