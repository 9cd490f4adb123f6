// The list of linear algorithms. A new one is a Rule, a value of Algorithm and a line in the list.
#pragma once

#include <memory>
#include <string_view>

#include "tailwise/linear.hpp"

namespace tailwise::linear {

class Rule;
using MakeRule = std::unique_ptr<Rule>(const LinearOptions& options);

MakeRule make_crtm, make_crmm, make_hvt_ucb, make_ol2m, make_gloc, make_tofu, make_menu, make_btc,
    make_bmm, make_crt, make_mom, make_lin_ucb, make_lin_ts, make_ol2m_mom, make_gloc_mom;

struct Entry {
  std::string_view name;
  MakeRule* make;
  const char* description;
  bool any_link = false;    ///< else it needs the identity
  bool repeats = false;     ///< it pulls an arm several times in one decision
  bool raw_moment = false;  ///< its `moment` bounds the reward, not the noise
};

const Entry& entry(Algorithm algorithm);

}  // namespace tailwise::linear
