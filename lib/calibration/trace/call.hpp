#pragma once

#include "calibration/trace/events.hpp"
#include "io/json.hpp"
#include "vcost/network.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace vcost::calibration::trace {

using model::volumeOf;
using Extents = model::Shape;

/// The members of an event's "args" that a `Call` reads.
inline constexpr auto kArgumentKeys = std::to_array<std::string_view>(
    {"Input Dims", "Input type", "Input Strides", "Concrete Inputs", "Collective name",
     "In msg nelems", "Out msg nelems", "Group size", "dtype"});

/// Throws BadInput, with the reason why an operator gives no measurement.
[[noreturn]] void leaveOut(std::string_view reason);

/// Reads "c10::BFloat16", "long int" or "Float".
[[nodiscard]] Element elementNamed(std::string_view name);

/// The recorded arguments of an operator, by their position in its schema. Asking for what was not
/// recorded, or makes no sense, throws an Error.
class Call {
public:
  explicit Call(const Event& event);

  [[nodiscard]] io::Json member(std::string_view key) const { return root_.at(key); }

  /// Empty for a scalar, and for an argument that was left out.
  [[nodiscard]] Extents shape(std::size_t position) const;
  [[nodiscard]] Extents shape(std::size_t position, std::size_t rank) const;
  [[nodiscard]] Element type(std::size_t position) const;
  /// Without the repeats of an expanded tensor. Zero if its shape is empty.
  [[nodiscard]] Count storedBytes(std::size_t position) const;

  /// Whether the trace has the values of scalars, as those of PyTorch 2.1 and later do.
  [[nodiscard]] bool hasValues() const { return root_.find("Concrete Inputs").has_value(); }
  /// A number, a boolean or a list of numbers; empty for None.
  [[nodiscard]] std::vector<std::int64_t> values(std::size_t position) const;
  [[nodiscard]] std::int64_t value(std::size_t position) const;

private:
  [[nodiscard]] std::optional<io::Json> entry(std::string_view key, std::size_t position) const;

  io::JsonParser parser_;
  io::Json root_;
};

} // namespace vcost::calibration::trace
