#include "model/glm/examples.hpp"

#include <algorithm>

namespace tailwise {

void Examples::encode_side(const Encoder& encoder, HashedFeatures Observation::* side,
                           Matrix<float>& rows) {
  constexpr std::size_t chunk_rows = 64;  // that stay in the cache
  const bool of_action = side == &Observation::action;
  rows.reshape(size(), encoder.width());
  if (encoder.width() == 1) {
    for (std::size_t i = 0; i < size(); ++i) rows[i][0] = 1;
    return;
  }
  for (std::size_t first = 0; first < size(); first += chunk_rows) {
    chunk_.resize(std::min(chunk_rows, size() - first));
    for (std::size_t i = 0; i < chunk_.size(); ++i) chunk_[i] = &(all[first + i].source->*side);
    encoder.encode(chunk_, encoded_);
    for (std::size_t i = 0; i < chunk_.size(); ++i) {
      std::copy_n(encoded_.rows[i], encoder.width(), rows[first + i]);
    }
    for (const auto [row, name, level] : encoded_.rare_levels) {
      levels_.push_back({.row = first + row,
                         .category = category_key(name, of_action),
                         .level = level,
                         .of_action = of_action});
    }
  }
}

void Examples::encode(const Design& design) {
  layout_ = &design.layout();
  if (row_.columns() != layout_->width()) row_.reset(1, layout_->width());
  levels_.clear();
  encode_side(design.context(), &Observation::context, contexts_);
  encode_side(design.action(), &Observation::action, actions_);
  for (std::size_t place = layout_->crossed_width(); place < layout_->context_width(); ++place) {
    const Term& term = design.context().terms()[place - design.context().first_term()];
    for (std::size_t i = 0; i < size(); ++i) {
      const Observation& source = *all[i].source;
      const bool holds = term.kind == Term::Kind::position
                             ? source.position >= term.low
                             : static_cast<double>(source.number) < term.low;
      contexts_[i][place] = holds ? 1 : 0;
    }
  }
}

Row Examples::row(std::size_t index) const {
  layout_->expand(contexts_[index], actions_[index], row_[0]);
  return {.values = row_[0], .block = all[index].block};
}

}  // namespace tailwise
