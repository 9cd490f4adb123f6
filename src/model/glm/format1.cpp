#include "model/glm/format1.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/tuning.hpp"
#include "linalg/vector.hpp"

namespace tailwise {
namespace {

// What format 1 holds, in its order. `Skipped` stands for bytes that nothing needs any more.

template <std::size_t count>
using Skipped = std::array<std::uint8_t, count>;
constexpr std::size_t band_count = 8;
using PerBand = std::array<double, band_count>;

struct OldColumn {
  Column column;
  void store(Reader& reader) {
    std::string name;
    std::string level;
    reader(column.kind, name, level, column.scaling, column.shift, column.stretch, column.variance,
           column.generation);
    Reader::require(column.kind <= Column::Kind::other);
    column.name = hash(name);
    column.level = hash(level);
  }
};

struct OldEncoder {
  std::vector<OldColumn> columns;
  std::vector<std::uint64_t> categorical;
  void store(Reader& reader) { reader(columns, categorical); }
};

struct OldFeatures : Features {
  void store(Reader& reader) {
    std::vector<double> numbers;
    std::size_t count = 0;
    reader(numbers, count);
    assign(numbers);
    for (; count > 0; --count) {
      std::string its_name;
      std::string level;
      Kind kind{};
      double number = 0;
      reader(its_name, kind);
      kind == Kind::category ? reader(level) : reader(number);
      if (kind == Kind::category) {
        add(its_name, level);
      } else {
        kind == Kind::time ? add_time(its_name, number) : add(its_name, number);
      }
    }
  }
};

struct OldRow {
  OldFeatures context, action;
  bool has_id = false;
  std::string id;
  double reward = 0;
  std::uint64_t number = 0;
  void store(Reader& reader) {
    reader(context, action, has_id, id, reward, number);
    Reader::require(std::abs(reward) <= Observation::greatest_reward);
  }
};

struct OldMember {
  std::string id;
  OldFeatures features;
  std::uint64_t rewards = 0, last_reward = 0, unfitted = 0;
  void store(Reader& reader) { reader(id, features, rewards, last_reward, unfitted); }
};

// Nothing may be read from a matrix's padding.
template <class T>
Matrix<T> cleaned(const Matrix<T>& padded_matrix) {
  Reader::require(padded_matrix.columns() > 0 || padded_matrix.rows() == 0);
  Matrix<T> matrix(padded_matrix.rows(), padded_matrix.rows() == 0 ? 0 : padded_matrix.columns());
  for (std::size_t i = 0; i < matrix.rows(); ++i)
    std::copy_n(padded_matrix[i], matrix.columns(), matrix[i]);
  return matrix;
}

struct OldPart {
  Sums::Part part;
  void store(Reader& reader) {
    reader(part.gram, part.moments);
    part = {.gram = cleaned(part.gram), .moments = cleaned(part.moments)};
  }
};

struct OldRegression {
  std::size_t own_width = 0;
  OldPart shared;
  std::vector<OldPart> blocks;
  PerColumn variances;
  Coefficients coefficients;
  double noise = 1, determined = 0;
  void store(Reader& reader) {
    Skipped<8 + (5 * 42)> guesses{};
    reader(own_width, shared, blocks, guesses, variances.shared, variances.own, coefficients.shared,
           coefficients.own, noise, determined);
    Reader::require(noise > 0);
  }

  [[nodiscard]] Sums sums(const auto& convert) const {
    std::vector<Sums::Part> converted;
    converted.reserve(blocks.size());
    for (const OldPart& block : blocks)
      converted.push_back(block.part.empty() ? Sums::Part() : convert(block.part));
    return {own_width, convert(shared.part), std::move(converted)};
  }
  [[nodiscard]] Regression regression(const Design& design, double signal) const {
    Regression made{.signal = signal,
                    .noise = noise,
                    .strengths = variances,
                    .coefficients = coefficients,
                    .determined = determined};
    Reader::require(made.fits(design.layout()));
    for (const auto part : {&PerColumn::shared, &PerColumn::own}) {
      for (std::size_t j = 0; j < (variances.*part).size(); ++j)
        (made.strengths.*part)[j] /= signal * (design.guesses().*part)[j];
    }
    return made;
  }
};

struct OldChance {
  double atom = 0;
  OldRegression regression;
  void store(Reader& reader) { reader(atom, regression); }
};

// Its targets are the location, and then bands that hold both sides' excess with its sign.
struct OldSize {
  SizeScale scale;
  OldRegression body;
  PerBand events{};
  std::array<PerBand, band_count> products{};
  Tail tail;

