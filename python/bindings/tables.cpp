#include "tables.hpp"

#include <vector>

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/check.hpp"
#include "long_call.hpp"
#include "table/table_reader.hpp"
#include "values.hpp"

namespace tailwise::python {
namespace {

ArrowStream open_stream(nb::handle table) {
  const nb::object capsule = table.attr("__arrow_c_stream__")();
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (pointer == nullptr) throw nb::python_error();
  return ArrowStream(*static_cast<ArrowArrayStream*>(pointer));
}

std::vector<ArrowBatch> read_batches(nb::handle table) {
  ArrowStream stream = open_stream(table);
  LongCall call;
  call.release();  // the producer's own threads may need it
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

std::optional<std::vector<ArrowBatch>> table_batches(nb::handle table) {
  static const nb::handle arrow_stream = helper("_tables", "arrow_stream").release();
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
