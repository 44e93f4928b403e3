#include "commands/batch.hpp"

#include "commands/spellers.hpp"
#include "core/text.hpp"
#include "io/query.hpp"
#include "network/job_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

namespace vcost::commands {
namespace {

/// Names the cause where the text is not JSON Lines at all.
Error explained(const Error& error, std::string_view line) {
  if (error.code() != ErrorCode::BadJson) {
    return error;
  }
  if (io::isRemarkLine(line)) {
    return {error.code(), R"(a line cannot be a comment; delete it, or move it into a "note")"};
  }
  if (line == "{" || line == "[") {
    return {error.code(), fmt::format("each line must be one whole object; convert the file with "
                                      "jq -c '{}'",
                                      line == "{" ? "." : ".[]")};
  }
  return error;
}

class BlockAnswerer {
public:
  explicit BlockAnswerer(LineHandler handle) : handle_(std::move(handle)) {}

  void answer(const io::LineBlock& block, std::string& out) {
    if (block.tooLong) {
      ++totals_.lines;
      fail(io::lineTooLong(), std::nullopt, block.firstLine, out);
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
      fail(explained(error, trimmed(line)), id, number, out);
    }
  }

  void fail(const Error& error, std::optional<io::Json> id, std::size_t number, std::string& out) {
    ++totals_.failed;
    io::JsonWriter json = begin(id, out);
    io::writeError(json, error, number, spellAsFlags);
    json.endObject();
    out += '\n';
  }

  LineHandler handle_;
  io::JsonParser parser_;
  BatchTotals totals_;
};

/// Threads take blocks in turn and answer them side by side. Results that are early wait for their
/// turn, while their thread goes on; only a few may, however long the input.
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
      input_->stop();
      const std::lock_guard lock(writing_);
      failure_ = failure_ ? failure_ : std::current_exception();
      turnChanged_.notify_all();
    }
  }

  /// Once all threads have ended. Rethrows what stopped one of them.
  [[nodiscard]] BatchTotals finish() const {
    if (failure_ || readFailure_) {
      std::rethrow_exception(failure_ ? failure_ : readFailure_);
    }
    return totals_;
  }

private:
  static constexpr std::size_t kMostEarly = 16;

  std::optional<std::size_t> take(io::LineBlock& block) {
    const std::lock_guard lock(reading_);
    try {
      return !readFailure_ && input_->next(block) ? std::optional(taken_++) : std::nullopt;
    } catch (const Error&) { // The lines before it still get their results.
      readFailure_ = std::current_exception();
      return std::nullopt;
    }
  }

  /// False if the batch has failed.
  bool deliver(std::size_t turn, std::string_view results) {
    std::unique_lock lock(writing_);
    turnChanged_.wait(lock,
                      [&] { return written_ == turn || early_.size() < kMostEarly || failure_; });
    if (failure_) {
      return false;
    }
    if (written_ != turn) {
      early_.emplace(turn, results);
      return true;
    }
    (*write_)(results);
    while (const auto next = early_.extract(++written_)) {
      (*write_)(next.mapped());
    }
    turnChanged_.notify_all();
    return true;
  }

  std::mutex reading_;
  io::LineReader* input_;
  std::size_t taken_ = 0;
  std::exception_ptr readFailure_;

  std::mutex writing_;
  std::condition_variable turnChanged_;
  const std::function<void(std::string_view)>* write_;
  std::size_t written_ = 0;
  std::map<std::size_t, std::string> early_;
  BatchTotals totals_;
  std::exception_ptr failure_;
};

} // namespace

BatchTotals runBatch(io::LineReader& input, const LineHandler& handle,
                     const std::function<void(std::string_view)>& write, std::size_t jobs) {
  constexpr std::size_t kMostJobs = 256;
  if (jobs == 0 || jobs > kMostJobs) {
    throw Error(jobs == 0 ? ErrorCode::BadInput : ErrorCode::Limit,
                fmt::format("--jobs is {}, but it must be from 1 to {}", jobs, kMostJobs));
  }
  Relay relay(input, write);
  {
    std::vector<std::jthread> others(model::affordableThreads(jobs) - 1);
    for (std::jthread& other : others) {
      try {
        other = std::jthread([&] { relay.work(handle); });
      } catch (const std::system_error&) {
        break; // Fewer threads give the same results.
      }
    }
    relay.work(handle);
  }
  return relay.finish();
}

} // namespace vcost::commands
