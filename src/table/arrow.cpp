#include "table/arrow.hpp"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// Arrow only recommends alignment.
template <class T>
T load(const void* buffer, std::size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + (index * sizeof value), sizeof value);
  return value;
}

bool bit(const void* buffer, std::size_t index) {
  return ((unsigned{load<std::uint8_t>(buffer, index / 8)} >> (index % 8)) & 1U) != 0;
}

double from_half(unsigned bits) {
  const int exponent = static_cast<int>((bits >> 10U) & 31U);
  const unsigned fraction = bits & 1023U;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : not_a_number;
  return bits >= 0x8000U ? -size : size;
}

// The numbers after the colon of a format such as "d:19,4,128".
std::vector<int> parameters(std::string_view format) {
  std::vector<int> numbers;
  const char* end = format.data() + format.size();
  for (const char* at = format.data() + format.find(':'); at != end;) {
    at = std::from_chars(at + 1, end, numbers.emplace_back()).ptr;
  }
  return numbers;
}

template <class T>
std::shared_ptr<T> own(T value) {
  return {new T(value), [](T* held) {
            if (held->release != nullptr) held->release(held);
            delete held;
          }};
}

void check_depth(const ArrowSchema& schema, std::size_t depth) {
  if (depth > 2 * limits::nesting) {  // a map takes two levels
    fail("a table's column is nested more than ", limits::nesting, " deep. Flatten it first.");
  }
  for (std::int64_t i = 0; i < schema.n_children; ++i) check_depth(*schema.children[i], depth + 1);
}

}  // namespace

ArrowColumn::ArrowColumn(const ArrowSchema& schema, const ArrowArray& array,
                         std::shared_ptr<const void> owner, std::size_t parent_offset)
    : name_(schema.name == nullptr ? "" : schema.name),
      format_(schema.format),
      owner_(std::move(owner)),
      buffers_(array.buffers, array.buffers + array.n_buffers),
      offset_(parent_offset + static_cast<std::size_t>(array.offset)) {
  read_format(format_);
  if (array.null_count == 0 && !buffers_.empty()) buffers_[0] = nullptr;
  if (schema.dictionary != nullptr) {
    layout_ = Layout::dictionary;
    kind_ = children_.emplace_back(*schema.dictionary, *array.dictionary, owner_).kind();
  }
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    children_.emplace_back(*schema.children[i], *array.children[i], owner_,
                           layout_ == Layout::structure ? offset_ : 0);
  }
}

ArrowColumn::ArrowColumn(std::string name, std::vector<double> values, Kind kind)
    : name_(std::move(name)), layout_(Layout::real), kind_(kind) {
  auto held = std::make_shared<const std::vector<double>>(std::move(values));
  buffers_ = {nullptr, held->data()};
  owner_ = std::move(held);
}

void ArrowColumn::read_format(std::string_view format) {
  const auto set = [&](Layout layout, Kind kind, std::size_t width) {
    layout_ = layout;
    kind_ = kind;
    width_ = width;
  };
  const auto among = [&](std::string_view codes) {
    return format.size() == 1 ? codes.find(format) : std::string_view::npos;
  };
  if (const auto whole = among("cCsSiIlL"); whole < 8) {
    set(Layout::integer, Kind::number, std::size_t{1} << (whole / 2));
    unsigned_ = whole % 2 == 1;
  } else if (const auto real = among("efg"); real < 3) {
    set(Layout::real, Kind::number, std::size_t{2} << real);
  } else if (format == "n" || format == "b") {
    set(format == "n" ? Layout::null : Layout::bits, Kind::number, 0);
  } else if (format == "u" || format == "U" || format == "vu") {
    set(format == "vu" ? Layout::text_view : Layout::text, Kind::text, format == "u" ? 4 : 8);
  } else if (format.starts_with("d:")) {
    const std::vector<int> numbers = parameters(format);
    set(Layout::integer, Kind::number, numbers.size() > 2 ? numbers[2] / 8 : 16);
    (numbers.at(1) < 0 ? factor_ : divisor_) = std::pow(10.0, std::abs(numbers[1]));
  } else if (format.starts_with('t') && !format.starts_with("ti")) {
    read_time_format(format);
  } else if (format == "+l" || format == "+L" || format == "+m") {
    set(format == "+m" ? Layout::map : Layout::list, Kind::nested, format == "+L" ? 8 : 4);
  } else if (format == "+vl" || format == "+vL") {
    set(Layout::list_view, Kind::nested, format == "+vL" ? 8 : 4);
  } else if (format.starts_with("+w:")) {
    set(Layout::fixed_list, Kind::nested, parameters(format).at(0));
  } else if (format == "+s") {
    set(Layout::structure, Kind::nested, 0);
  } else {
    kind_ = Kind::unsupported;
  }
}

