#include "commands/grid/axis.hpp"

#include "io/json_writer.hpp"

#include <fmt/format.h>

#include <utility>

namespace vcost::commands {

Axis::Axis(io::JsonBuilder list, std::vector<std::string> labels, bool geometric)
    : geometric_(geometric) {
  data_->list = std::move(list);
  data_->labels = std::move(labels);
  const io::Json root = data_->list.root();
  data_->name = root.key();
  size_ = root.array().size();
  if (size_ == 0) {
    root.reject("a list of one value or more");
  }
  data_->values.reserve(size_);
  for (const io::Json each : root) {
    data_->values.push_back(each);
  }
}

Axis::Axis(std::string name, Range range) : size_(range.size) {
  data_->name = std::move(name);
  data_->range = range;
}

io::Json Axis::value(std::size_t index) const {
  if (const std::optional<Range> range = data_->range) {
    std::call_once(data_->listed, [&] {
      data_->list.key(name()).beginArray();
      for (std::size_t i = 0; i != size_; ++i) {
        data_->list.scalar(range->first + i * range->step);
      }
      for (const io::Json each : data_->list.endArray().root()) {
        data_->values.push_back(each);
      }
    });
  }
  return data_->values[index];
}

std::optional<std::uint64_t> Axis::wholeNumber(std::size_t index) const {
  if (const std::optional<Range>& range = data_->range) {
    return range->first + index * range->step;
  }
  const io::Json given = value(index);
  const ValueView number = given.is(io::JsonKind::Number) ? given.scalar() : ValueView();
  return number.kind() == ValueView::Kind::Unsigned ? std::optional(number.size()) : std::nullopt;
}

std::string Axis::label(std::size_t index) const {
  if (!data_->labels.empty()) {
    return data_->labels[index];
  }
  if (const std::optional<std::uint64_t> number = wholeNumber(index)) {
    return fmt::format_int(*number).str();
  }
  if (value(index).is(io::JsonKind::String)) {
    return std::string(value(index).literal());
  }
  std::string text;
  io::JsonWriter(text).value(value(index));
  return text;
}

std::vector<std::size_t> coordinatesOf(std::size_t point, const Axes& axes) {
  std::vector<std::size_t> at(axes.size());
  for (std::size_t i = axes.size(); i-- != 0; point /= axes[i].size()) {
    at[i] = point % axes[i].size();
  }
  return at;
}

void stepToNextPoint(std::span<std::size_t> at, const Axes& axes) {
  for (std::size_t i = axes.size(); i-- != 0;) {
    if (++at[i] != axes[i].size()) {
      return;
    }
    at[i] = 0;
  }
}

void checkSweepSize(std::uint64_t points, std::size_t most) {
  if (points > most) {
    throw Error(ErrorCode::Limit,
                fmt::format("a sweep may have at most {} points; give a step, as in 1:4096:64 or "
                            "1:4096:x2",
                            most));
  }
}

} // namespace vcost::commands
