// Our own log, and a decision's JSON, which is what each of its lines holds.
#include "driver/log.hpp"

void tailwise::fuzz::run(std::string_view input) {
  use_log(input, LineFormat::tailwise);
  const std::string once = Decision::from_json(input.substr(0, input.find('\n'))).to_json();
  try {
    require(Decision::from_json(once).to_json() == once, "a decision changes when it is read back");
  } catch (const InputError& refusal) {
    require(false, refusal.what());
  }
}