  void store(Reader& reader) {
    SizeLink& link = scale.link;
    std::array<double, 7>
        window{};  // its ends, the share inside, and in the fifth place its stretch
    double edge = 1;
    double stretch = 1;
    double highest_target = 0;
    std::vector<double> hopes;
    Skipped<16 * band_count> marks_and_sizes{};
    Skipped<32> open_claim{};
    Skipped<1> is_stale{};
    Skipped<8> step_squares{};
    reader(link.logarithmic, link.origin, link.unit, link.mean_ratio, window, body, edge, stretch,
           events, marks_and_sizes, products, tail.level, tail.coefficients.shared,
           tail.coefficients.own, open_claim, hopes, is_stale, scale.spread, step_squares,
           highest_target);
    Reader::require(window[0] <= window[1] && window[2] > 0 && window[4] > 0 &&
                    edge * stretch > 0 && square(scale.spread) > 1e-300);
    scale.window = Window(window[0] * window[4], window[1] * window[4], window[2]);
    scale.residual_spread = std::sqrt(body.noise);
    scale.highest =
        std::max(1.0, link.logarithmic ? std::exp(std::min(highest_target, 35.0)) : highest_target);
    scale.edges = {4 * edge * stretch, -4 * edge * stretch};
  }

  // The two innermost bands become the skew. Each other goes to the side of its mean.
  [[nodiscard]] std::size_t target_of(std::size_t band) const {
    return band < 2 ? target::skew
                    : target::band(body.shared.part.moments[1 + band][0] > 0 ? 0 : 1, band - 2);
  }

