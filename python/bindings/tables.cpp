#include "tables.hpp"

#include <vector>

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/check.hpp"
#include "table/batch_table.hpp"
#include "table/table_reader.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

// Each row can be read once.
class ListTable final : public Table {
 public:
  explicit ListTable(nb::handle rows) {
    rows_.reserve(nb::len_hint(rows));
    for (const nb::handle row : rows) read_features(row, rows_.emplace_back());
  }
  [[nodiscard]] std::size_t size() const override { return rows_.size(); }
  void read(std::size_t index, Features& row) const override { row = std::move(rows_[index]); }

 private:
  mutable std::vector<Features> rows_;
};

class MatrixTable final : public Table {
 public:
  bool open(nb::handle array, std::vector<std::string> names = {}) {
    names_ = std::move(names);
    return numbers_.open(array) && numbers_.axes() == 2 && numbers_.width() > 0;
  }
  [[nodiscard]] std::size_t size() const override {
    return numbers_.values().size() / numbers_.width();
  }
  void read(std::size_t index, Features& row) const override {
    const auto values = numbers_.values().subspan(index * numbers_.width(), numbers_.width());
    if (names_.empty()) {
      row.assign(values);
      return;
    }
    row.clear();
    row.reserve(names_.size());
    for (std::size_t j = 0; j < names_.size(); ++j) row.add(names_[j], values[j]);
  }

 private:
  std::vector<std::string> names_;  // empty if the rows are vectors
  Numbers numbers_;
};

nb::object helper(const char* name) { return nb::module_::import_("tailwise._tables").attr(name); }

ArrowStream open_stream(nb::handle table) {
  const nb::object capsule = table.attr("__arrow_c_stream__")();
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (pointer == nullptr) throw nb::python_error();
  return ArrowStream(*static_cast<ArrowArrayStream*>(pointer));
}

std::vector<ArrowBatch> read_batches(nb::handle table) {
  ArrowStream stream = open_stream(table);
  const nb::gil_scoped_release unlocked;  // the producer's own threads may need it
  std::vector<ArrowBatch> batches;
  while (auto batch = stream.next()) batches.push_back(std::move(*batch));
  return batches;
}

std::vector<std::string> texts_of(nb::handle list) {
  std::vector<std::string> texts;
  for (const nb::handle text : list) texts.emplace_back(text_of(text));
  return texts;
}

class PythonPart final : public TablePart {
 public:
  explicit PythonPart(nb::handle part)
      : TablePart(std::string(text_of(part.attr("name"))), texts_of(part.attr("columns")),
                  std::string(text_of(part.attr("separator")))),
        part_(nb::borrow(part)) {}
  [[nodiscard]] ArrowStream open(const std::vector<std::size_t>& positions) const override {
    const nb::gil_scoped_acquire locked;
    return open_stream(part_.attr("open")(positions));
  }
  [[nodiscard]] std::string where(std::size_t row) const override {
    const nb::gil_scoped_acquire locked;
    return nb::cast<std::string>(part_.attr("where")(row));
  }

 private:
  nb::object part_;
};

}  // namespace

std::unique_ptr<Table> to_table(nb::handle table) {
  if (PyList_Check(table.ptr())) return std::make_unique<ListTable>(table);
  if (auto matrix = std::make_unique<MatrixTable>(); matrix->open(table)) return matrix;
  const nb::object rows = helper("context_rows")(table);
  if (PyTuple_Check(rows.ptr())) {
    auto matrix = std::make_unique<MatrixTable>();
    matrix->open(rows[1], nb::cast<std::vector<std::string>>(rows[0]));
    return matrix;
  }
  if (PyList_Check(rows.ptr())) return std::make_unique<ListTable>(rows);
  return std::make_unique<BatchTable>(read_batches(rows));
}

std::optional<std::vector<ArrowBatch>> table_batches(nb::handle table) {
  static const nb::handle arrow_stream = helper("arrow_stream").release();
  const nb::object stream = arrow_stream(table);
  if (stream.is_none()) return std::nullopt;
  return read_batches(stream);
}

TableParts to_parts(nb::handle parts) {
  TableParts converted;
  for (const nb::handle part : parts) converted.push_back(std::make_shared<PythonPart>(part));
  return converted;
}

std::function<void(std::size_t)> to_progress(nb::handle callback) {
  return [callback](std::size_t rows) {
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!callback.is_none()) callback(rows);
  };
}

}  // namespace tailwise::python
