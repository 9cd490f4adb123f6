// Numbers, dates and names, as the cells of a CSV file spell them.
#include <cmath>

#include "base/check.hpp"
#include "base/text.hpp"
#include "driver/target.hpp"
#include "event/time.hpp"
#include "table/spelling.hpp"

void tailwise::fuzz::run(std::string_view input) {
  for (const Spelling& spelling : {spell_time(input), spell_serial_date(input)}) {
    for (const auto& seconds : {spelling.first, spelling.second}) {
      if (!seconds) continue;
      require(is_valid_time(*seconds), "a time is out of range");
      require(parse_time(format_time(*seconds)) == seconds, "a time changes when it is read back");
      require(weekday_of(*seconds) < 7 && hour_of(*seconds) < 24, "a time has no place in a week");
    }
  }
  const Spelling number = spell_number(input);
  if (const auto plain = parse_number(input); plain && !std::isnan(*plain)) {
    require(number.first == plain, "a plain number is read as another");
  }
  for (const auto& value : {number.first, number.second}) {
    if (!value || std::isnan(*value)) continue;
    require(!spells_missing(input), "a number is also missing");
    require(spell_number(to_text(*value)).first == value, "a number changes when it is read back");
  }

  (void)names_dates(input);
  const std::string_view front = input.substr(0, input.size() / 2);
  const std::string_view back = input.substr(input.size() / 2);
  NameIndex index;
  index.add(front);
  require(index.find(back).has_value() == same_name(front, back), "names match in two ways");
}
