// Stands in for libFuzzer in an ordinary build: runs the target once on each file that is named.
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>
#include <vector>

#include "target.hpp"

int main(int count, char** words) {
  for (const char* path : std::span(words + 1, words + count)) {
    std::cerr << "Running: " << path << '\n';
    std::ifstream file(path, std::ios::binary);
    tailwise::fuzz::require(file.is_open(), "the file cannot be read");
    const std::vector<std::uint8_t> input(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
