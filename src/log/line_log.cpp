// A file is cut into blocks of whole events, which are parsed on all cores. The first pass notes
// each block's size, so later ones skip the blocks that they do not need, and ignore lines that
// have been appended since.
#include "log/line_log.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/check.hpp"
#include "base/names.hpp"
#include "base/pipeline.hpp"
#include "base/text.hpp"
#include "event/row_marks.hpp"
#include "log/line_parser.hpp"
#include "log/outcome.hpp"
#include "tailwise/limits.hpp"

namespace tailwise {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::array<std::string_view, 4> format_names = {"tailwise", "vw_cb", "vw_adf", "dsjson"};
constexpr std::size_t block_bytes = std::size_t{1} << 18U;

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

// Without its line end.
std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

// Moves up to `size` bytes from the front of `piece` to the end of `text`.
void move_bytes(std::string_view& piece, std::size_t size, std::string& text) {
  text += piece.substr(0, size);
  piece.remove_prefix(std::min(size, piece.size()));
}

// Where a block lies.
struct Extent {
  std::size_t bytes = 0;
  std::size_t lines_before = 0;  // in its file
  std::size_t rows_before = 0, rows = 0;
};

struct Block {
  std::string text;
  bool starts_file = false;
  Extent extent;
  std::unique_ptr<LineParser> parser;

  std::vector<LogRow> rows;
  std::vector<std::uint32_t> row_lines;  // the line that completes each row, from 1
  std::size_t lines = 0, skipped = 0;
  std::optional<std::string> refusal;  // of the last line read
};

class LineLog final : public LogSource {
 public:
  LineLog(std::vector<LineFile> files, LineFormat format, const LogOptions& options,
          const Progress& progress)
      : files_(std::move(files)), format_(format), options_(options) {
    facts.name = files_.at(0).name;
    if (format != LineFormat::tailwise && options.goal == Goal::minimize) {
      fail(facts.name,
           " holds costs, which are read as rewards of the other sign. Leave goal out.");
    }
    std::size_t most_choices = 0;
    const auto note = [&](const LogRow& row) {
      if (facts.rows++ > 0 && facts.goal != row.decision.goal) {
        fail("its goal differs from that of earlier lines. Keep each bandit's log apart.");
      }
      facts.goal = row.decision.goal;
      most_choices = std::max(most_choices, row.choices);
      facts.has_units |= !row.decision.unit.empty();
      facts.fingerprint = extend_mark(facts.fingerprint, outcome_mark(row.decision, row.reward));
    };
    for (const LineFile& file : files_) extents_.push_back(survey(file, note, progress));
    if (facts.rows == 0) fail(facts.name, " holds no event with a reward. Check its format.");
    if (facts.goal == Goal::minimize && options.goal == Goal::maximize) {
      fail(facts.name, " was written by a bandit that minimises. Leave goal out.");
    }
    facts.goal = options.goal.value_or(facts.goal);
    if (format == LineFormat::vw_cb) {
      std::vector<std::string> names;
      for (std::size_t id = 1; id <= most_choices; ++id) names.push_back(to_text(id));
      facts.ids = std::make_shared<const Ids>(std::move(names), true);
    }
  }

  void scan(const ScanOptions& options, std::size_t first, std::size_t last,
            const Visit& visit) const override {
    for (std::size_t i = 0; i < files_.size(); ++i) {
      scan_file(files_[i], extents_[i], options, first, last, visit);
    }
  }

 private:
  [[nodiscard]] std::unique_ptr<LineParser> make_parser(bool offers) const {
    if (format_ == LineFormat::vw_cb) return vw_cb_parser(facts.ids);
    if (format_ == LineFormat::vw_adf) return vw_adf_parser(offers);
    return format_ == LineFormat::dsjson ? dsjson_parser(offers) : own_parser(offers);
  }

  [[nodiscard]] bool ends_event(std::string_view text) const {
    if (format_ != LineFormat::vw_adf) return text.ends_with('\n');
    return text.ends_with("\n\n") || text.ends_with("\n\r\n");
  }

  // Only the rows from `first` up to `last` get their features.
  void parse(Block& block, bool offers, std::size_t first, std::size_t last) const try {
    if (!block.parser) block.parser = make_parser(offers);
    block.row_lines.clear();
    block.lines = block.skipped = 0;
    const auto read = [&](std::string_view line) {
      const std::size_t count = block.row_lines.size();
      if (count == block.rows.size()) block.rows.emplace_back();
      const std::size_t number = block.extent.rows_before + count;
      LogRow& row = block.rows[count];
      const auto event = block.parser->read(line, number >= first && number < last, row);
      if (event == LineParser::Event::row && settle_reward(options_, row.reward)) {
        block.row_lines.push_back(static_cast<std::uint32_t>(block.lines));
      } else if (event != LineParser::Event::none) {
        ++block.skipped;
      }
    };
    std::string_view text = block.starts_file ? without_byte_order_mark(block.text) : block.text;
    const bool all_utf8 = is_utf8(text);
    while (!text.empty()) {
      const std::string_view line = take_line(text);
      ++block.lines;
      if (!all_utf8 && !is_utf8(line)) fail("it is not UTF-8 text. Save the file in UTF-8.");
      read(line);
    }
    read({});
  } catch (const InputError& error) {
    block.refusal = error.what();
  }

