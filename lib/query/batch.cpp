#include "query/batch.hpp"

#include "query/query.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace vcost::query {
namespace {

class BlockAnswerer {
public:
  explicit BlockAnswerer(LineHandler handle) : handle_(std::move(handle)) {}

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
      handle_(parsed, json);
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

  LineHandler handle_;
  io::JsonParser parser_;
  BatchTotals totals_;
};

/// Threads take blocks in turn, answer them side by side, and write them in the same turn. So each
/// holds one block at a time, however long the input.
class Relay {
public:
  Relay(io::LineReader& input, const std::function<void(std::string_view)>& write)
      : input_(&input), write_(&write) {}

  void work(const LineHandler& handle) noexcept {
    try {
      BlockAnswerer answerer(handle);
      io::LineBlock block;
      std::string results;
      while (const std::optional<std::size_t> turn = take(block)) {
        results.clear();
        answerer.answer(block, results);
        if (!deliver(*turn, results)) {
          break;
        }
      }
      const std::lock_guard lock(writing_);
      totals_.lines += answerer.totals().lines;
      totals_.failed += answerer.totals().failed;
    } catch (...) {
      const std::lock_guard lock(writing_);
      failure_ = failure_ ? failure_ : std::current_exception();
      turnChanged_.notify_all();
    }
  }

  /// Once all threads have ended. Rethrows what stopped one of them.
  [[nodiscard]] BatchTotals finish() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    return totals_;
  }

private:
  std::optional<std::size_t> take(io::LineBlock& block) {
    const std::lock_guard lock(reading_);
    return input_->next(block) ? std::optional(taken_++) : std::nullopt;
  }

  /// False if the batch has failed.
  bool deliver(std::size_t turn, std::string_view results) {
    std::unique_lock lock(writing_);
    turnChanged_.wait(lock, [&] { return written_ == turn || failure_; });
    if (failure_) {
      return false;
    }
    (*write_)(results);
    ++written_;
    turnChanged_.notify_all();
    return true;
  }

  std::mutex reading_;
  io::LineReader* input_;
  std::size_t taken_ = 0;

  std::mutex writing_;
  std::condition_variable turnChanged_;
  const std::function<void(std::string_view)>* write_;
  std::size_t written_ = 0;
  BatchTotals totals_;
  std::exception_ptr failure_;
};

} // namespace

BatchTotals runBatch(io::LineReader& input, const LineHandler& handle,
                     const std::function<void(std::string_view)>& write, std::size_t jobs) {
  constexpr std::size_t kMostJobs = 256;
  if (jobs == 0 || jobs > kMostJobs) {
    throw Error(ErrorCode::BadInput,
                fmt::format("--jobs is {}, but it must be from 1 to {}", jobs, kMostJobs));
  }
  Relay relay(input, write);
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 != jobs) {
      others.emplace_back([&] { relay.work(handle); });
    }
    relay.work(handle);
  }
  return relay.finish();
}

} // namespace vcost::query
