#include "model/model_file.hpp"
#include "tailwise/bandit.hpp"
#include "tailwise/linear.hpp"

namespace tailwise {

std::unique_ptr<Learner> deserialize(std::string_view bytes) {
  const std::string name = ModelFile::name_in(bytes);
  if (name == "Bandit" || name == "Policy") return Bandit::deserialize(bytes);
  return LinearLearner::deserialize(bytes);
}

std::unique_ptr<Learner> load(const std::filesystem::path& path) {
  return load_model(path, deserialize);
}

}  // namespace tailwise
