#pragma once

// The handles that several files use.

#include "c/errors.hpp"
#include "vcost/registry.hpp"
#include "vcost/work/graph.hpp"

struct VcostRegistry : vcost::Registry {};

struct VcostGraph {
  vcost::model::Graph builder;
};

namespace vcost::c {

/// A VcostTarget is a Target under another name, so a callback is lent one without a copy.
inline const VcostTarget* handleOf(const Target& target) {
  return reinterpret_cast<const VcostTarget*>(&target);
}
inline const Target& targetOf(const VcostTarget* target) {
  return need(reinterpret_cast<const Target*>(target), "target");
}

} // namespace vcost::c
