#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace vcost::render {

/// An x-y plot.
struct Chart {
  enum class Scale : std::uint8_t { Linear, Log2, Log10 };
  struct Axis {
    std::string label;
    Scale scale = Scale::Linear;
    /// Such as "s", for ticks like "5 ms".
    std::string unit{};
  };
  struct Point {
    double x = 0;
    double y = 0;
    std::string tooltip{};
  };
  struct Series {
    std::string name;
    std::vector<Point> points{};
    bool joined = true;
  };

  /// With more, a line's colour and dashes would repeat.
  static constexpr std::size_t kMostSeries = 24;

  std::string title;
  std::string subtitle{};
  Axis x;
  Axis y;
  std::vector<Series> series{};
};

/// A complete <svg> element. Points that a logarithmic axis cannot show are left out.
[[nodiscard]] std::string renderSvg(const Chart& chart);

} // namespace vcost::render
