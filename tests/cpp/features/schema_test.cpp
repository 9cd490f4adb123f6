#include "features/schema.hpp"

#include <gtest/gtest.h>

#include "base/hash.hpp"
#include "features/hashed_features.hpp"

namespace tailwise {
namespace {

TEST(SchemaTest, ACategoryOfFormat1KeepsLevelsThatSpellNumbers) {
  Schema schema(Format1Schema{.categorical = {},
                              .vector_size = 0,
                              .names = {hash("version")},
                              .kinds = {Features::Kind::category}});
  const Features given{{"version", "1.50"}};
  schema.add({{"version", 2}});
  for (int row = 0; row < 100; ++row) {
    schema.add(given);
    Features scratch;
    const HashedFeatures taken(schema.types().apply(given, scratch));
    ASSERT_EQ(taken.levels.size(), 1U);
    EXPECT_EQ(taken.levels[0].level, hash("1.50"));
  }
}

}  // namespace
}  // namespace tailwise
