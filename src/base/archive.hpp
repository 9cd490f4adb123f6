// State as bytes: little-endian, fixed widths, lengths first. A class lists what it stores once,
// for writing and for reading, in `void store(auto& archive)`. There it calls
//
//   archive.fields("first", first_, "second", second_);  for tagged fields, each with its length. A
//       reader skips a tag that it does not know, and a field that is absent keeps its default.
//   archive(first_, second_);  for a small record of which there are many, and whose layout is
//   final.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/check.hpp"

namespace tailwise {

static_assert(sizeof(std::size_t) == 8, "sizes are stored as 64 bits");

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Writer {
 public:
  static constexpr bool reading = false;

  void operator()(const auto&... values) { (put(values), ...); }
  void fields(const auto&... tags_and_values) {
    put(sizeof...(tags_and_values) / 2);
    put_fields(tags_and_values...);
  }
  /// Only a reader checks.
  void require(bool /*condition*/) const {}
  std::string& bytes() { return bytes_; }

 private:
  void put_fields(std::string_view tag, const auto& value, const auto&... others) {
    put(std::string(tag));
    put(std::size_t{0});
    const std::size_t start = bytes_.size();
    put(value);
    const std::size_t length = bytes_.size() - start;
    std::memcpy(&bytes_[start - sizeof length], &length, sizeof length);
    if constexpr (sizeof...(others) > 0) put_fields(others...);
  }
  void put_bytes(const void* data, std::size_t size) {
    if (size > 0) bytes_.append(static_cast<const char*>(data), size);
  }
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::shared_ptr<const T>& value) {
    put(*value);
  }
  template <class T, std::size_t size>
  void put(const std::array<T, size>& values) {
    for (const T& value : values) put(value);
  }
  template <class T, class Allocator>
  void put(const std::vector<T, Allocator>& values) {
    put(values.size());
    if constexpr (Scalar<T>) {
      put_bytes(values.data(), values.size() * sizeof(T));
    } else {
      for (const T& value : values) put(value);
    }
  }
  template <class T>
  void put(const T& value) {
    // `store` serves both directions, so it cannot be const; it changes nothing when writing.
    auto& object = const_cast<T&>(value);
    if constexpr (Scalar<T>) {
      put_bytes(&value, sizeof value);
    } else if constexpr (requires { object.store(*this); }) {
      object.store(*this);
    } else {
      store(*this, object);
    }
  }

  std::string bytes_;
};

class Reader {
 public:
  static constexpr bool reading = true;

  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }
  void fields(auto&&... tags_and_values) {
    std::string tag;
    for (std::size_t left = get_length(1); left > 0; --left) {
      get(tag);
      const std::size_t length = get_length(1);
      Reader(bytes_.substr(0, length)).get_field(tag, tags_and_values...);
      bytes_.remove_prefix(length);
    }
  }
  /// Refuses state that the writer could not have produced.
  static void require(bool condition) {
    if (!condition) fail("the model's contents are inconsistent. Restore it from a backup.");
  }
  [[nodiscard]] bool finished() const { return bytes_.empty(); }

 private:
  void get_field(std::string_view found, std::string_view tag, auto& value, auto&... others) {
    if (found == tag) {
      get(value);
      require(finished());
    } else if constexpr (sizeof...(others) > 0) {
      get_field(found, others...);
    }
  }
  void get_bytes(void* data, std::size_t size) {
    require(size <= bytes_.size());
    if (size > 0) std::memcpy(data, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }
  std::size_t get_length(std::size_t item_bytes) {
    std::size_t length = 0;
    get(length);
    require(length <= bytes_.size() / item_bytes);
    return length;
  }
  void get(bool& flag) {
    std::uint8_t byte = 0;
    get(byte);
    flag = byte != 0;
  }
  void get(std::string& text) {
    text.resize(get_length(1));
    get_bytes(text.data(), text.size());
  }
  template <class T>
  void get(std::optional<T>& value) {
    bool present = false;
    get(present);
    value.reset();
    if (present) get(value.emplace(T{}));
  }
  template <class T>
  void get(std::shared_ptr<const T>& value) {
    auto made = std::make_shared<T>();
    get(*made);
    value = std::move(made);
  }
  template <class T, std::size_t size>
  void get(std::array<T, size>& values) {
    for (T& value : values) get(value);
  }
  template <class T, class Allocator>
  void get(std::vector<T, Allocator>& values) {
    if constexpr (Scalar<T>) {
      values.resize(get_length(sizeof(T)));
      get_bytes(values.data(), values.size() * sizeof(T));
    } else {
      // One at a time, so that a false length cannot claim more memory than the bytes fill.
      values.clear();
      for (std::size_t left = get_length(1); left > 0; --left) get(values.emplace_back());
    }
  }
  template <class T>
  void get(T& value) {
    if constexpr (Scalar<T>) {
      get_bytes(&value, sizeof value);
    } else if constexpr (requires { value.store(*this); }) {
      value.store(*this);
    } else {
      store(*this, value);
    }
  }

  std::string_view bytes_;
};

}  // namespace tailwise
