#include "base/file.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/check.hpp"
#include "base/random.hpp"

namespace tailwise {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { (void)std::fclose(file); })>;

void check(bool succeeded, const char* what, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error(what, path, {errno, std::generic_category()});
}

bool write_all(int descriptor, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t size = write(descriptor, bytes.data(), bytes.size());
    if (size < 0 && errno != EINTR) return false;
    if (size > 0) bytes = bytes.subspan(size);
  }
  return true;
}

}  // namespace

std::string read_file(const fs::path& path) {
  std::string bytes(fs::file_size(path), '\0');
  const File file(std::fopen(path.c_str(), "rb"));
  check(file != nullptr, "cannot read", path);
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  check(std::ferror(file.get()) == 0, "cannot read", path);
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));  // writes through a link
  const fs::path draft = target.parent_path() / join(".tailwise-", entropy(), ".tmp");
  try {
    const File file(std::fopen(draft.c_str(), "wbx"));
    check(file != nullptr, "cannot write", path);
    if (fs::is_regular_file(target)) fs::permissions(draft, fs::status(target).permissions());
    check(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
              std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
              std::rename(draft.c_str(), target.c_str()) == 0,
          "cannot write", path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
  const File folder(std::fopen(target.parent_path().c_str(), "r"));
  check(folder != nullptr && fsync(fileno(folder.get())) == 0, "cannot write", path);
}

void append_file(const fs::path& path, const std::function<void(const Append&)>& produce) {
  const File file(std::fopen(path.c_str(), "ab"));
  check(file != nullptr && flock(fileno(file.get()), LOCK_EX) == 0, "cannot write", path);
  const int descriptor = fileno(file.get());
  const off_t size = lseek(descriptor, 0, SEEK_END);
  try {
    produce([&](std::string_view bytes) {
      check(write_all(descriptor, std::as_bytes(std::span(bytes))), "cannot write", path);
    });
  } catch (...) {
    std::ignore = ftruncate(descriptor, size);
    throw;
  }
}

void stream_file(const fs::path& path, const std::function<bool(std::string_view)>& visit) {
  const File file(std::fopen(path.c_str(), "rb"));
  check(file != nullptr, "cannot read", path);
  std::string piece(std::size_t{1} << 20U, '\0');
  for (std::size_t size = piece.size(); size == piece.size();) {
    size = std::fread(piece.data(), 1, piece.size(), file.get());
    check(std::ferror(file.get()) == 0, "cannot read", path);
    if (!visit({piece.data(), size})) return;
  }
}

ScratchFile::ScratchFile() {
  std::string name = fs::temp_directory_path() / "tailwise-XXXXXX";
  descriptor_ = mkstemp(name.data());
  check(descriptor_ >= 0, "cannot write", name);
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() { close(descriptor_); }

void ScratchFile::append(std::span<const std::byte> bytes) const {
  check(write_all(descriptor_, bytes), "cannot write", fs::temp_directory_path());
}

void ScratchFile::read(std::size_t offset, std::span<std::byte> bytes) const {
  const ssize_t size = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  check(std::cmp_equal(size, bytes.size()), "cannot read", fs::temp_directory_path());
}

}  // namespace tailwise
