#include "table/spelling.hpp"

#include <gtest/gtest.h>

#include "event/time.hpp"

namespace tailwise {
namespace {

constexpr std::nullopt_t none = std::nullopt;

using Case = std::tuple<std::string_view, std::optional<double>, std::optional<double>>;

TEST(Spelling, ANumberHasAValueUnderEachDecimalMarkThatCouldHaveWrittenIt) {
  const std::vector<Case> cases = {{"12", 12, 12},
                                   {"+3", 3, 3},
                                   {"0.125", 0.125, none},
                                   {"0,125", none, 0.125},
                                   {"1.250", 1.25, 1250},
                                   {"1,250", 1250, 1.25},
                                   {"1234.567", 1234.567, none},
                                   {"-1.234,5", none, -1234.5},
                                   {"1 234,5", none, 1234.5},
                                   {"1,5e3", none, 1500},
                                   {"TRUE", 1, 1},
                                   {"1,23,456", none, none},
                                   {"1.2.3", none, none},
                                   {"$5", none, none},
                                   {"", none, none}};
  for (const auto& [cell, first, second] : cases) {
    EXPECT_EQ(spell_number(cell).first, first) << cell;
    EXPECT_EQ(spell_number(cell).second, second) << cell;
  }
}

TEST(Spelling, ADateHasAValueUnderEachOrderThatCouldHaveWrittenIt) {
  const double day = midnight(2024, 3, 2);
  const std::vector<Case> cases = {{"2/3/2024", day, midnight(2024, 2, 3)},
                                   {"31/1/24", midnight(2024, 1, 31), none},
                                   {"02.03.2024 7:05", day + 25'500, day + 25'500},
                                   {"2024/03/02", day, day},
                                   {"March 2, 2024 12:30 PM", day + 45'000, day + 45'000},
                                   {"2-Mar-24", day, day},
                                   {"1.10.12", none, none},
                                   {"30/2/2024", none, none},
                                   {"May offer", none, none}};
  for (const auto& [cell, first, second] : cases) {
    EXPECT_EQ(spell_time(cell).first, first) << cell;
    EXPECT_EQ(spell_time(cell).second, second) << cell;
  }
}

TEST(Spelling, NamesMatchInAnyCase) {
  EXPECT_TRUE(same_name(" Käufer ", "KÄUFER"));
  EXPECT_TRUE(same_name("Цена", "цена"));
  EXPECT_FALSE(same_name("Käufer", "Köufer"));
}

}  // namespace
}  // namespace tailwise
