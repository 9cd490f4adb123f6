#include "driver/log.hpp"

void tailwise::fuzz::run(std::string_view input) {
  use_log(input, LineFormat::vw_cb);
  use_log(input, LineFormat::vw_adf);
}
