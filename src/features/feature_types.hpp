#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tailwise/table.hpp"

namespace tailwise {

/// How the values of one side, contexts or actions, are taken. A number and the text that spells it
/// are the same value: a number, unless its feature is named here.
struct FeatureTypes {
  /// Hashes of the names whose numbers are levels, as the user said; and of those whose numbers are
  /// levels as well, since they mostly come as text, as codes do.
  std::vector<std::uint64_t> categorical, coded;
  std::size_t vector_size = 0;  ///< 0 until there has been a vector

  /// Returns `given` if it needs no change, and else `scratch`.
  const Features& apply(const Features& given, Features& scratch) const;
  /// Nothing if it needs no change.
  [[nodiscard]] std::optional<FeatureTable> apply(const FeatureTable& given) const;

  void store(auto& archive) {
    archive.fields("categorical", categorical, "coded", coded, "vector size", vector_size);
  }

 private:
  [[nodiscard]] bool has_levels(std::uint64_t name) const;
  [[nodiscard]] bool changes_vector(std::size_t size) const;
};

}  // namespace tailwise
