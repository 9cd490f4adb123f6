// A model file: "tailwise", the format version (32 bits), the learner's name, its state, and a
// 64-bit hash of all that. Each step of the hash is one to one, so it catches every change to a
// single byte.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/archive.hpp"
#include "base/file.hpp"

namespace tailwise {

inline constexpr std::uint32_t latest_format = 2;

/// The state goes between these two.
Writer begin_model_file(std::string_view name, std::uint32_t format);
std::string end_model_file(Writer writer);

struct ModelFile {
  /// Refuses bytes that are damaged, or from a later release.
  explicit ModelFile(std::string_view bytes);

  /// What a file says it holds, which may be anything if it is damaged.
  static std::string name_in(std::string_view bytes);
  /// Refuses the file of another.
  void require_name(std::string_view wanted) const;

  std::uint32_t format = 0;
  std::string name;
  Reader state;
};

/// What `deserialize` makes of a file. Its errors gain the path.
auto load_model(const std::filesystem::path& path, const auto& deserialize) {
  try {
    return deserialize(read_file(path));
  } catch (const InputError& error) {
    fail(path.string(), ": ", error.what());
  }
}

}  // namespace tailwise
