// A model file: "tailwise", the format version (32 bits), the learner's name, its state, and a
// 64-bit hash of all that. Each step of the hash is one to one, so it catches every change to a
// single byte.
#include <cstdint>

#include "agent/registry.hpp"
#include "base/archive.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "tailwise/learner.hpp"

namespace tailwise {
namespace {

constexpr std::string_view magic = "tailwise";
constexpr std::uint32_t format_version = 2;

// The linear learners are stored as they always were, so earlier releases still read them.
std::uint32_t format_of(std::string_view name) { return name == "Bandit" ? format_version : 1; }

}  // namespace

std::string Learner::serialize() const {
  Writer writer;
  writer.bytes() = magic;
  writer(format_of(name()), std::string(name()));
  {
    const auto guard = lock();
    write(writer);
  }
  writer(hash(writer.bytes()));
  return std::move(writer.bytes());
}

void Learner::save(const std::filesystem::path& path) const { replace_file(path, serialize()); }

std::unique_ptr<Learner> deserialize(std::string_view bytes) {
  std::uint32_t version = 0;
  std::uint64_t stored_checksum = 0;
  if (!bytes.starts_with(magic) ||
      bytes.size() < magic.size() + sizeof version + sizeof stored_checksum) {
    fail("this is not a tailwise model, or its start is damaged. Give a file that save() wrote.");
  }
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof stored_checksum);
  Reader trailer(bytes.substr(body.size()));
  trailer(stored_checksum);
  Reader reader(body.substr(magic.size()));
  reader(version);
  if (version > format_version) {
    fail("the model has format version ", version, ", and this release reads up to ",
         format_version, ". Upgrade tailwise, or if the file is damaged, restore it.");
  }
  if (stored_checksum != hash(body)) {
    fail(
        "the model is damaged or cut short: its checksum does not match. Copy it again, or "
        "restore it from a backup.");
  }
  std::string name;
  reader(name);
  auto learner = read_learner(name, version, reader);
  Reader::require(reader.finished());
  return learner;
}

std::unique_ptr<Learner> load(const std::filesystem::path& path) {
  try {
    return deserialize(read_file(path));
  } catch (const InputError& error) {
    fail(path.string(), ": ", error.what());
  }
}

}  // namespace tailwise
