#pragma once

#include "frontends/onnx/shapes/operands.hpp"

#include <map>

namespace vcost::model::shapes {

/// A letter, or below zero an axis of the ellipsis, counted from its end.
using Subscript = int;

/// The equation of an Einsum, with a subscript for every axis.
struct Equation {
  /// One for each input.
  std::vector<std::vector<Subscript>> terms;
  std::vector<Subscript> result;
  /// After broadcasting.
  std::map<Subscript, std::int64_t> extents;
};

[[nodiscard]] Equation equationOf(const Inputs& op);

} // namespace vcost::model::shapes
