#include "render/chart.hpp"

#include "render/markup.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace vcost::render {
namespace {

using Scale = Chart::Scale;

constexpr double kPlotLeft = 80;
constexpr double kPlotRight = 720;
constexpr double kPlotTop = 64;
constexpr double kPlotBottom = 424;
constexpr double kLegendLine = 15;
constexpr double kLetterWidth = 7;
constexpr std::size_t kMostMarkers = 50;

/// Maps one coordinate of the data to pixels, and chooses its ticks.
class Ruler {
public:
  Ruler(Scale scale, double fromPixel, double toPixel)
      : scale_(scale), fromPixel_(fromPixel), toPixel_(toPixel) {}

  [[nodiscard]] bool canShow(double value) const { return std::isfinite(warp(value)); }

  void include(double value) {
    if (canShow(value)) {
      low_ = std::min(low_, warp(value));
      high_ = std::max(high_, warp(value));
    }
  }

  /// Widens the range to round numbers, and returns those.
  std::vector<double> settleTicks() {
    constexpr double kMostIntervals = 8;
    if (low_ > high_) {
      low_ = high_ = 0;
    }
    const double extent = std::max(high_ - low_, std::abs(high_) * 1e-9);
    const double rough = extent > 0 ? extent / kMostIntervals : 1;
    double step = std::ceil(rough);
    if (scale_ == Scale::Linear) {
      const double decade = std::pow(10, std::floor(std::log10(rough)));
      for (const double multiple : {10.0, 5.0, 2.0, 1.0}) {
        step = multiple * decade >= rough ? multiple * decade : step;
      }
    }
    low_ = std::floor(low_ / step) * step;
    high_ = std::max(std::ceil(high_ / step) * step, low_ + step);
    std::vector<double> ticks;
    for (long i = 0; i <= std::lround((high_ - low_) / step); ++i) {
      const double at = low_ + static_cast<double>(i) * step;
      ticks.push_back(scale_ == Scale::Linear ? at : std::pow(scale_ == Scale::Log2 ? 2 : 10, at));
    }
    return ticks;
  }

  [[nodiscard]] double pixel(double value) const {
    return fromPixel_ + (warp(value) - low_) / (high_ - low_) * (toPixel_ - fromPixel_);
  }

  [[nodiscard]] std::string label(double tick, std::string_view unit) const {
    const bool plain = scale_ == Scale::Log2 || (std::abs(tick) >= 0.01 && std::abs(tick) < 1e5);
    return plain && unit.empty() ? fmt::format("{:.8g}", tick) : withPrefix(tick, unit);
  }

private:
  [[nodiscard]] double warp(double value) const {
    if (scale_ == Scale::Linear) {
      return value;
    }
    return scale_ == Scale::Log2 ? std::log2(value) : std::log10(value);
  }

  Scale scale_;
  double fromPixel_;
  double toPixel_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

std::string svgText(double x, double y, std::string_view attributes, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                     escapeMarkup(text));
}

std::string drawAxes(const Chart& chart, Ruler& x, Ruler& y) {
  std::string svg;
  std::string grid;
  for (const double tick : x.settleTicks()) {
    grid += fmt::format("M{:.1f} {}V{}", x.pixel(tick), kPlotTop, kPlotBottom);
    svg += svgText(x.pixel(tick), kPlotBottom + 18, R"(text-anchor="middle")",
                   x.label(tick, chart.x.unit));
  }
  for (const double tick : y.settleTicks()) {
    grid += fmt::format("M{} {:.1f}H{}", kPlotLeft, y.pixel(tick), kPlotRight);
    svg += svgText(kPlotLeft - 8, y.pixel(tick) + 4, R"(text-anchor="end")",
                   y.label(tick, chart.y.unit));
  }
  svg += fmt::format("<path d=\"{}\" stroke=\"#e4e4e4\"/>\n", grid);
  svg += fmt::format("<path d=\"M{} {}V{}H{}\" fill=\"none\" stroke=\"#444\"/>\n", kPlotLeft,
                     kPlotTop, kPlotBottom, kPlotRight);
  svg += svgText((kPlotLeft + kPlotRight) / 2, kPlotBottom + 42,
                 R"(text-anchor="middle" font-size="13")", chart.x.label);
  return svg + svgText(-(kPlotTop + kPlotBottom) / 2, 20,
                       R"svg(text-anchor="middle" font-size="13" transform="rotate(-90)")svg",
                       chart.y.label);
}

std::string drawSeries(const Chart::Series& series, std::size_t index, const Ruler& x,
                       const Ruler& y) {
  constexpr std::array<std::string_view, 3> kDashes{"none", "7 3", "2 3"};
  const std::string_view colour = kPalette[index % kPalette.size()];
  const bool marked = !series.joined || series.points.size() <= kMostMarkers;
  std::string line;
  std::string markers;
  for (const Chart::Point& point : series.points) {
    if (!x.canShow(point.x) || !y.canShow(point.y)) {
      continue;
    }
    line += fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', x.pixel(point.x),
                        y.pixel(point.y));
    if (marked && (!series.joined || !point.tooltip.empty())) {
      markers +=
          fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3\"><title>{}</title></circle>\n",
                      x.pixel(point.x), y.pixel(point.y), escapeMarkup(point.tooltip));
    }
  }
  std::string legend;
  if (!series.name.empty()) {
    const double at = kPlotTop + 6 + kLegendLine * static_cast<double>(index);
    line += fmt::format("M{} {}h22", kPlotRight + 16, at);
    markers +=
        series.joined ? "" : fmt::format(R"(<circle cx="{}" cy="{}" r="3"/>)", kPlotRight + 27, at);
    legend = svgText(kPlotRight + 44, at + 4, "", series.name);
  }
  const std::string path = fmt::format(
      "<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"1.8\" stroke-dasharray=\"{}\"/>\n",
      line, colour, kDashes[index / kPalette.size() % kDashes.size()]);
  return fmt::format("{}<g fill=\"{}\">{}</g>\n{}", series.joined ? path : "", colour, markers,
                     legend);
}

} // namespace

std::string renderSvg(const Chart& chart) {
  Ruler x(chart.x.scale, kPlotLeft, kPlotRight);
  Ruler y(chart.y.scale, kPlotBottom, kPlotTop);
  y.include(0);
  double width =
      std::max(kPlotRight + 40, kPlotLeft + 8.5 * static_cast<double>(chart.title.size()));
  for (const Chart::Series& series : chart.series) {
    for (const Chart::Point& point : series.points) {
      x.include(point.x);
      y.include(point.y);
    }
    width =
        std::max(width, kPlotRight + 56 + kLetterWidth * static_cast<double>(series.name.size()));
  }
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1}" viewBox="0 0 {0:.0f} {1}" )"
      R"(role="img" font-family="sans-serif" font-size="12" fill="#222">)"
      "\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
      width, kPlotBottom + 56);
  svg += svgText(kPlotLeft, 26, R"(font-size="14" font-weight="bold")", chart.title);
  svg += svgText(kPlotLeft, 46, R"(fill="#666")", chart.subtitle);
  svg += drawAxes(chart, x, y);
  for (std::size_t i = 0; i != chart.series.size(); ++i) {
    svg += drawSeries(chart.series[i], i, x, y);
  }
  return svg + "</svg>\n";
}

} // namespace vcost::render
