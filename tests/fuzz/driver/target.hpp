// What a fuzzing target defines, and what it may use. scripts/fuzz runs the targets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

namespace tailwise::fuzz {

/// Each target defines this. It may throw InputError; any other exception is a fault.
void run(std::string_view input);

/// Reports a fault unless the condition holds.
void require(bool condition, std::string_view message);

/// A folder for this process alone, which is removed when it exits.
const std::filesystem::path& scratch_folder();

/// Replaces a file in that folder with these bytes, and returns its path.
std::filesystem::path scratch_file(std::string_view name, std::string_view bytes);

}  // namespace tailwise::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
