#pragma once

// PopLibs has only a constant for some vertices that are written in plain C++. Their figures here
// count the operations on the longest path through the source, so they are rough.

#include "vcost/estimate.hpp"
#include "vcost/family.hpp"
#include "vcost/vertex.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <string_view>
#include <utility>

namespace vcost::popnn {

/// A sum of two probabilities that are held as logarithms, which needs an exp and a log. These are
/// the figures of PopLibs' formula for the CTC loss.
inline constexpr Count kLogAddCycles = 16;
inline constexpr Count kLogAddFlops = 6;

/// A stretch of scalar code, which a worker issues one instruction at a time.
struct Operations {
  Count loads = 0;
  Count stores = 0;      ///< Of whole words.
  Count valueStores = 0; ///< Of the vertex's floating-point type.
  Count integer = 0;     ///< With comparisons and conversions.
  Count branches = 0;
  Count floating = 0;
  Count divisions = 0;
  Count logAdds = 0;

  [[nodiscard]] constexpr Count cycles(Type type) const {
    constexpr Count kDivision = 5;  // An element's share of popops' loop.
    constexpr Count kHalfStore = 3; // Its word is read, merged and written back.
    return loads + stores + valueStores * (type == Type::Half ? kHalfStore : 1) + integer +
           branches + floating + kDivision * divisions + kLogAddCycles * logAdds;
  }
  [[nodiscard]] constexpr Count flops() const {
    return floating + divisions + kLogAddFlops * logAdds;
  }
};

/// A vertex with one loop that matters.
struct CompiledLoop {
  Operations once;
  Operations eachPass{};

  [[nodiscard]] Estimate of(const Vertex& v, Count passes, Type type) const {
    return {.cycles = v.part("outside the loop", once.cycles(type)) +
                      v.part("loop", passes * eachPass.cycles(type)),
            .flops = once.flops() + passes * eachPass.flops()};
  }
};

/// PopLibs' constant, for a query that lacks the `needed` fields.
[[nodiscard]] inline Estimate withoutWork(const Vertex& v, Count constant,
                                          std::string_view needed) {
  if (Explanation* explanation = v.explanation(); explanation != nullptr) {
    explanation->warnings.push_back(fmt::format(
        "the figure is a placeholder, PopLibs' constant; give {} for an estimate", needed));
  }
  return {.cycles = constant, .fidelity = Fidelity::Placeholder};
}

/// Completes the declaration of such a vertex.
template <auto Formula> [[nodiscard]] Family compiledFamily(Family family) {
  family.summary += ", on one worker. Without its work, a placeholder";
  family.runsOn = RunsOn::Worker;
  family.fidelity = Fidelity::Rough;
  family.estimator = Estimator::of<Formula>();
  return family;
}

/// A number that gives such a vertex its work.
[[nodiscard]] inline FieldSpec workField(std::string_view name, std::string_view meaning,
                                         std::uint64_t example) {
  return field::number(name, meaning).optional().forExample(example);
}

} // namespace vcost::popnn
