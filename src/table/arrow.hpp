// Reads Arrow data in place, through the C data and stream interfaces of its specification.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "event/flatten.hpp"

namespace tailwise {

// The layout of these three is fixed by Arrow's specification.
struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

/// The values of one column in one batch of rows. It keeps their memory alive.
class ArrowColumn {
 public:
  /// Durations and times of day are numbers of seconds, and booleans are 0 or 1.
  enum class Kind : std::uint8_t { number, time, text, nested, unsupported };

  ArrowColumn(const ArrowSchema& schema, const ArrowArray& array, std::shared_ptr<const void> owner,
              std::size_t parent_offset = 0);
  /// Numbers or times that were read from text. NaN is missing.
  ArrowColumn(std::string name, std::vector<double> values, Kind kind);

  [[nodiscard]] const std::string& name() const { return name_; }
  void rename(std::string name) { name_ = std::move(name); }
  /// From now on, text loses its outer spaces.
  void trim_text() { trims_ = true; }
  [[nodiscard]] Kind kind() const { return kind_; }

  /// For numbers and times. NaN if missing.
  [[nodiscard]] double number(std::size_t row) const;
  /// The same for the rows from `first` on, and faster.
  void numbers(std::size_t first, std::span<double> values) const;
  /// For text. Empty if missing.
  [[nodiscard]] std::string_view text(std::size_t row) const;
  /// Text as it is, or a number's exact digits, which go in `digits`. Empty if missing.
  [[nodiscard]] std::string_view label(std::size_t row, std::string& digits) const;
  void flatten(std::size_t row, Flattener& out) const;

 private:
  enum class Layout : std::uint8_t {
    null,
    bits,
    integer,
    real,
    text,
    text_view,
    dictionary,
    list,
    list_view,
    fixed_list,
    map,
    structure
  };

  void read_format(std::string_view format);
  void read_time_format(std::string_view format);
  [[nodiscard]] bool is_null(std::size_t row) const;
  [[nodiscard]] std::int64_t integer(int buffer, std::size_t row) const;
  [[nodiscard]] double wide_integer(std::size_t row) const;
  [[nodiscard]] double real(std::size_t row) const;
  [[nodiscard]] std::pair<std::size_t, std::size_t> items(std::size_t row) const;

  std::string name_, format_;
  std::shared_ptr<const void> owner_;
  std::vector<const void*> buffers_;
  std::vector<ArrowColumn> children_;  // a dictionary's values are its only child
  std::size_t offset_ = 0;
  std::size_t width_ = 8;  // bytes of a value or of an offset; items of a fixed list
  double divisor_ = 1, factor_ = 1;
  Layout layout_ = Layout::null;
  Kind kind_ = Kind::number;
  bool unsigned_ = false, trims_ = false;
};

/// Some rows of a table.
struct ArrowBatch {
  std::vector<ArrowColumn> columns;
  std::size_t rows = 0;
};

class ArrowStream {
 public:
  /// Takes the stream over, and marks `source` as released. It must be a stream of tables.
  explicit ArrowStream(ArrowArrayStream& source);

  /// Nothing at the end. A failure of the producer is an InputError.
  std::optional<ArrowBatch> next();

 private:
  void check(int status);

  std::shared_ptr<ArrowArrayStream> stream_;
  std::shared_ptr<ArrowSchema> schema_;
};

}  // namespace tailwise
