#include "model/model_file.hpp"

#include "base/hash.hpp"

namespace tailwise {
namespace {

constexpr std::string_view magic = "tailwise";
constexpr std::size_t checksum_bytes = sizeof(std::uint64_t);

std::string_view body_of(std::string_view bytes) {
  if (!bytes.starts_with(magic) ||
      bytes.size() < magic.size() + sizeof latest_format + checksum_bytes) {
    fail("this is not a tailwise model, or its start is damaged. Give a file that save() wrote.");
  }
  return bytes.substr(magic.size(), bytes.size() - magic.size() - checksum_bytes);
}

}  // namespace

Writer begin_model_file(std::string_view name, std::uint32_t format) {
  Writer writer;
  writer.bytes() = magic;
  writer(format, std::string(name));
  return writer;
}

std::string end_model_file(Writer writer) {
  writer(hash(writer.bytes()));
  return std::move(writer.bytes());
}

ModelFile::ModelFile(std::string_view bytes) : state(body_of(bytes)) {
  state(format);
  if (format > latest_format) {
    fail("the model has format version ", format, ", and this release reads up to ", latest_format,
         ". Upgrade tailwise, or if the file is damaged, restore it.");
  }
  std::uint64_t checksum = 0;
  Reader(bytes.substr(bytes.size() - checksum_bytes))(checksum);
  if (checksum != hash(bytes.substr(0, bytes.size() - checksum_bytes))) {
    fail(
        "the model is damaged or cut short: its checksum does not match. Copy it again, or "
        "restore it from a backup.");
  }
  state(name);
}

std::string ModelFile::name_in(std::string_view bytes) try {
  std::uint32_t format = 0;
  std::string name;
  Reader(body_of(bytes))(format, name);
  return name;
} catch (const InputError&) {
  return {};
}

void ModelFile::require_name(std::string_view wanted) const {
  if (name != wanted) fail("the model is a ", name, "; give one that a ", wanted, " saved.");
}

}  // namespace tailwise