  void add_to(Statistics& statistics) const {
    statistics.sums[location] = body.sums([&](const Sums::Part& old) {
      Reader::require(old.moments.rows() > band_count &&
                      old.moments.columns() <= old.gram.columns() && !old.empty());
      Sums::Part part{.gram = old.gram, .moments = {target::count, old.moments.columns()}};
      const auto add = [&](std::size_t to, const double* values) {
        add_multiple({part.moments[to], part.moments.columns()}, 1, values);
      };
      add(target::location, old.moments[0]);
      add(target::spread, old.gram[0]);  // not known, so 1 for every row
      for (std::size_t band = 0; band < band_count; ++band)
        add(target_of(band), old.moments[1 + band]);
      return part;
    });
    const Sums::Part& all = statistics.sums[location].shared();
    for (std::size_t t = target::spread; t < target::count; ++t)
      statistics.products[t][target::spread] = all.moments[t][0];
    for (std::size_t first = 0; first < band_count; ++first) {
      statistics.products[0][target_of(first)] = first < 2 ? all.weight() : events[first];
      for (std::size_t second = 0; second < band_count; ++second) {
        if (target_of(second) > target_of(first)) continue;
        statistics.products[target_of(first)][target_of(second)] +=
            products[std::max(first, second)][std::min(first, second)];
      }
    }
    statistics.products[0][target::spread] = all.weight();
  }
};

struct OldScorer {
  GlmPredictor::Parts parts;
  void store(Reader& reader) {
    InverseLink& link = parts.inverse_link;
    double atom = 0;
    float ceiling = 0;
    float usual_variance = 0;
    Skipped<56> weights{};
    reader(link.base, link.unit, link.has_hurdle, link.logarithmic, atom, link.offset, link.slope,
           link.level, ceiling, weights, link.balance, usual_variance, parts.shared, parts.sketch,
           parts.own);
    link.base += link.unit * atom;
    link.offset -= atom;
    link.ceiling = ceiling;
    link.usual_variance = usual_variance;
    for (Matrix<float>* matrix : {&parts.shared, &parts.sketch, &parts.own})
      *matrix = cleaned(*matrix);
  }
};

Encoder encoder_of(const OldEncoder& old) {
  std::vector<Column> columns;
  columns.reserve(old.columns.size());
  for (const OldColumn& each : old.columns) columns.push_back(each.column);
  Reader::require(columns.size() < Design::most_columns);
  Encoder encoder(std::move(columns));
  Reader::require(encoder.is_sound());
  return encoder;
}

}  // namespace

struct Format1::Stored {
  OldEncoder context, action;
  std::vector<OldRow> rows;
  std::vector<OldMember> members;
  std::optional<OldChance> chance;
  std::optional<OldSize> size;
  OldScorer scorer;
  double weight = 0;
  bool has_every_row = false;
};

void Format1::take_columns_and_rows(const Stored& stored, std::span<const Schema, 2> schemas,
                                    Vocabularies& vocabularies, Glm& model) {
  model.design_ =
      std::make_shared<const Design>(encoder_of(stored.context), encoder_of(stored.action));
  const Design& design = *model.design_;
  vocabularies[0].follow(design.context(), {});
  vocabularies[1].follow(design.action(), {});
  const auto take = [&](std::size_t side, const Features& given) {
    Features scratch;
    const Features& features = schemas[side].types().apply(given, scratch);
    vocabularies[side].note(features);
    return HashedFeatures(features);
  };
  for (const OldRow& row : stored.rows) {
    model.sample_.add({.context = take(0, row.context),
                       .action = take(1, row.action),
                       .id = row.has_id ? hash(row.id) : 0,
                       .reward = row.reward,
                       .number = row.number});
  }
  for (const OldMember& old : stored.members) {
    const std::size_t block = model.roster_.enrol(hash(old.id));
    model.roster_.members()[block] = {.id = old.id,
                                      .features = take(1, old.features),
                                      .rewards = old.rewards,
                                      .trials = old.rewards,
                                      .last_reward = old.last_reward,
                                      .fitted = old.rewards};
  }
}

void Format1::take_sums(const Stored& stored, Glm& model) {
  const Design& design = *model.design_;
  Fit& fit = model.fit_;
  Statistics& total = model.total_ = model.archive_.statistics = Statistics(design.layout());
  fit.hurdle = {.exists = stored.chance || !stored.size,
                .common = stored.chance ? stored.chance->atom : 0,
                .outcomes = {}};
  if (stored.chance) {
    total.sums[chance] =
        stored.chance->regression.sums([](const Sums::Part& part) { return part; });
    fit.regressions[chance] = stored.chance->regression.regression(design, tuning::chance_signal);
  }
  if (stored.size) {
    Reader::require(stored.size->body.shared.part.moments.rows() > band_count);
    stored.size->add_to(total);
    fit.scale = stored.size->scale;
    fit.scale.link.origin -= fit.hurdle.common;
    fit.regressions[location] = stored.size->body.regression(design, fit.scale.signal());
    fit.tail = stored.size->tail;
  }
  const double sizes = total.sums[location].weight();
  Reader::require(sizes >= 0 && sizes < 1e18);
  model.counts_ = {.rewards = stored.weight,
                   .sizes = sizes,
                   .since_change = stored.weight,
                   .sizes_since_change = sizes};
  Glm::Schedule& schedule = model.schedule_;
  schedule.solved = schedule.prior_updated = schedule.rebuilt = schedule.aged = schedule.surveyed =
      model.learned_;
  schedule.sizes = schedule.sizes_solved = schedule.sizes_rebuilt = schedule.sizes_linked =
      static_cast<std::uint64_t>(sizes);
  schedule.roster_limit = 2 * (model.roster_.size() + tuning::few_rows);
  if (!stored.has_every_row) model.archive_ = {.statistics = total, .end = model.learned_ + 1};
}

Glm Format1::read(Reader& reader, std::array<Schema, 2>& schemas, Vocabularies& vocabularies) {
  std::array<Format1Schema, 2> old_schemas;
  Glm model;
  Stored stored;
  std::size_t oldest_row = 0;
  std::vector<double> id_weights;
  std::vector<OldRow> early_sizes;
  Skipped<24> opening{};
  Skipped<58> schedule{};
  reader(model.half_life_, old_schemas, stored.context, stored.action, stored.rows, oldest_row,
         stored.members, id_weights, stored.chance, stored.size, early_sizes, stored.scorer,
         model.learned_, stored.weight, opening, stored.has_every_row, schedule, model.shard_of_);
  std::ranges::stable_sort(stored.rows, {}, &OldRow::number);
  for (std::size_t side = 0; side < schemas.size(); ++side)
    schemas[side] = Schema(old_schemas[side]);
  take_columns_and_rows(stored, schemas, vocabularies, model);
  take_sums(stored, model);

  GlmPredictor::Parts& parts = stored.scorer.parts;
  parts.design = model.design_;
  parts.index = model.roster_.published_index();
  parts.rewards = stored.weight;
  parts.events = model.events();
  model.predictor_ = std::make_shared<const GlmPredictor>(std::move(parts));
  if (model.shard_of_) model.shard_of_ = model.shard_signature();
  Reader::require(model.predictor_->is_consistent() && model.is_consistent());
  return model;
}

}  // namespace tailwise
