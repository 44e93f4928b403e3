#pragma once

// The words and figures that the forms of a network's report have in common.

#include "commands/model/network_report.hpp"

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands {

struct NamedPhase {
  /// In JSON and CSV, and on a machine that runs no kernels.
  std::string_view key;
  std::string_view ofKernels;
  std::uint64_t planner::Phases::* cycles;

  [[nodiscard]] std::string_view nameIn(const model::NetworkCost& cost) const {
    return cost.runtime.empty() ? key : ofKernels;
  }
};

inline constexpr NamedPhase kMovingData{"exchange", "memory", &planner::Phases::exchange};
inline constexpr std::array<NamedPhase, 5> kNamedPhases{{
    {"compute", "compute", &planner::Phases::compute},
    kMovingData,
    {"reduction", "collectives", &planner::Phases::reduction},
    {"rearrangement", "rearrangement", &planner::Phases::rearrangement},
    {"sync", "launch", &planner::Phases::sync},
}};

/// The `most` longest of the phases that take any time: "memory 71.2%, compute 20.1%".
[[nodiscard]] std::string phasesText(const planner::Phases& phases, const model::NetworkCost& cost,
                                     std::size_t most);

struct MemoryPart {
  std::string_view key;
  std::uint64_t model::Memory::* bytes;
};

inline constexpr std::array<MemoryPart, 8> kMemoryParts{{
    {"weights", &model::Memory::weights},
    {"cache", &model::Memory::cache},
    {"gradients", &model::Memory::gradients},
    {"optimizer", &model::Memory::optimizer},
    {"savedActivations", &model::Memory::savedActivations},
    {"logits", &model::Memory::logits},
    {"activations", &model::Memory::activations},
    {"temporaries", &model::Memory::temporaries},
}};

struct GenerationFigure {
  /// In JSON and CSV, and for a plot.
  std::string_view key;
  std::string_view label;
  /// The same, over a column.
  std::string_view heading;
  double model::GenerationTimes::* value;
  bool isTime = true;
};

inline constexpr GenerationFigure kFirstToken{"firstTokenSeconds", "first token", "first token",
                                              &model::GenerationTimes::firstTokenSeconds};
inline constexpr GenerationFigure kLaterToken{"secondsPerToken", "each later token", "later token",
                                              &model::GenerationTimes::secondsPerToken};
inline constexpr GenerationFigure kTokenRate{"tokensPerSecond", "tokens a second", "tokens/s",
                                             &model::GenerationTimes::tokensPerSecond, false};
inline constexpr std::array kGenerationFigures{kFirstToken, kLaterToken, kTokenRate};
inline constexpr GenerationFigure kDeviceRate{
    "tokensPerSecondPerDevice", "for each device", "per device",
    &model::GenerationTimes::tokensPerSecondPerDevice, false};
inline constexpr GenerationFigure kUserRate{"tokensPerSecondPerUser", "for each user", "per user",
                                            &model::GenerationTimes::tokensPerSecondPerUser, false};

/// The members that only a language model's result has, or only a step of training's.
void writeTimes(io::JsonWriter& json, const std::optional<model::GenerationTimes>& generation,
                const std::optional<model::TrainingTimes>& training);
void writeMemory(io::JsonWriter& json, const model::Memory& memory);
/// As a real number, if it is too large for a whole one.
[[nodiscard]] ValueView largeCount(double roughly, const std::function<Count()>& exactly);
[[nodiscard]] inline ValueView macsOf(const model::NetworkCost& cost) {
  return largeCount(cost.realMacs(), [&] { return Count(cost.macs()); });
}
[[nodiscard]] inline ValueView macsOf(Count ofLayers, const model::NetworkCost& cost) {
  return largeCount(ofLayers.real() * Count(cost.copies).real(),
                    [&] { return ofLayers * cost.copies; });
}

/// With its unit, for a cost that has such figures.
[[nodiscard]] std::string figureText(const GenerationFigure& figure,
                                     const model::NetworkCost& cost);

using Layers = std::vector<const model::Layer*>;

[[nodiscard]] Layers unmodelledLayers(const model::NetworkCost& cost);
/// Whether a node whose products could not be counted may have some.
[[nodiscard]] bool mayLackMacs(const model::NetworkCost& cost);
/// One stage that holds every layer, unless the network is split.
[[nodiscard]] std::vector<model::Stage> stagesOf(const model::NetworkCost& cost);

[[nodiscard]] double secondsOf(std::uint64_t cycles, const Target& target);

/// "1x3x224x224", "scalar" or "unknown".
[[nodiscard]] std::string shapeText(const std::optional<model::Shape>& shape);
[[nodiscard]] std::string bytesText(std::uint64_t bytes);
[[nodiscard]] std::string timeText(double seconds);
/// Four significant digits, or all of a larger whole number.
[[nodiscard]] std::string rateText(double perSecond);
[[nodiscard]] std::string_view statusText(const model::Layer& layer);
/// An unmodelled layer's zero is no estimate, so it counts as a placeholder.
[[nodiscard]] std::string_view fidelityText(const model::Layer& layer);
/// "fits in 941.6 MB", "does not fit in 941.6 MB" or "capacity unknown".
[[nodiscard]] std::string fitText(const model::Memory& memory);
/// What follows a time that cannot be taken at its word: " (partial)", " (does not fit)" or both.
[[nodiscard]] std::string caveatText(const model::NetworkCost& cost);
/// "conv1 and 3 more", of so many in all.
[[nodiscard]] std::string andMore(const std::string& first, std::size_t all);
/// "2 devices", or "8 devices: 4 stages of 2".
[[nodiscard]] std::string devicesText(const model::NetworkCost& cost);

} // namespace vcost::commands
