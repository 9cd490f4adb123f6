#pragma once

#include <algorithm>
#include <vector>

#include "features/encoder.hpp"
#include "tailwise/actions.hpp"

namespace tailwise {

/// Turns any run of an offer's actions into rows.
class OfferRows {
 public:
  OfferRows(const Actions& actions, const Encoder& encoder, Encoded& out)
      : actions_(&actions), encoder_(&encoder), out_(&out) {
    const auto has_labels = [&](const ActionColumn& column) {
      return column.numbers != nullptr && !encoder.categorical().empty() &&
             std::ranges::count(encoder.categorical(), hash(column.name)) > 0;
    };
    by_column_ = !actions.columns().empty() && std::ranges::none_of(actions.columns(), has_labels);
    if (by_column_) encoder.plan(actions.columns(), out);
  }

  const Encoded& encode(std::size_t first, std::size_t count) {
    if (const std::size_t width = actions_->width(); width > 0) {
      encoder_->encode(actions_->matrix().subspan(first * width, count * width), width, *out_);
    } else if (by_column_) {
      encoder_->encode_planned(first, count, *out_);
    } else if (!actions_->described().empty()) {
      encoder_->encode(actions_->described().subspan(first, count), *out_);
    } else {
      copies_.resize(count);
      for (std::size_t k = 0; k < count; ++k) copies_[k] = actions_->features(first + k);
      encoder_->encode(copies_, *out_);
    }
    return *out_;
  }

 private:
  const Actions* actions_;
  const Encoder* encoder_;
  Encoded* out_;
  bool by_column_;
  std::vector<Features> copies_;
};

}  // namespace tailwise
