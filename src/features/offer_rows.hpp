#pragma once

#include <optional>
#include <vector>

#include "features/encoder.hpp"
#include "features/schema.hpp"
#include "tailwise/actions.hpp"

namespace tailwise {

/// Turns any run of an offer's actions into rows, after checking their types.
class OfferRows {
 public:
  OfferRows(const Actions& actions, const Schema& schema, const Encoder& encoder, Encoded& out)
      : actions_(&actions),
        schema_(&schema),
        encoder_(&encoder),
        out_(&out),
        by_column_(!actions.columns().empty() && schema.takes_as_they_are(actions.columns())) {
    if (actions.width() > 0) schema.check_vector_size(actions.width());
    if (by_column_) encoder.plan(actions.columns(), out);
  }

  const Matrix<float>& encode(std::size_t first, std::size_t count) {
    if (const std::size_t width = actions_->width(); width > 0) {
      encoder_->encode(actions_->matrix().subspan(first * width, count * width), width, *out_);
    } else if (by_column_) {
      encoder_->encode_planned(first, count, *out_);
    } else {
      copies_.resize(actions_->described().empty() ? count : 0);
      for (std::size_t k = 0; k < copies_.size(); ++k) copies_[k] = actions_->features(first + k);
      const auto described =
          copies_.empty() ? actions_->described().subspan(first, count) : copies_;
      if (!added_) added_.emplace();
      for (const Features& features : described) schema_->check(features, *added_);
      encoder_->encode(described, *out_);
    }
    return out_->rows;
  }

 private:
  const Actions* actions_;
  const Schema* schema_;
  const Encoder* encoder_;
  Encoded* out_;
  bool by_column_;
  std::optional<Schema> added_;
  std::vector<Features> copies_;
};

}  // namespace tailwise