  // Visits the block's rows among those from `first` up to `last`, and then gives its refusal.
  static void deliver(const LineFile& file, Block& block, std::size_t first, std::size_t last,
                      const auto& visit) {
    const std::size_t before = block.extent.rows_before;
    const std::size_t end = std::min(block.row_lines.size(), last - before);
    std::size_t i = std::max(first, before) - before;
    const auto refuse = [&](std::size_t line, std::string_view reason) {
      fail(file.name, ", line ", block.extent.lines_before + line, ": ", reason);
    };
    try {
      for (; i < end; ++i) visit(block.rows[i]);
    } catch (const InputError& error) {
      refuse(block.row_lines[i], error.what());
    }
    if (block.refusal) refuse(block.lines, *block.refusal);
  }

  // The first pass over a file.
  std::vector<Extent> survey(const LineFile& file, const auto& note, const Progress& progress) {
    std::vector<Extent> extents;
    std::size_t lines = 0;
    const auto use = [&](Block& block) {
      block.extent = {.bytes = block.text.size(),
                      .lines_before = lines,
                      .rows_before = facts.rows,
                      .rows = block.row_lines.size()};
      deliver(file, block, 0, std::numeric_limits<std::size_t>::max(), note);
      extents.push_back(block.extent);
      lines += block.lines;
      facts.skipped += block.skipped;
      block.text.clear();
      block.starts_file = false;
      if (progress) progress(facts.rows);
    };
    Pipeline<Block> blocks([&](Block& block) { parse(block, false, 0, 0); }, use);
    blocks.open().starts_file = true;
    file.stream([&](std::string_view piece) {
      while (!piece.empty()) {
        std::string& text = blocks.open().text;
        const std::size_t size = text.size() < block_bytes
                                     ? block_bytes - text.size()
                                     : std::min(piece.find('\n'), piece.size()) + 1;
        move_bytes(piece, size, text);
        if (text.size() > block_bytes + limits::event_bytes) {
          blocks.finish();
          fail(file.name, ", line ", lines + std::ranges::count(text, '\n') + 1,
               ": its event is longer than ", limits::event_bytes >> 20U, " MB. End each one with ",
               format_ == LineFormat::vw_adf ? "an empty line." : "a newline.");
        }
        if (text.size() >= block_bytes && ends_event(text)) blocks.send();
      }
      return true;
    });
    if (!blocks.open().text.empty()) blocks.send();
    blocks.finish();
    return extents;
  }

  void scan_file(const LineFile& file, std::span<const Extent> extents, const ScanOptions& options,
                 std::size_t first, std::size_t last, const Visit& visit) const {
    const auto is_wanted = [&](const Extent& extent) {
      return std::max(first, extent.rows_before) < std::min(last, extent.rows_before + extent.rows);
    };
    while (!extents.empty() && !is_wanted(extents.back())) {
      extents = extents.first(extents.size() - 1);
    }
    if (extents.empty()) return;
    Pipeline<Block> blocks(
        [&](Block& block) { parse(block, options.offers, first, options.features ? last : 0); },
        [&](Block& block) {
          deliver(file, block, first, last, visit);
          if (block.row_lines.size() != block.extent.rows) refuse_changed(file.name);
          block.text.clear();
        });
    std::size_t next = 0;
    file.stream([&](std::string_view piece) {
      while (!piece.empty() && next < extents.size()) {
        Block& block = blocks.open();
        move_bytes(piece, extents[next].bytes - block.text.size(), block.text);
        if (block.text.size() < extents[next].bytes) break;
        block.starts_file = next == 0;
        block.extent = extents[next++];
        if (is_wanted(block.extent)) {
          blocks.send();
        } else {
          block.text.clear();
        }
      }
      return next < extents.size();
    });
    if (next < extents.size()) refuse_changed(file.name);
    blocks.finish();
  }

  std::vector<LineFile> files_;
  std::vector<std::vector<Extent>> extents_;  // of each file
  LineFormat format_;
  LogOptions options_;
};

// The file's first lines, of which all are whole.
std::string read_head(const LineFile& file) {
  std::string head;
  std::size_t last_line = 0;
  bool ended = true;
  file.stream([&](std::string_view piece) {
    if (const auto end = piece.rfind('\n'); end != npos) last_line = head.size() + end + 1;
    head += piece;
    // A table's lines may end in CR alone, so only JSON is followed far.
    const auto open = trim(without_byte_order_mark(std::string_view(head).substr(last_line)));
    ended =
        head.size() < 2 * block_bytes || (last_line < 2 * block_bytes && open.starts_with('{') &&
                                          open.size() <= limits::event_bytes);
    return ended;
  });
  if (!ended && last_line > 0) head.resize(last_line);
  return head;
}

}  // namespace

LineFormat parse_line_format(std::string_view name) {
  return parse_name<LineFormat>("format", name, format_names);
}

std::string_view to_string(LineFormat format) {
  return format_names.at(static_cast<std::size_t>(format));
}

std::optional<LineFormat> detect_format(const LineFile& file) {
  const std::string head = read_head(file);
  std::vector<std::string_view> lines;
  std::string_view rest = without_byte_order_mark(head);
  for (std::size_t bytes = 0; !rest.empty() && bytes < 2 * block_bytes;) {
    const std::string_view line = lines.emplace_back(take_line(rest));
    bytes += line.size() + 1;
    if (!trim(line).starts_with('{')) continue;
    if (line.size() > limits::event_bytes) return LineFormat::tailwise;  // which refuses it
    if (const auto format = detect_json(line)) return format;
  }
  return detect_vw(lines);
}

Log read_line_log(std::vector<LineFile> files, LineFormat format, const LogOptions& options,
                  const Progress& progress) {
  options.validate();
  return Log(std::make_shared<const LineLog>(std::move(files), format, options, progress));
}

}  // namespace tailwise
