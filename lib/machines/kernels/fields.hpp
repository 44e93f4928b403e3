#pragma once

// Which of a kernel's fields an estimator takes.

#include "machines/kernels/kernel.hpp"

namespace vcost::model {

/// An estimator that declares no fields may ignore any, so it is probed: only one that reads this
/// number refuses a boolean in its place.
[[nodiscard]] bool isTaken(const VertexType& vertex, const Fields& fields, std::string_view name,
                           const Target& target);
/// Leaves the fields that a vertex takes. One that declares none is probed only for those whose
/// effect can be added afterwards.
void keepTaken(const VertexType& vertex, Fields& fields, const Target& target);
/// Adds a field for each part that is not zero.
void addExtraFields(Fields& fields, const Extra& extra);
/// Tells a vertex how many bytes are on the chip or, if it has only a field for all its bytes,
/// takes them from that. False if it has neither.
[[nodiscard]] bool tellOfChip(const VertexType& vertex, Fields& fields, Count resident,
                              const Target& target);

/// What an estimator that is given only these fields does not know of a kernel.
struct Untold {
  Untold(const Kernel& kernel, const Fields& fields);

  Extra extra;
  /// Without the extra ones: what the kernel moves, and what the estimator takes it to move.
  Count bytes;
  Count assumedBytes;
  std::vector<std::string_view> missing;
};

/// The vertex, with the fields that give its size.
[[nodiscard]] std::string planOf(const std::string& vertex, const Fields& fields);

} // namespace vcost::model
