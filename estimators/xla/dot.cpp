#include "xla/dot.hpp"

#include "xla/dot_peak.hpp"
#include "xla/dot_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <mutex>

namespace vcost::xla {
namespace {

/// Indexes the rows on first use, so that other families do not wait for it.
class LazyDotTable {
public:
  explicit LazyDotTable(std::shared_ptr<const Tables> tables) : tables_(std::move(tables)) {}

  [[nodiscard, gnu::noinline]] const DotTable& get() const {
    std::call_once(indexed_, [this] {
      if (tables_ != nullptr) {
        table_ = DotTable(tables_->dots);
      }
    });
    return table_;
  }

private:
  std::shared_ptr<const Tables> tables_;
  mutable std::once_flag indexed_;
  mutable DotTable table_;
};

struct DotAnswer {
  double seconds;
  Fidelity fidelity;
  /// Whether it comes from rows of the same types, and so does not depend on the peak.
  bool isFromOwnRows = false;
  bool isOnRow = false;
};

/// As XLA's tables write it: "bf16xbf16->f32".
std::string typeKey(const DotTypes& types) {
  return fmt::format("{}x{}->{}", spelling(types.lhs), spelling(types.rhs), spelling(types.out));
}

[[gnu::cold, gnu::noinline]] void explainRoofline(Explanation& explanation, const Roofline& peak,
                                                  const DotShape& shape, const Target& target,
                                                  const DotTable& table) {
  const double compute = peak.computeSeconds(shape);
  const double memory = peak.memorySeconds(shape);
  for (const auto& [name, seconds] :
       {std::pair{"launch", peak.launchSeconds}, {"compute", compute}, {"memory", memory}}) {
    explanation.breakdown.push_back({name, std::round(seconds * target.clockHz()), "cycles"});
  }
  explanation.notes.push_back(
      fmt::format("the figure is the launch plus the longer of compute and memory; {} limits",
                  compute < memory ? "memory" : "compute"));
  const std::vector<std::string> devices = table.devices();
  explanation.warnings.push_back(fmt::format(
      "{}, so this is the roofline at peak rates, which real kernels do not reach; load "
      "profiles with matmul rows for {} (XLA's default_matmul_perf_table.txtpb has them for "
      "sm_90, sm_100 and gfx950)",
      devices.empty() ? "no matmul table is loaded"
                      : fmt::format("there are matmul rows only for {}", fmt::join(devices, ", ")),
      target.architecture()));
}

/// `grid` is null for a query that lies on a row.
[[gnu::cold, gnu::noinline]] void explainDotRows(Explanation& explanation,
                                                 const DotTable::Match& match,
                                                 const DotTypes& types, const DotGrid* grid) {
  const std::string_view device = match.device;
  const std::string held = typeKey(match.series->types());
  const std::size_t rows = match.series->size();
  explanation.notes.push_back(fmt::format("{} has {} {} for {}; this is {}", device, rows,
                                          rows == 1 ? "row" : "rows", held,
                                          grid == nullptr ? "one of them" : "fitted to them"));
  explanation.notes.emplace_back("the figure includes the launch, as the rows do");
  if (grid != nullptr) {
    const Roofline& fitted = grid->roofline();
    explanation.notes.push_back(fmt::format(
        "far from the rows: a launch of about {:.3g} us, then {:.4g} TFLOP/s and {:.4g} GB/s",
        fitted.launchSeconds * 1e6, fitted.flopsPerSecond / 1e12, fitted.bytesPerSecond / 1e9));
  }
  if (match.isOtherCard) {
    explanation.warnings.push_back(
        fmt::format("the table has no such rows for this card, so those of {} stand in", device));
  }
  if (match.series->types() != types) {
    explanation.warnings.push_back(
        fmt::format("the table has no {} rows, so its {} rows stand in, scaled by the target's "
                    "peak rates and the widths of the types",
                    typeKey(types), held));
  }
}

DotAnswer answerDot(const DotTable& table, const DotTypes& types, const DotShape& shape,
                    const Target& target, Explanation* explanation) {
  const DotTable::Match match = table.nearest(target, types);
  if (match.series == nullptr) {
    const Roofline peak = peakRoofline(target, types);
    if (explanation != nullptr) {
      explainRoofline(*explanation, peak, shape, target, table);
    }
    return {peak.launchSeconds + std::max(peak.computeSeconds(shape), peak.memorySeconds(shape)),
            Fidelity::Rough};
  }

  const bool isOwnTypes = match.series->types() == types;
  const std::optional<double> measured =
      isOwnTypes ? match.series->measuredSeconds(shape, target.clockHz()) : std::nullopt;
  const DotGrid* grid = measured ? nullptr : &match.series->grid(target, types);
  if (explanation != nullptr) {
    explainDotRows(*explanation, match, types, grid);
  }
  const Fidelity fidelity = measured ? Fidelity::Measured : Fidelity::Fitted;
  return {measured ? *measured : grid->seconds(shape),
          isOwnTypes && !match.isOtherCard ? fidelity : Fidelity::Rough, isOwnTypes,
          measured.has_value()};
}

[[gnu::cold, gnu::noinline]] std::string abovePeakWarning(const DotAnswer& answer, double share,
                                                          double peak) {
  return fmt::format("{} {:.0f}% of the target's peak of {:.4g} TFLOP/s; {}",
                     answer.isOnRow ? "this row of the table is" : "the table's rows lead to",
                     100 * share, peak / 1e12,
                     answer.isOnRow ? "it is kept, but either the row or the peak is wrong"
                                    : "the time at the peak stands in");
}

/// A measured row may pass the peak, with a warning. Nothing that is modelled does.
Estimate heldToPeak(Estimate estimate, const DotAnswer& answer, const DotPeak& peak,
                    const Target& target, Explanation* explanation) {
  const auto warn = [&](const auto& warning) {
    estimate.doubtful = true;
    if (explanation != nullptr) {
      explanation->warnings.push_back(warning());
    }
  };
  const double cyclesAtPeak = estimate.flops.real() * target.clockHz() / peak.flopsPerSecond;
  const bool isAbovePeak = estimate.cycles.real() < cyclesAtPeak;
  if (!peak.warning.empty()) {
    if (!answer.isOnRow || isAbovePeak) {
      warn([&] { return peak.warning; });
    }
    if (answer.isFromOwnRows) {
      return estimate; // Measured rows are better evidence than a guessed peak.
    }
  }
  // Less than a cycle is only rounding.
  if (answer.isOnRow ? isAbovePeak : estimate.cycles.real() + 1 < cyclesAtPeak) {
    warn([&] {
      return abovePeakWarning(answer, cyclesAtPeak / estimate.cycles.real(), peak.flopsPerSecond);
    });
    estimate.fidelity = answer.isOnRow ? answer.fidelity : Fidelity::Rough;
  }
  if (isAbovePeak && !answer.isOnRow) {
    estimate.cycles = Count::floor(cyclesAtPeak) + 1;
  }
  return estimate;
}

Estimate estimateDot(const DotTable& table, const Vertex& v, const Target& target,
                     const DotTypes& types) {
  const Count b = v.number("b");
  const Count m = v.number("m");
  const Count n = v.number("n");
  const Count k = v.number("k");
  const Count flops = 2 * b * m * n * k;
  const DotAnswer answer =
      answerDot(table, types, {b.real(), m.real(), n.real(), k.real()}, target, v.explanation());
  const Estimate estimate{.cycles =
                              std::max<Count>(1, Count::round(answer.seconds * target.clockHz())),
                          .flops = flops,
                          .fidelity = answer.fidelity};
  return heldToPeak(estimate, answer, target.view<DotPeaks>().of(types.lhs, types.rhs), target,
                    v.explanation());
}

/// The usual ones, for `list`. Any others are accepted too.
Combinations usualDotTypes() {
  using enum ElementType;
  const Combinations quarters = oneOf(F8E4M3FN, F8E5M2);
  return only(BF16, BF16) * oneOf(BF16, F32) + only(F16, F16) * oneOf(F16, F32) +
         only(F32, F32, F32) + only(F64, F64, F64) + only(S8, S8) * oneOf(S8, S32) +
         quarters * quarters * (quarters + oneOf(BF16, F16, F32));
}

std::optional<Arguments> anyThreeTypes(const Arguments& typed) {
  Arguments types;
  for (const Argument& argument : typed) {
    const std::optional<ElementType> type = elementTypeNamedBy(argument);
    if (!type) {
      return std::nullopt;
    }
    types.emplace_back(*type);
  }
  return types.size() == 3 ? std::optional(types) : std::nullopt;
}

} // namespace

Family dotFamily(std::shared_ptr<const Tables> tables) {
  return {
      .name = "xla::Dot",
      .summary = "A batch of matrix products with its launch, from a loaded table of measurements "
                 "or else the roofline",
      .parameters = {"lhs", "rhs", "out"},
      .combinations = usualDotTypes,
      .accepts = anyThreeTypes,
      .fields =
          FieldSpecs{
              field::number("b", "Products in the batch").atLeast(1).byDefault(1),
              field::number("m", "Rows of the left matrix").atLeast(1).forExample(1024),
              field::number("n", "Columns of the right matrix").atLeast(1).forExample(4096),
              field::number("k", "The extent that is summed over").atLeast(1).forExample(512),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator =
          [table = std::make_shared<const LazyDotTable>(std::move(tables))](
              const Vertex& v, const Target& target, ElementType lhs, ElementType rhs,
              ElementType out) {
            return estimateDot(table->get(), v, target, {.lhs = lhs, .rhs = rhs, .out = out});
          },
  };
}

} // namespace vcost::xla
