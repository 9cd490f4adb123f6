#include <cstdlib>
#include <fstream>
#include <iostream>

#include "base/check.hpp"
#include "base/random.hpp"
#include "target.hpp"

namespace tailwise::fuzz {
namespace {

namespace fs = std::filesystem;

struct Scratch {
  Scratch() { fs::create_directory(path); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path = fs::temp_directory_path() / join("tailwise-fuzz-", entropy());
};

}  // namespace

void require(bool condition, std::string_view message) {
  if (condition) return;
  std::cerr << "Fault: " << message << '\n';
  std::abort();
}

const fs::path& scratch_folder() {
  static const Scratch scratch;
  return scratch.path;
}

fs::path scratch_file(std::string_view name, std::string_view bytes) {
  fs::path path = scratch_folder() / name;
  require((std::ofstream(path, std::ios::binary) << bytes << std::flush).good(),
          "the scratch folder cannot be written");
  return path;
}

}  // namespace tailwise::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    tailwise::fuzz::run({reinterpret_cast<const char*>(data), size});
  } catch (const tailwise::InputError& refusal) {
    tailwise::fuzz::require(*refusal.what() != '\0', "a refusal has no message");
  }
  return 0;
}
