#include "commands/grid/axis.hpp"

#include "io/json_writer.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::commands {

Axis::Axis(io::JsonBuilder list, std::vector<std::string> labels, bool geometric)
    : geometric_(geometric) {
  auto data = std::make_shared<Data>(Data{std::move(list), std::move(labels)});
  const io::Json root = data->list.root();
  if (root.array().size() == 0) {
    root.reject("a list of one value or more");
  }
  data->values.reserve(root.size());
  for (const io::Json each : root) {
    data->values.push_back(each);
  }
  data_ = std::move(data);
}

std::string Axis::label(std::size_t index) const {
  if (!data_->labels.empty()) {
    return data_->labels[index];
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

void checkSweepSize(std::uint64_t points, std::size_t most) {
  if (points > most) {
    throw Error(ErrorCode::Limit,
                fmt::format("a sweep may have at most {} points; give a step, as in 1:4096:64 or "
                            "1:4096:x2",
                            most));
  }
}

} // namespace vcost::commands
