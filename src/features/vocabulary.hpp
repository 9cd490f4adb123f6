#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/encoder.hpp"

namespace tailwise {

/// The texts behind one side's columns, for summaries and for reading tables. A text is kept only
/// once it has been met often, so that one person's address never is.
class Vocabulary {
 public:
  static constexpr std::uint64_t least_mentions = 10;

  /// From now on it listens for the names and levels of these columns, and forgets all others.
  /// `rows` are those that the columns were made from.
  void follow(const Encoder& encoder, std::span<const HashedFeatures* const> rows);
  void note(const Features& features);

  /// Empty if it is not known.
  [[nodiscard]] std::string_view text(std::uint64_t key) const;

  void store(auto& archive) {
    archive.fields("words", words_);
    archive.require(std::ranges::is_sorted(words_, {}, &Word::key));
    if (archive.reading) count_unknown();
  }

 private:
  struct Word {
    std::uint64_t key = 0, mentions = 0;
    std::string text;
    void store(auto& archive) { archive(key, mentions, text); }
  };

  /// The number of words if it is not among them.
  [[nodiscard]] std::size_t place_of(std::uint64_t key) const;
  void count_unknown();

  std::vector<Word> words_;  // by key
  std::size_t unknown_ = 0;
};

/// Of the contexts, and of the actions.
using Vocabularies = std::array<Vocabulary, 2>;

}  // namespace tailwise
