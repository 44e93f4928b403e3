#pragma once

// What a formula reads its fields from: one vertex, or a candidate of a ColumnBlock in each lane.

#include "simd/dispatch.hpp"
#include "simd/scalar.hpp"
#include "vcost/column_block.hpp"
#include "vcost/error.hpp"
#include "vcost/vertex.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace vcost::simd {

/// Lanes cannot take different branches, or throw. So a lane that differs from the others waits for
/// another pass through the formula, and one that is at fault is left for a query of its own.
template <typename Real> class Vertices {
public:
  using Mask = Truth<Real>;

  Vertices(const Vertex& vertex, ColumnBlock& block, std::size_t first, const Mask& active)
      : vertex_(&vertex), block_(&block), first_(first), active_(active) {}

  /// It has the fields that do not vary.
  [[nodiscard]] const Vertex& vertex() const { return *vertex_; }
  [[nodiscard]] bool has(const FieldKey& key) const { return vertex_->has(key); }

  [[nodiscard]] Real number(const FieldKey& key) {
    return outOfLine<Real>([&] { return spread(key, vertex_->number(key).real()); });
  }
  /// The field, given what it is in `vertex`.
  [[nodiscard]] Real spread(const FieldKey& key, double value) {
    const std::span<const std::uint64_t> column = block_->column(key);
    if (column.empty()) {
      return value;
    }
    const Real values = Real::load(column.subspan(first_));
    require(values >= 0);
    return values;
  }
  /// A field that seldom varies. Lanes with other values wait.
  [[nodiscard]] double setting(const FieldKey& key) {
    return outOfLine<Real>([&] {
      const double first = vertex_->value(key).real();
      return block_->column(key).empty() ? first : agreeOn(spread(key, first));
    });
  }
  [[nodiscard]] bool boolean(const FieldKey& key) { return setting(key) != 0; }

  /// Whether `holds` in the lanes that go on.
  [[nodiscard]] bool branch(const Mask& holds) {
    if (!any(active_ && holds)) {
      return false;
    }
    waiting_ = waiting_ || (active_ && !holds);
    active_ = active_ && holds;
    return true;
  }
  /// `rejection` is what a lone Vertex is told otherwise.
  void require(const Mask& holds, const auto&... /*rejection*/) { active_ = active_ && holds; }
  /// For a lone Vertex, `reject` throws unless it holds.
  void demand(const Mask& holds, const auto& /*reject*/) { require(holds); }
  /// Leaves out the lanes in which a product of counts may have been rounded.
  [[nodiscard]] Real exact(const Real& count) {
    require(count >= 0 && count < Real::kCountLimit);
    return count;
  }

  void answer(const Real& cycles, const Real& flops, const Mask& isRough) {
    store(cycles, flops);
    mark(select(isRough, codeOf(ColumnBlock::Outcome::Rough), codeOf(ColumnBlock::Outcome::Usual)));
  }
  [[nodiscard]] Estimate infeasible(std::string_view /*field*/, const auto& /*problem*/) {
    mark(codeOf(ColumnBlock::Outcome::Infeasible));
    return {};
  }
  /// The same, with the Outcome that `judge(lane)` gives.
  void answerEach(const Real& cycles, const Real& flops, const auto& judge) {
    store(cycles, flops);
    const auto isActive = select(active_, 1, 0).values();
    for (std::size_t lane = 0; lane != isActive.size(); ++lane) {
      if (isActive[lane] != 0) {
        block_->outcomes[first_ + lane] = judge(lane);
      }
    }
  }

  [[nodiscard]] const Mask& waiting() const { return waiting_; }

private:
  static double codeOf(ColumnBlock::Outcome outcome) { return static_cast<double>(outcome); }

  [[nodiscard]] double agreeOn(const Real& values) {
    const double agreed = std::ranges::max(select(active_, values, 0).values());
    static_cast<void>(branch(values == agreed));
    return agreed;
  }
  void store(const Real& cycles, const Real& flops) {
    static_cast<void>(exact(cycles));
    static_cast<void>(exact(flops));
    cycles.store(active_, &block_->cycles[first_]);
    flops.store(active_, &block_->flops[first_]);
  }
  void mark(const Real& codes) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): vectors may alias anything
    codes.store(active_, reinterpret_cast<std::uint64_t*>(&block_->outcomes[first_]));
  }

  const Vertex* vertex_;
  ColumnBlock* block_;
  std::size_t first_;
  Mask active_;
  Mask waiting_ = false;
};

template <> class Vertices<double> {
public:
  explicit Vertices(const Vertex& vertex) : vertex_(&vertex) {}

  [[nodiscard]] const Vertex& vertex() const { return *vertex_; }
  [[nodiscard]] bool has(const FieldKey& key) const { return vertex_->has(key); }
  [[nodiscard]] Count number(const FieldKey& key) const { return vertex_->number(key); }
  [[nodiscard]] static double spread(const FieldKey& /*key*/, double value) { return value; }
  [[nodiscard]] double setting(const FieldKey& key) const { return number(key).real(); }
  [[nodiscard]] bool boolean(const FieldKey& key) const { return vertex_->boolean(key); }
  [[nodiscard]] static bool branch(bool holds) { return holds; }
  void require(bool holds, std::string_view field, std::string_view problem) const {
    vertex_->require(holds, field, problem);
  }
  static void demand(bool holds, const auto& reject) {
    if (!holds) {
      reject();
    }
  }
  [[nodiscard]] Estimate infeasible(std::string_view field, const auto& problem) const {
    return vertex_->infeasible(field, problem);
  }
  [[nodiscard]] static Count exact(Count count) { return count; }

private:
  const Vertex* vertex_;
};

/// Calls `formula(Vertices<Lanes>&)` for the candidates of the vertex's block.
template <std::size_t Vectors, typename Formula>
[[gnu::noinline]] void answerBlock(const Vertex& vertex, const Formula& formula) try {
  // Lanes that still wait after so many are quicker on their own.
  constexpr int kMostPasses = 8;
  ColumnBlock& block = *vertex.block();
  withWidestLanes<Vectors>([&]<typename Real>(std::type_identity<Real>) {
    static_assert(ColumnBlock::kPadding % Real::kWidth == 0);
    for (std::size_t first = 0; first < block.size(); first += Real::kWidth) {
      auto waiting = Real::Mask::firstOf(block.size() - first);
      for (int pass = 0; pass != kMostPasses && any(waiting); ++pass) {
        Vertices<Real> vertices(vertex, block, first, waiting);
        formula(vertices);
        waiting = vertices.waiting();
      }
    }
  });
} catch (const Error&) { // NOLINT(bugprone-empty-catch): its own query will name the candidate
}

/// What `formula` gives for `vertex`. It answers the vertex's block too, if there is one.
template <std::size_t Vectors = 2, typename Formula>
Estimate vectorised(const Vertex& vertex, const Formula& formula) {
  Vertices<double> one(vertex);
  const Estimate estimate = formula(one);
  if (vertex.block() != nullptr) [[unlikely]] {
    answerBlock<Vectors>(vertex, formula);
  }
  return estimate;
}

} // namespace vcost::simd
