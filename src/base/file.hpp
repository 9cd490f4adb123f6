#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace tailwise {

// All of these throw std::filesystem::filesystem_error.

std::string read_file(const std::filesystem::path& path);
/// Afterwards, even after a crash, the file holds either its old contents or all of `bytes`.
void replace_file(const std::filesystem::path& path, std::string_view bytes);
using Append = std::function<void(std::string_view)>;
/// Adds all that `produce` hands to its argument, under a lock, so that writers do not interleave.
/// If it throws or the disk is full, nothing is added.
void append_file(const std::filesystem::path& path,
                 const std::function<void(const Append&)>& produce);
/// Hands the file to `visit` piece by piece, until that returns false.
void stream_file(const std::filesystem::path& path,
                 const std::function<bool(std::string_view)>& visit);

/// Bytes in a temporary file that has no name.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void append(std::span<const std::byte> bytes) const;
  void read(std::size_t offset, std::span<std::byte> bytes) const;

 private:
  int descriptor_;
};

}  // namespace tailwise
