#pragma once

#include "io/json_builder.hpp"

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace vcost::commands {

/// One thing that a sweep varies, such as a field or a target key, and its values. With a single
/// value it is a constant.
class Axis {
public:
  /// Whole numbers at equal steps.
  struct Range {
    std::uint64_t first;
    std::uint64_t step;
    std::size_t size;
  };

  /// `list` holds the values, and its key is the name. `labels`, if there are any, are the values
  /// as the user typed them. Throws BadInput if the list is empty.
  explicit Axis(io::JsonBuilder list, std::vector<std::string> labels = {}, bool geometric = false);
  /// It takes no memory for its values until `value` is called.
  Axis(std::string name, Range range);

  [[nodiscard]] const std::string& name() const { return data_->name; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Its key is the name of the axis, so the typed readers name that in their errors.
  [[nodiscard]] io::Json value(std::size_t index) const;
  /// Nothing if that value is anything but a whole number from 0 to 2^64 - 1.
  [[nodiscard]] std::optional<std::uint64_t> wholeNumber(std::size_t index) const;
  [[nodiscard]] std::string label(std::size_t index) const;
  /// Whether each value is a multiple of the last, so that a plot needs a logarithmic scale.
  [[nodiscard]] bool isGeometric() const { return geometric_; }

private:
  struct Data {
    std::string name;
    std::optional<Range> range;
    std::vector<std::string> labels;
    io::JsonBuilder list;
    std::vector<io::Json> values;
    std::once_flag listed;
  };

  std::shared_ptr<Data> data_ = std::make_shared<Data>();
  std::size_t size_ = 0;
  bool geometric_ = false;
};

using Axes = std::vector<Axis>;

/// For each axis, the index of its value at a point of their grid. The last axis varies fastest.
[[nodiscard]] std::vector<std::size_t> coordinatesOf(std::size_t point, const Axes& axes);
/// Moves such coordinates to the next point, or from the last back to the first.
void stepToNextPoint(std::span<std::size_t> at, const Axes& axes);

/// Throws Limit, with advice, if `points` is more than `most`.
void checkSweepSize(std::uint64_t points, std::size_t most);

} // namespace vcost::commands
