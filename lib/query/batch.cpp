#include "query/batch.hpp"

#include "query/query.hpp"

#include <fmt/core.h>

#include <optional>

namespace vcost::query {
namespace {

class BlockAnswerer {
public:
  explicit BlockAnswerer(const LineHandler& handle) : handle_(&handle) {}

  void answer(const io::LineBlock& block, std::string& out) {
    if (block.tooLong) {
      const Error error(ErrorCode::Limit, fmt::format("a line may have at most {} MiB",
                                                      io::LineReader::kLongestLine >> 20));
      ++totals_.lines;
      fail(error, std::nullopt, block.firstLine, out);
    }
    io::forEachLine(block, [&](std::string_view line, std::size_t number) {
      ++totals_.lines;
      answerLine(line, number, out);
    });
  }

  [[nodiscard]] BatchTotals totals() const { return totals_; }

private:
  static io::JsonWriter begin(std::optional<io::Json> id, std::string& out) {
    io::JsonWriter json(out);
    json.beginObject();
    if (id) {
      json.member("id", *id);
    }
    return json;
  }

  void answerLine(std::string_view line, std::size_t number, std::string& out) {
    const std::size_t start = out.size();
    std::optional<io::Json> id;
    try {
      const io::Json parsed = parser_.parse(line);
      id = parsed.is(io::JsonKind::Object) ? parsed.find("id") : std::nullopt;
      io::JsonWriter json = begin(id, out);
      (*handle_)(parsed, json);
      json.endObject();
      out += '\n';
    } catch (const Error& error) {
      out.resize(start);
      fail(error, id, number, out);
    }
  }

  void fail(const Error& error, std::optional<io::Json> id, std::size_t number, std::string& out) {
    ++totals_.failed;
    io::JsonWriter json = begin(id, out);
    writeError(json, error, number);
    json.endObject();
    out += '\n';
  }

  const LineHandler* handle_;
  io::JsonParser parser_;
  BatchTotals totals_;
};

} // namespace

BatchTotals runBatch(io::LineReader& input, const LineHandler& handle,
                     const std::function<void(std::string_view)>& write) {
  BlockAnswerer answerer(handle);
  io::LineBlock block;
  std::string results;
  while (input.next(block)) {
    results.clear();
    answerer.answer(block, results);
    write(results);
  }
  return answerer.totals();
}

} // namespace vcost::query
