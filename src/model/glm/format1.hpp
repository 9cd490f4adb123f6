#pragma once

#include "base/archive.hpp"
#include "features/schema.hpp"
#include "model/glm/glm.hpp"

namespace tailwise {

/// The migration of a model from file format 1. That model had the same columns and the same three
/// linear predictors, so it predicts as it did, and its sums carry on as the archive.
class Format1 {
 public:
  static Glm read(Reader& reader, std::array<Schema, 2>& schemas, Vocabularies& vocabularies);

 private:
  struct Stored;
  static void take_columns_and_rows(const Stored& stored, std::span<const Schema, 2> schemas,
                                    Vocabularies& vocabularies, Glm& model);
  static void take_sums(const Stored& stored, Glm& model);
};

}  // namespace tailwise
