// One level's kernels.
#include "linalg/level/elementwise.hpp"
#include "linalg/level/products.hpp"
#include "linalg/level/rows.hpp"
#include "linalg/level/scoring.hpp"

namespace tailwise::TAILWISE_LEVEL {

#define TAILWISE_QUOTE(word) #word
#define TAILWISE_NAME(level) TAILWISE_QUOTE(level)

extern const Kernels table = {
    .level = TAILWISE_NAME(TAILWISE_LEVEL),
    .vector_bytes = TAILWISE_VECTOR_BYTES,
    .score_double = score<double>,
    .score_float = score<float>,
    .score_each = score_each,
    .weigh_rows = weigh_rows,
    .dot_rows = dot_rows,
    .squared_lengths = squared_lengths,
    .scale_rows = scale_rows,
    .interleave = interleave,
    .draw = draw,
    .exp_double = exp_double,
    .standardize = standardize,
    .add_outer = add_outer,
    .add_product = add_product,
    .factor_block = factor_block,
    .exp = exp,
    .signed_log = signed_log,
};

}  // namespace tailwise::TAILWISE_LEVEL
