#pragma once

#include "io/json_builder.hpp"

#include <memory>
#include <string>
#include <vector>

namespace vcost::commands {

/// One thing that a sweep varies, such as a field or a target key, and its values. With a single
/// value it is a constant.
class Axis {
public:
  /// `list` holds the values, and its key is the name. `labels`, if there are any, are the values
  /// as the user typed them. Throws BadInput if the list is empty.
  explicit Axis(io::JsonBuilder list, std::vector<std::string> labels = {}, bool geometric = false);

  [[nodiscard]] std::string name() const { return std::string(data_->list.root().key()); }
  [[nodiscard]] std::size_t size() const { return data_->values.size(); }
  /// Its key is the name of the axis, so the typed readers name that in their errors.
  [[nodiscard]] io::Json value(std::size_t index) const { return data_->values[index]; }
  [[nodiscard]] std::string label(std::size_t index) const;
  /// Whether each value is a multiple of the last, so that a plot needs a logarithmic scale.
  [[nodiscard]] bool isGeometric() const { return geometric_; }

private:
  struct Data {
    io::JsonBuilder list;
    std::vector<std::string> labels;
    std::vector<io::Json> values{};
  };

  std::shared_ptr<const Data> data_;
  bool geometric_;
};

using Axes = std::vector<Axis>;

/// For each axis, the index of its value at a point of their grid. The last axis varies fastest.
[[nodiscard]] std::vector<std::size_t> coordinatesOf(std::size_t point, const Axes& axes);

/// Throws Limit, with advice, if `points` is more than `most`.
void checkSweepSize(std::uint64_t points, std::size_t most);

} // namespace vcost::commands
