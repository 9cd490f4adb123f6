#pragma once

#include <filesystem>

#include <gtest/gtest.h>

#include "base/check.hpp"
#include "base/random.hpp"

namespace tailwise::storage {

/// A path for a store, which is removed with this.
class ScratchFolder {
 public:
  ScratchFolder() = default;
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ = join(testing::TempDir(), "tailwise-", entropy());
};

}  // namespace tailwise::storage
