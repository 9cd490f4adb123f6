#include "features/vocabulary.hpp"

#include <algorithm>
#include <utility>

namespace tailwise {

std::size_t Vocabulary::place_of(std::uint64_t key) const {
  const auto found = std::ranges::lower_bound(words_, key, {}, &Word::key);
  return found != words_.end() && found->key == key
             ? static_cast<std::size_t>(found - words_.begin())
             : words_.size();
}

void Vocabulary::count_unknown() {
  unknown_ = static_cast<std::size_t>(
      std::ranges::count_if(words_, [](const Word& word) { return word.text.empty(); }));
}

void Vocabulary::follow(const Encoder& encoder, std::span<const HashedFeatures* const> rows) {
  KeyMap<std::uint64_t> mentions;
  for (const Column& column : encoder.columns()) {
    mentions[column.name] = 0;
    if (column.kind == Column::Kind::level) mentions[column.level] = 0;
  }
  const auto is_new = [&](const auto& wanted) { return place_of(wanted.first) == words_.size(); };
  if (std::ranges::any_of(mentions, is_new)) {
    const auto count = [&](std::uint64_t key) {
      if (const auto found = mentions.find(key); found != mentions.end()) ++found->second;
    };
    for (const HashedFeatures* row : rows) {
      row->for_each([&](std::uint64_t name, double) { count(name); },
                    [&](std::uint64_t name, std::uint64_t level) {
                      count(name);
                      count(level);
                    });
    }
  }
  std::vector<Word> words;
  for (const auto& [key, count] : mentions) {
    const std::size_t place = place_of(key);
    words.push_back(place < words_.size() ? words_[place]
                                          : Word{.key = key, .mentions = count, .text = {}});
  }
  std::ranges::sort(words, {}, &Word::key);
  words_ = std::move(words);
  count_unknown();
}

void Vocabulary::note(const Features& features) {
  if (unknown_ == 0) return;
  const auto hear = [&](HashedText heard) {
    const std::size_t place = place_of(heard.key);
    if (place == words_.size() || !words_[place].text.empty()) return;
    if (++words_[place].mentions < least_mentions || heard.text.empty()) return;
    words_[place].text = heard.text;
    --unknown_;
  };
  for_each_value(
      features, [&](HashedText name, double) { hear(name); },
      [&](HashedText name, HashedText level) {
        hear(name);
        hear(level);
      });
}

std::string_view Vocabulary::text(std::uint64_t key) const {
  const std::size_t place = place_of(key);
  return place < words_.size() ? std::string_view(words_[place].text) : std::string_view();
}

}  // namespace tailwise
