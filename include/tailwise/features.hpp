#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tailwise {

/// The raw description of a context or of one action: named values, or a vector of numbers, which
/// stands for the names "0", "1", and so on. An absent name is a missing value.
class Features {
 public:
  enum class Kind : std::uint8_t { number, category, time };

  struct Entry {
    std::uint64_t key;    ///< hash of the name
    std::uint64_t level;  ///< hash of a category's text
    double number;        ///< a number, or a time in seconds since 1970
    std::uint32_t offset, name_size, text_size;
    Kind kind;
  };

  /// A number of any type, or text.
  struct Value {
    // NOLINTBEGIN(misc-explicit-constructor)
    Value(std::convertible_to<double> auto number) : held(static_cast<double>(number)) {}
    Value(const std::convertible_to<std::string_view> auto& text) : held(std::string_view(text)) {}
    // NOLINTEND(misc-explicit-constructor)

    std::variant<double, std::string_view> held;
  };

  Features() = default;
  /// `Features{{"device", "phone"}, {"visits", 3}}`
  Features(std::initializer_list<std::pair<std::string_view, Value>> values);
  explicit Features(std::span<const double> vector) { assign(vector); }

  /// NaN is missing, and infinity an error. The numbers of a repeated name add up.
  void add(std::string_view name, double number);
  /// A category, or a time if the text is an ISO 8601 date. Empty text is missing. A repeated name
  /// holds several categories at once.
  void add(std::string_view name, std::string_view text);
  /// A time without a zone counts as UTC. It is kept to the second.
  void add_time(std::string_view name, double seconds_since_1970);
  /// Replaces everything with a vector. NaN is missing, and infinity an error.
  void assign(std::span<const double> vector);
  void reserve(std::size_t entries);
  void clear();

  [[nodiscard]] bool empty() const { return entries_.empty() && vector_.empty(); }
  [[nodiscard]] std::span<const double> vector() const { return vector_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] std::string_view name(const Entry& entry) const {
    return {text_.data() + entry.offset, entry.name_size};
  }
  [[nodiscard]] std::string_view text(const Entry& entry) const {
    return {text_.data() + entry.offset + entry.name_size, entry.text_size};
  }

 private:
  friend class FeatureTable;

  void append(std::string_view name, Kind kind, double number, std::string_view text);
  void push(std::uint64_t key, std::string_view name, Kind kind, double number, std::uint64_t level,
            std::string_view text);

  std::vector<double> vector_;
  std::vector<Entry> entries_;
  std::vector<char> text_;  // each entry's name, followed by its category
};

}  // namespace tailwise
