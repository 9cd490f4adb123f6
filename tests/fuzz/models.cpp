// Model files. Random bytes would all fail the checksum, and nearly all the first length. So the
// input picks a real model and lists changes to it, and the checksum is then made to match.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "base/check.hpp"
#include "base/hash.hpp"
#include "base/random.hpp"
#include "driver/target.hpp"
#include "tailwise/bandit.hpp"
#include "tailwise/linear.hpp"

namespace tailwise::fuzz {
namespace {

enum class Form : std::uint8_t { ids, described, matrix, wide_matrix };

struct Model {
  std::string bytes;
  Form offer;
  std::string parent;  // of a shard
};

void play(Learner& learner, Form offer, bool with_atom, std::size_t rounds) {
  Random random(rounds);
  const std::size_t width = offer == Form::wide_matrix ? 48 : 2;
  std::vector<double> matrix(width * (offer == Form::wide_matrix ? 96 : 3));
  for (std::size_t round = 0; round < rounds; ++round) {
    std::ranges::generate(matrix, [&] { return random.uniform() / 2; });
    Offer actions(matrix, width);
    Features context;
    if (offer <= Form::described) {
      actions = Offer{"a", "b", join("c", random() % 2)};
      context = {{"x", std::exp(9 * matrix[0])}, {"s", matrix[1] < 0.2 ? "u" : "v"}};
      if (matrix[2] < 0.3) context.add("y", matrix[3]);
    }
    if (offer == Form::described) {
      actions = Offer({{{"p", matrix[3]}}, {{"p", matrix[4]}}, {{"p", matrix[5]}}}, actions.ids());
    }
    Decision decision = learner.choose(actions, context);
    const double sum = std::reduce(decision.probabilities.begin(), decision.probabilities.end());
    require(std::abs(sum - 1) < 1e-9 && decision.probability > 0, "the probabilities are broken");
    if (decision.pulls > 1000) return;
    const double reward = with_atom && random() % 3 != 0 ? 0 : 1 / (1 - random.uniform());
    learner.learn(decision, std::vector(decision.pulls, reward));
  }
}

std::vector<Model> make_models() {
  std::vector<Model> models;
  const auto add = [&](Learner& learner, Form offer, bool with_atom, std::size_t rounds) {
    play(learner, offer, with_atom, rounds);
    models.push_back({.bytes = learner.serialize(), .offer = offer, .parent = {}});
  };
  for (const Form offer : {Form::ids, Form::described, Form::matrix}) {
    for (const std::size_t rounds : {0, 6, 40, 1030}) {
      BanditOptions options;
      options.seed = 0;
      if (rounds == 6) options.half_life = 20;
      if (offer == Form::ids) options.holdout = 0.1;
      Bandit bandit(options);
      add(bandit, offer, offer != Form::matrix, rounds);
      if (rounds != 40) continue;
      add(*bandit.shard(), offer, true, 3);
      models.back().parent = bandit.serialize();
    }
  }
  Bandit wide;
  wide.reseed(0);
  add(wide, Form::wide_matrix, false, 4);
  for (std::size_t algorithm = 0; algorithm < algorithm_count; ++algorithm) {
    LinearOptions options{.dimension = 2, .horizon = 100, .seed = 0};
    add(*make_learner(static_cast<Algorithm>(algorithm), options), Form::matrix, false, 2);
  }
  return models;
}

// A change is a kind, a place of three bytes, and a value.
void change(std::string& bytes, std::string_view how) {
  using Limits = std::numeric_limits<double>;
  constexpr std::array numbers{Limits::quiet_NaN(),
                               Limits::infinity(),
                               -Limits::infinity(),
                               Limits::max(),
                               Limits::lowest(),
                               Limits::denorm_min(),
                               0.0,
                               -1.0,
                               0.5,
                               1e30,
                               -1e30,
                               1e-300};
  const auto byte = [&](std::size_t at) -> std::size_t {
    return static_cast<unsigned char>(how[at]);
  };
  std::size_t place = (byte(1) | (byte(2) << 8U) | (byte(3) << 16U)) % bytes.size();
  if (byte(0) >= 128) place = bytes.size() - 1 - place;
  const auto write = [&](auto value) {
    std::memcpy(&bytes[place], &value, std::min(sizeof value, bytes.size() - place));
  };
  switch (byte(0) % 7) {
    case 0:
      write(how[4]);
      break;
    case 1:
      write(static_cast<char>(bytes[place] + (byte(4) % 5) - 2));
      break;
    case 2:
      write(numbers[byte(4) % numbers.size()]);
      break;
    case 3:
      write(std::uint64_t{byte(4)} - 2);
      break;
    case 4:
      write((std::uint64_t{1} << (byte(4) % 64)) - (byte(4) / 128));
      break;
    case 5:
      bytes.insert(place, bytes.substr(place, byte(4)));
      break;
    default:
      bytes.erase(place + 1, byte(4));
  }
}

}  // namespace

void run(std::string_view input) {
  static const std::vector<Model> models = make_models();
  if (input.empty()) return;
  const Model& model = models[static_cast<unsigned char>(input[0]) % models.size()];
  std::string bytes = model.bytes.substr(0, model.bytes.size() - sizeof(std::uint64_t));
  for (std::size_t at = 1; at + 5 <= input.size(); at += 5) change(bytes, input.substr(at, 5));
  const auto checksum = std::bit_cast<std::array<char, 8>>(hash(bytes));
  bytes.append(checksum.begin(), checksum.end());

  std::unique_ptr<Learner> learner;
  try {
    learner = deserialize(bytes);
  } catch (const InputError&) {
    require(bytes != model.bytes, "a sound model is refused");
    throw;
  }
  auto* const bandit = dynamic_cast<Bandit*>(learner.get());
  if (bandit != nullptr && model.offer != Form::wide_matrix) static_cast<void>(bandit->summary());
  play(*learner, model.offer, false, model.offer == Form::wide_matrix ? 3 : 30);
  static_cast<void>(learner->serialize());
  if (bandit == nullptr) return;
  if (!model.parent.empty()) Bandit::deserialize(model.parent)->merge(*bandit);
  bandit->merge(*bandit->shard());
}

}  // namespace tailwise::fuzz