// "t", then date, time of day, timestamp or Duration, then the unit.
void ArrowColumn::read_time_format(std::string_view format) {
  const char type = format.at(1);
  const char unit = format.at(2);
  layout_ = Layout::integer;
  kind_ = type == 'd' || type == 's' ? Kind::time : Kind::number;
  width_ = unit == 'D' || (type == 't' && (unit == 's' || unit == 'm')) ? 4 : 8;
  if (unit == 'D') {
    factor_ = 86'400;
  } else {
    divisor_ = std::pow(1000.0, static_cast<double>(std::string_view("smun").find(unit)));
  }
}

bool ArrowColumn::is_null(std::size_t row) const {
  return layout_ == Layout::null || (buffers_[0] != nullptr && !bit(buffers_[0], offset_ + row));
}

std::int64_t ArrowColumn::integer(int buffer, std::size_t row) const {
  const void* data = buffers_[buffer];
  const std::size_t at = offset_ + row;
  switch (width_) {
    case 1:
      return unsigned_ ? load<std::uint8_t>(data, at) : load<std::int8_t>(data, at);
    case 2:
      return unsigned_ ? load<std::uint16_t>(data, at) : load<std::int16_t>(data, at);
    case 4:
      return unsigned_ ? std::int64_t{load<std::uint32_t>(data, at)} : load<std::int32_t>(data, at);
    default:
      return load<std::int64_t>(data, at);
  }
}

// Any integer, in two's complement of up to 256 bits.
double ArrowColumn::wide_integer(std::size_t row) const {
  if (width_ < 8 || (width_ == 8 && !unsigned_)) return static_cast<double>(integer(1, row));
  const std::size_t words = width_ / 8;
  const std::size_t first = (offset_ + row) * words;
  const bool negative = !unsigned_ && load<std::int64_t>(buffers_[1], first + words - 1) < 0;
  double size = 0;
  for (std::size_t word = words; word-- > 0;) {
    const auto bits = load<std::uint64_t>(buffers_[1], first + word);
    size = (size * 0x1p64) + static_cast<double>(negative ? ~bits : bits);
  }
  return negative ? -(size + 1) : size;
}

double ArrowColumn::real(std::size_t row) const {
  if (width_ == 8) return load<double>(buffers_[1], offset_ + row);
  if (width_ == 4) return load<float>(buffers_[1], offset_ + row);
  return from_half(load<std::uint16_t>(buffers_[1], offset_ + row));
}

double ArrowColumn::number(std::size_t row) const {
  if (is_null(row)) return not_a_number;
  switch (layout_) {
    case Layout::real:
      return real(row);
    case Layout::bits:
      return bit(buffers_[1], offset_ + row) ? 1 : 0;
    case Layout::dictionary:
      return children_[0].number(integer(1, row));
    default:
      return wide_integer(row) * factor_ / divisor_;
  }
}

[[gnu::flatten]] void ArrowColumn::numbers(std::size_t first, std::span<double> values) const {
  const auto fill = [&](const auto& value_at) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at(first + i);
  };
  const bool full = layout_ != Layout::null && buffers_[0] == nullptr;
  if (full && layout_ == Layout::real) {
    fill([&](std::size_t row) { return real(row); });
  } else if (full && layout_ == Layout::integer && format_.size() == 1 && format_ != "L") {
    fill([&](std::size_t row) { return static_cast<double>(integer(1, row)); });
  } else {
    fill([&](std::size_t row) { return number(row); });
  }
}

std::string_view ArrowColumn::text(std::size_t row) const {
  if (is_null(row)) return {};
  std::string_view text;
  if (layout_ == Layout::dictionary) {
    text = children_[0].text(integer(1, row));
  } else if (layout_ == Layout::text) {
    const auto [first, last] = items(row);
    text = {static_cast<const char*>(buffers_[2]) + first, last - first};
  } else {
    // A length, then up to 12 bytes in place, or else a prefix, a buffer's number and an offset.
    const char* view = static_cast<const char*>(buffers_[1]) + (16 * (offset_ + row));
    const auto size = load<std::uint32_t>(view, 0);
    text = {size <= 12 ? view + 4
                       : static_cast<const char*>(buffers_[2 + load<std::uint32_t>(view, 2)]) +
                             load<std::uint32_t>(view, 3),
            size};
  }
  return trims_ ? trim(text) : text;
}

