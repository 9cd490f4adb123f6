#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include <boost/align/aligned_allocator_adaptor.hpp>

namespace tailwise {

/// The widest vector register of any kernel level.
inline constexpr std::size_t vector_alignment = 64;

/// `count`, rounded up to whole vector registers.
template <class T>
constexpr std::size_t padded(std::size_t count) {
  constexpr std::size_t lanes = vector_alignment / sizeof(T);
  return (count + lanes - 1) / lanes * lanes;
}

/// A row-major matrix whose rows are aligned and padded to whole vector registers, so that the
/// kernels need no code for a row's remainder.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns) { reset(rows, columns); }

  /// Takes a new shape, filled with zeros.
  void reset(std::size_t rows, std::size_t columns) {
    values_.clear();
    reshape(rows, columns);
  }
  /// Takes a new shape, and rarely allocates. Only with the same columns do the rows keep their
  /// contents.
  void reshape(std::size_t rows, std::size_t columns) {
    rows_ = rows;
    columns_ = columns;
    stride_ = padded<T>(columns);
    if (values_.size() < rows * stride_) values_.resize(rows * stride_);
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  /// The same, for a ProductTask.
  [[nodiscard]] std::ptrdiff_t step() const { return static_cast<std::ptrdiff_t>(stride_); }
  T* operator[](std::size_t row) { return values_.data() + (row * stride_); }
  const T* operator[](std::size_t row) const { return values_.data() + (row * stride_); }
  /// Every row, padding included.
  std::span<T> flat() { return {values_.data(), rows_ * stride_}; }

  /// With its padding, as format 1 has it. See `Unpadded`.
  void store(auto& archive) {
    archive(rows_, columns_, values_);
    if (!archive.reading) return;
    stride_ = padded<T>(columns_);
    archive.require(stride_ >= columns_ && (stride_ == 0 || rows_ <= values_.size() / stride_));
  }

 private:
  std::size_t rows_ = 0, columns_ = 0, stride_ = 0;
  // Aligned within a plain allocation, which is far quicker than posix_memalign.
  std::vector<T, boost::alignment::aligned_allocator_adaptor<std::allocator<T>, vector_alignment>>
      values_;
};

/// Stores a matrix's numbers alone.
template <class T>
struct Unpadded {
  explicit Unpadded(Matrix<T>& stored) : matrix(&stored) {}

  void store(auto& archive) {
    std::size_t rows = matrix->rows();
    std::size_t columns = matrix->columns();
    std::vector<T> values;
    for (std::size_t i = 0; i < rows; ++i) {
      values.insert(values.end(), (*matrix)[i], (*matrix)[i] + columns);
    }
    archive(rows, columns, values);
    if (!archive.reading) return;
    archive.require(rows == 0 ? values.empty() : columns > 0 && values.size() / rows == columns);
    matrix->reset(rows, rows == 0 ? 0 : columns);
    for (std::size_t i = 0; i < rows; ++i) std::copy_n(&values[i * columns], columns, (*matrix)[i]);
  }

  Matrix<T>* matrix;
};

}  // namespace tailwise
