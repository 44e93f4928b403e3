#include "commands/peak.hpp"

#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "io/query.hpp"

#include <fmt/core.h>

#include <vector>

namespace vcost::commands {
namespace {

/// That of a tile's conv units, for the first floating type among `arguments`.
std::optional<Peak> tilePeak(const IpuTarget& ipu, const Arguments& arguments) {
  for (const Argument& argument : arguments) {
    if (argument.kind() == Argument::Kind::Type && isFloating(argument.as<Type>())) {
      const auto type = argument.as<Type>();
      const Count macs =
          max(ipu.macsPerTileCycle(type, Type::Half), ipu.macsPerTileCycle(type, Type::Float));
      if (macs == 0) {
        break;
      }
      return Peak{2 * macs.real(), "tile's", std::string(spelling(type))};
    }
  }
  return std::nullopt;
}

/// The name of a type among a target's rates. XLA has more than there are elements: formats such as
/// f6e2m3fn, and unsigned integers.
std::string rateNameOf(const Argument& argument) {
  if (const std::optional<Element> element = parseElement(argument.text())) {
    return std::string(spelling(*element));
  }
  std::string name = argument.text().substr(0, argument.text().find('e'));
  if (name.starts_with('u')) {
    name.front() = 's';
  }
  return name;
}

/// The types on whose matrix units a vertex may run: its own, and then any to which it is widened.
std::vector<std::string> typesHolding(const std::string& type) {
  if (type == "f4" || type == "f6" || type == "f8") {
    return {type, "f8", "f16"};
  }
  if (type == "s2" || type == "s4" || type == "s8") {
    return {type, "s8", "f16"};
  }
  return {type};
}

std::optional<Peak> matrixPeak(const VertexType& vertex, const std::string& type,
                               const Target& target) {
  std::vector<std::string> types = typesHolding(type);
  // A kind's own vertices tell f32 from tf32. XLA's use the latter where they can.
  if (type == "f32" && !vertex.name().starts_with(target.kind() + "::")) {
    types.insert(types.begin(), "tf32");
  } else if (type == "f32" &&
             target.matrixRate(Element::F32) < target.number("vectorFlopsPerSecond")) {
    return std::nullopt; // The FPUs are the faster.
  }
  for (const std::string& each : types) {
    if (const Setting* rate =
            detail::TargetData::of(target).find(std::string(kMatrixRateGroup) + each)) {
      return Peak{rate->number / target.clockHz(), "matrix units'", each};
    }
  }
  return std::nullopt;
}

std::optional<Peak> fpuPeak(const std::string& type, const Target& target) {
  const bool isDouble = type == "f64" && target.number("f64FlopsPerSecond");
  const std::optional<double> rate =
      target.number(isDouble ? "f64FlopsPerSecond" : "vectorFlopsPerSecond");
  if (!rate) {
    return std::nullopt;
  }
  return Peak{*rate / target.clockHz(), "FPUs'", isDouble ? "f64" : "f32"};
}

} // namespace

std::optional<Peak> peakFor(const VertexType& vertex, const Result& result, const Target& target) {
  const Arguments& arguments = vertex.arguments();
  if (result.runsOn != RunsOn::Device) {
    return tilePeak(target.ipu(), arguments);
  }
  const std::string type = arguments.empty() ? "" : rateNameOf(arguments.front());
  std::optional<Peak> peak = matrixPeak(vertex, type, target);
  const bool isOwnRate = peak && (peak->type == type || type == "f32");
  peak = peak ? peak : fpuPeak(type, target);
  // A rate that only stands in for the type's is disproved by a figure above it.
  if (result.flops == 0 ||
      (peak && !isOwnRate && io::flopsPerCycle(result, target) > peak->flopsPerCycle)) {
    return std::nullopt;
  }
  return peak;
}

std::optional<std::string> peakWarning(const VertexType& vertex, const Result& result,
                                       const Target& target) {
  constexpr double kRounding = 1.005;
  const std::optional<Peak> peak = result.doubtful ? std::nullopt : peakFor(vertex, result, target);
  const double share = peak ? io::flopsPerCycle(result, target) / peak->flopsPerCycle : 0;
  if (!peak || share <= kRounding) {
    return std::nullopt;
  }
  return fmt::format(
      "the figure is {:.0f}% of the {} peak for {}, so it counts too few cycles or too many flops",
      100 * share, peak->owner, peak->type);
}

} // namespace vcost::commands
