#include "commands/peak.hpp"

#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "io/query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace vcost::commands {
namespace {

constexpr const char* kMatrixUnits = "matrix units'";

/// The peak of a tile's conv units, for the first floating type among `arguments`.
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

/// Unlike `Target::matrixRate`, this knows f6, which is no Element.
std::optional<double> statedRate(const std::string& type, const Target& target) {
  const Setting* rate = detail::TargetData::of(target).find(std::string(kMatrixRateGroup) + type);
  return rate == nullptr ? std::nullopt : std::optional(rate->number);
}

/// The type as which the matrix units take a vertex: its own, or one to which it is converted.
std::string typeRunAs(const VertexType& vertex, const std::string& type, const Target& target) {
  std::vector<std::string> types;
  if (type == "f4" || type == "f6" || type == "f8") {
    types = {type, "f8", "f16"};
  } else if (type == "s2" || type == "s4" || type == "s8") {
    types = {type, "s8", "f16"};
  } else if (type == "f32" && !vertex.name().starts_with(target.kind() + "::")) {
    types = {"tf32"}; // A kind's own vertices tell the two apart. XLA's use it where they can.
  }
  const auto found = std::ranges::find_if(
      types, [&](const std::string& each) { return statedRate(each, target).has_value(); });
  return found == types.end() ? type : *found;
}

std::optional<Peak> devicePeak(const std::string& type, const Target& target) {
  const std::optional<Element> element = parseElement(type);
  const std::optional<double> matrix = statedRate(type, target);
  const double rate = element ? target.peakRate(*element) : matrix.value_or(0);
  if (rate == matrix || (rate != 0 && element == Element::F64)) {
    return Peak{rate / target.clockHz(), matrix ? kMatrixUnits : "FPUs'", type};
  }
  const std::optional<double> fpus = target.number("vectorFlopsPerSecond");
  return fpus ? std::optional(Peak{*fpus / target.clockHz(), "FPUs'", "f32"}) : std::nullopt;
}

} // namespace

std::optional<Peak> peakFor(const VertexType& vertex, const Result& result, const Target& target) {
  const Arguments& arguments = vertex.arguments();
  if (result.runsOn != RunsOn::Device) {
    return tilePeak(target.ipu(), arguments);
  }
  // A product's type comes first, but for that of a recurrence, which follows its rule.
  const std::size_t typeAt = vertex.family().name.ends_with("::StateSpace") ? 1 : 0;
  const std::string type = typeAt < arguments.size() ? rateNameOf(arguments[typeAt]) : "";
  std::optional<Peak> peak = devicePeak(typeRunAs(vertex, type, target), target);
  const bool isOwnRate =
      peak && peak->owner == kMatrixUnits && (peak->type == type || type == "f32");
  // If the rate is only a guess for this type, a figure above it shows that the guess is wrong.
  if (result.flops == 0 ||
      (peak && !isOwnRate && io::flopsPerCycle(result, target) > peak->flopsPerCycle)) {
    return std::nullopt;
  }
  return peak;
}

std::optional<std::string> peakWarning(const VertexType& vertex, const Result& result,
                                       const Target& target) {
  constexpr double kRounding = 1.005;
  // A tile's estimator that passes the peak says so itself.
  const bool isSaid = result.doubtful && result.runsOn != RunsOn::Device;
  const std::optional<Peak> peak = isSaid ? std::nullopt : peakFor(vertex, result, target);
  const double share = peak ? io::flopsPerCycle(result, target) / peak->flopsPerCycle : 0;
  if (!peak || share <= kRounding) {
    return std::nullopt;
  }
  return fmt::format(
      "the figure is {:.0f}% of the {} peak for {}, so it counts too few cycles or too many flops",
      100 * share, peak->owner, peak->type);
}

} // namespace vcost::commands
