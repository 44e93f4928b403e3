#include "io/csv_records.hpp"

#include "core/text.hpp"
#include "io/line_reader.hpp"
#include "vcost/error.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <span>

namespace vcost::io {
namespace {

constexpr std::size_t kMostColumns = 4096;
/// More, since each element of a list without quotes is a piece.
constexpr std::size_t kMostPieces = std::size_t{1} << 16;

/// What lies between two delimiters.
struct Piece {
  std::string text;
  bool quoted = false;
  std::ptrdiff_t bracketsOpened = 0;
};

/// One record, which libcsv is given a line at a time.
class RecordSplitter {
public:
  /// Without a `quote`, quotes are text like any other.
  RecordSplitter(char delimiter, char quote) {
    csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_quote(&parser_, static_cast<unsigned char>(quote));
    csv_set_space_func(&parser_, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
  }
  RecordSplitter(const RecordSplitter&) = delete;
  RecordSplitter& operator=(const RecordSplitter&) = delete;
  ~RecordSplitter() { csv_free(&parser_); }

  /// False if a quote stands where CSV allows none.
  bool addLine(std::string_view line) {
    length_ += line.size() + 1;
    csv_set_blk_size(&parser_, length_);
    return feed(line) && feed("\n");
  }

  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] std::size_t length() const { return length_; }
  [[nodiscard]] std::vector<Piece>& pieces() { return pieces_; }

private:
  bool feed(std::string_view text) {
    const auto onRecord = [](int /*letter*/, void* self) {
      static_cast<RecordSplitter*>(self)->ended_ = true;
    };
    const auto onPiece = [](void* piece, std::size_t size, void* self) {
      static_cast<RecordSplitter*>(self)->add({static_cast<const char*>(piece), size});
    };
    csv_parse(&parser_, text.data(), text.size(), onPiece, onRecord, this);
    if (csv_error(&parser_) == CSV_ENOMEM) {
      throw std::bad_alloc();
    }
    return csv_error(&parser_) == CSV_SUCCESS;
  }

  void add(std::string_view text) {
    const auto count = [&](char letter) { return std::count(text.begin(), text.end(), letter); };
    if (pieces_.size() <= kMostPieces) {
      pieces_.push_back({std::string(text), parser_.quoted != 0,
                         count('<') + count('[') - count('>') - count(']')});
    }
  }

  csv_parser parser_{};
  std::vector<Piece> pieces_;
  std::size_t length_ = 0;
  bool ended_ = false;
};

/// How many pieces the first cell takes: more than one if it opens a bracket that a later closes.
std::size_t piecesInBrackets(std::span<const Piece> pieces) {
  std::ptrdiff_t depth = 0;
  for (std::size_t i = 0; i != pieces.size() && !pieces[i].quoted; ++i) {
    depth += pieces[i].bracketsOpened;
    if (depth <= 0) {
      return i + 1;
    }
  }
  return 1;
}

/// Also drops the no-break spaces that come with text pasted from a page.
std::string_view trimmedCell(std::string_view cell) {
  constexpr std::string_view kNoBreak = "\u00a0";
  for (cell = trimmed(cell); cell.starts_with(kNoBreak) || cell.ends_with(kNoBreak);) {
    cell = trimmed(cell.substr(cell.starts_with(kNoBreak) ? kNoBreak.size() : 0,
                               cell.size() - kNoBreak.size()));
  }
  return cell;
}

CsvTable::Row rowOf(std::size_t line, std::span<const Piece> pieces, char delimiter) {
  CsvTable::Row row{line, {}};
  row.cells.reserve(std::min(pieces.size(), kMostColumns));
  const bool tooMany = pieces.size() > kMostPieces;
  while (!pieces.empty()) {
    if (tooMany || row.cells.size() == kMostColumns) {
      throw Error(ErrorCode::Limit,
                  fmt::format("line {}: a table may have at most {} columns", line, kMostColumns));
    }
    const std::size_t taken = delimiter == ',' ? piecesInBrackets(pieces) : 1;
    std::string cell = pieces.front().text;
    for (const Piece& piece : pieces.subspan(1, taken - 1)) {
      cell.append(",").append(piece.text);
    }
    std::string_view text = trimmedCell(cell);
    if (!pieces.front().quoted && text.size() > 1 && text.starts_with('"') && text.ends_with('"')) {
      text = text.substr(1, text.size() - 2);
    }
    row.cells.emplace_back(text);
    pieces = pieces.subspan(taken);
  }
  row.cells.resize(std::max<std::size_t>(row.cells.size(), 1));
  return row;
}

} // namespace

std::string_view CsvRecords::takeLine() {
  const auto* end = std::find_if(rest_.begin(), rest_.end(),
                                 [](char letter) { return letter == '\r' || letter == '\n'; });
  const std::string_view line(rest_.begin(), end);
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
  ++line_;
  return line;
}

CsvTable::Row CsvRecords::next() {
  const CsvRecords start = *this;
  RecordSplitter record(delimiter_, '"');
  while (record.addLine(takeLine())) {
    if (record.ended() || atEnd() || record.length() > LineReader::kLongestLine) {
      unclosedQuote_ = record.ended() ? 0 : start.line_;
      return rowOf(start.line_, record.pieces(), delimiter_);
    }
  }
  // No program writes such a line. Its quotes must not swallow the rows below it.
  *this = start;
  RecordSplitter typed(delimiter_, '\0');
  if (!typed.addLine(takeLine()) || !typed.ended()) {
    throw Error(ErrorCode::BadInput,
                fmt::format("line {}: it holds a zero byte, so it is not text", start.line_));
  }
  return rowOf(start.line_, typed.pieces(), delimiter_);
}

} // namespace vcost::io
