#pragma once

#include "vcost/target.hpp"

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost {

/// The declaration of one key of a target. Every target of its kind is checked against it.
///
///     TargetKey(TargetKey::Domain::Whole, "lanes", "Vector lanes").between(1, 4096).byDefault(64)
struct TargetKey {
  enum class Domain : std::uint8_t {
    Whole,
    PowerOfTwo,
    Real,
    Boolean,
    Text,
    Any, ///< A number, a boolean, a text, or a list of those.
  };

  /// A name that ends in '.', such as "latency.", stands for a group of optional keys.
  TargetKey(Domain keyDomain, std::string_view keyName, std::string_view keyMeaning);

  /// Bounds a number, which is otherwise any that is not negative.
  TargetKey&& between(double lowest, double highest) &&;
  /// Limits a text to these words.
  TargetKey&& among(std::vector<std::string> words) &&;
  TargetKey&& optional() &&;
  template <typename Value> TargetKey&& byDefault(const Value& value) && {
    defaultValue.emplace(name, value);
    return std::move(*this).optional();
  }

  Domain domain;
  bool required = true;
  double least = 0;
  double most = std::numeric_limits<double>::max();
  std::string name;
  std::string meaning; ///< With the unit.
  std::vector<std::string> choices;
  std::optional<Setting> defaultValue;
};

/// A kind of machine, for `Registry::addKind`. Only `name` is needed.
struct MachineKind {
  /// What its targets give as `kind`, and the namespace of the vertices that price its networks.
  std::string name;
  /// Its keys beyond the common ones (docs/targets.md). To require a common key such as
  /// `memoryBytesPerSecond`, or to give it a default, declare it again.
  std::vector<TargetKey> keys{};
  /// Keys that follow from the others. They are read like the rest, but are not saved, and yield to
  /// what a target sets itself. It may throw BadTarget, to refuse keys that contradict each other.
  /// Networks and reports use four of them:
  ///
  /// - `matrixFlopsPerSecond.TYPE`;
  /// - `vectorFlopsPerSecond`, the peak of the work that is no matrix product;
  /// - `runtime`, the name of the one that runs a network by default;
  /// - `cores`, a text such as "132 SMs".
  std::function<Settings(const Target&)> derive{};
};

} // namespace vcost