std::string_view ArrowColumn::label(std::size_t row, std::string& digits) const {
  if (kind_ == Kind::text) return text(row);
  if (kind_ != Kind::number) {
    fail("column ", in_quotes(name_), " cannot hold ids; they must be strings or integers.");
  }
  if (is_null(row)) return {};
  if (layout_ == Layout::dictionary) return children_[0].label(integer(1, row), digits);
  if (layout_ == Layout::integer && format_.size() == 1) {
    const std::int64_t value = integer(1, row);
    constexpr std::size_t longest = 20;
    if (digits.size() < longest) digits.resize(longest);
    char* const first = digits.data();
    return {first,
            unsigned_ ? std::to_chars(first, first + longest, static_cast<std::uint64_t>(value)).ptr
                      : std::to_chars(first, first + longest, value).ptr};
  }
  const double value = number(row);
  if (std::isnan(value)) return {};
  const bool whole = std::abs(value) <= 0x1p53 && value == std::trunc(value);
  return digits = whole ? to_text(static_cast<std::int64_t>(value)) : to_text(value);
}

std::pair<std::size_t, std::size_t> ArrowColumn::items(std::size_t row) const {
  if (layout_ == Layout::fixed_list)
    return {(offset_ + row) * width_, (offset_ + row + 1) * width_};
  const std::int64_t first = integer(1, row);
  return {first, layout_ == Layout::list_view ? first + integer(2, row) : integer(1, row + 1)};
}

void ArrowColumn::flatten(std::size_t row, Flattener& out) const {
  if (kind_ == Kind::unsupported) {
    fail("feature ", in_quotes(out.name()), " has the Arrow type ", in_quotes(format_),
         ". Cast it to a number, a string or a date, or leave it out.");
  }
  if (is_null(row)) {
    out.missing();
  } else if (layout_ == Layout::dictionary) {
    children_[0].flatten(integer(1, row), out);
  } else if (kind_ == Kind::number) {
    out.number(number(row));
  } else if (kind_ == Kind::time) {
    out.time(number(row));
  } else if (kind_ == Kind::text) {
    out.text(text(row));
  } else if (layout_ == Layout::structure) {
    out.begin_object();
    for (const ArrowColumn& child : children_) {
      out.key(child.name_);
      child.flatten(row, out);
    }
    out.end_object();
  } else if (layout_ == Layout::map) {
    const std::vector<ArrowColumn>& pair = children_[0].children_;
    std::string digits;
    out.begin_object();
    for (auto [item, last] = items(row); item < last; ++item) {
      out.key(pair[0].label(item, digits));
      pair[1].flatten(item, out);
    }
    out.end_object();
  } else {
    out.begin_list();
    for (auto [item, last] = items(row); item < last; ++item) children_[0].flatten(item, out);
    out.end_list();
  }
}

ArrowStream::ArrowStream(ArrowArrayStream& source)
    : stream_(own(std::exchange(source, {}))), schema_(own(ArrowSchema{})) {
  if (stream_->release == nullptr) fail("the table's stream has been read already. Open it again.");
  check(stream_->get_schema(stream_.get(), schema_.get()));
  if (std::string_view(schema_->format) != "+s") {
    fail("a single column was given where a table is needed. Give a table with named columns.");
  }
  check_depth(*schema_, 0);
}

void ArrowStream::check(int status) {
  if (status == 0) return;
  const char* message = stream_->get_last_error(stream_.get());
  const std::string_view text = message == nullptr ? "no reason was given" : message;
  fail("the table cannot be read: ", trim(text.substr(0, text.find("\n\n"))));
}

std::optional<ArrowBatch> ArrowStream::next() {
  const auto array = own(ArrowArray{});
  check(stream_->get_next(stream_.get(), array.get()));
  if (array->release == nullptr) return std::nullopt;
  ArrowBatch batch{.columns = {}, .rows = static_cast<std::size_t>(array->length)};
  for (std::int64_t i = 0; i < schema_->n_children; ++i) {
    batch.columns.emplace_back(*schema_->children[i], *array->children[i], array, array->offset);
  }
  return batch;
}

}  // namespace tailwise
