#pragma once

#include "vcost/argument.hpp"
#include "vcost/detail/column.hpp"
#include "vcost/estimate.hpp"
#include "vcost/target.hpp"
#include "vcost/vertex.hpp"

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace vcost {

namespace detail {

class ColumnCall;
struct Dispatch;

/// What an estimator's signature asks of the target.
enum class MachineNeed : std::uint8_t { Any, Ipu, Gpu, View };
/// What an estimator's signature asks of a template argument.
enum class ArgumentNeed : std::uint8_t { Any, Integer, Boolean, Type, Enumerator };

template <typename Parameter> consteval ArgumentNeed needOf() {
  if constexpr (std::is_same_v<Parameter, bool>) {
    return ArgumentNeed::Boolean;
  } else if constexpr (std::is_same_v<Parameter, Type>) {
    return ArgumentNeed::Type;
  } else if constexpr (std::is_enum_v<Parameter>) {
    return ArgumentNeed::Enumerator;
  } else if constexpr (std::is_integral_v<Parameter> || std::is_same_v<Parameter, Count>) {
    return ArgumentNeed::Integer;
  } else {
    return ArgumentNeed::Any;
  }
}

template <typename Machine> consteval MachineNeed machineNeedOf() {
  if constexpr (std::is_same_v<Machine, Target>) {
    return MachineNeed::Any;
  } else if constexpr (std::is_same_v<Machine, IpuTarget>) {
    return MachineNeed::Ipu;
  } else {
    return std::is_same_v<Machine, GpuTarget> ? MachineNeed::Gpu : MachineNeed::View;
  }
}

template <typename Machine, typename... Parameter> struct Signature {};

template <typename R, typename Machine, typename... Parameter>
Signature<Machine, std::remove_cvref_t<Parameter>...>
    signatureOf(R (*)(const Vertex&, const Machine&, Parameter...));
template <typename R, typename Class, typename Machine, typename... Parameter>
Signature<Machine, std::remove_cvref_t<Parameter>...>
signatureOf(R (Class::*)(const Vertex&, const Machine&, Parameter...) const);
template <typename Callable>
auto signatureOf(const Callable&) -> decltype(signatureOf(&Callable::operator()));

} // namespace detail

/// A function, lambda or object with a const call operator, of the form
///
///     Estimate f(const Vertex&, const Target&, Type type, bool inPlace);
///
/// The second parameter may be the IpuTarget, the GpuTarget or any `Target::view` instead. The rest
/// are the vertex's template arguments, as bool, an integer, Count, Type, an enumeration or
/// std::string_view; trailing ones that do not matter may be left out. It may be called from
/// several threads at once.
class Estimator {
public:
  Estimator() = default;

  template <typename Callable>
    requires requires(std::decay_t<Callable> callable) { detail::signatureOf(callable); }
  Estimator(Callable callable) : state_(std::make_shared<const Callable>(std::move(callable))) {
    // One that owns a table or a script is too slow to gain from a loop of its own.
    constexpr bool kIsShort = std::is_class_v<Callable> && std::is_trivially_copyable_v<Callable>;
    adopt<Stored<Callable>, kIsShort>(decltype(detail::signatureOf(std::declval<Callable>())){});
  }

  /// As `Estimator(function)`, but the call is inlined.
  template <auto Function> [[nodiscard]] static Estimator of() {
    Estimator estimator;
    estimator.adopt<Inlined<Function>, false>(decltype(detail::signatureOf(Function)){});
    return estimator;
  }

  explicit operator bool() const noexcept { return call_ != nullptr; }

private:
  friend class BoundEstimator;
  friend class detail::ColumnCall;
  friend struct detail::Dispatch;
  friend struct detail::Instance;

  [[nodiscard]] Result run(const detail::Query& query, const Target& target) const {
    return call_(state_.get(), query, target);
  }

  template <typename Callable> struct Stored {
    static const Callable& get(const void* state) { return *static_cast<const Callable*>(state); }
  };
  template <auto Function> struct Inlined {
    static constexpr auto get(const void* /*state*/) { return Function; }
  };

  template <typename Machine> static const Machine& partOf(const Target& target) {
    if constexpr (std::is_same_v<Machine, IpuTarget>) {
      return target.ipu();
    } else if constexpr (std::is_same_v<Machine, GpuTarget>) {
      return target.gpu();
    } else if constexpr (std::is_same_v<Machine, Target>) {
      return target; // NOLINT(bugprone-return-const-ref-from-parameter): never a temporary
    } else {
      return target.view<Machine>();
    }
  }

  static Result complete(const Estimate& estimate, const Vertex& vertex,
                         const detail::Frame& frame) {
    if (vertex.isInfeasible_) {
      return frame.infeasible();
    }
    const Fidelity fidelity = estimate.fidelity.value_or(frame.fidelity);
    const bool lowered = estimate.fidelity
                             ? fidelity > frame.fidelity || fidelity == Fidelity::Placeholder
                             : frame.doubtful;
    return {estimate.cycles.value(),
            estimate.flops.value(),
            estimate.runsOn.value_or(frame.runsOn),
            fidelity,
            estimate.doubtful.value_or(vertex.replacedDoubts_) || lowered,
            frame.occupies};
  }
  static Result complete(Count cycles, const Vertex& vertex, const detail::Frame& frame) {
    return complete(Estimate{.cycles = cycles}, vertex, frame);
  }
  static Result complete(const Result& result, const Vertex& vertex, const detail::Frame& frame) {
    return vertex.isInfeasible_ ? frame.infeasible() : result;
  }

  template <typename Machine>
  static Result checkUnit(const Result& result, const detail::Frame& frame, const Target& target) {
    RunsOn runsOn = result.runsOn;
    if (!std::is_same_v<Machine, IpuTarget> && runsOn != RunsOn::Device) {
      if (frame.takesAnyUnit && runsOn == RunsOn::Tile && !target.isIpu()) {
        runsOn = RunsOn::Device;
      } else {
        static_cast<void>(target.ipu()); // Only an IPU has tiles and workers.
      }
    }
    // Member by member, since a wide load of narrow stores defeats store forwarding.
    return {result.cycles, result.flops, runsOn, result.fidelity, result.doubtful, result.occupies};
  }

  template <typename Parameter, std::size_t Position>
  static Parameter argumentOf(const detail::Frame& frame) {
    if constexpr (std::is_scalar_v<Parameter> && Position < detail::kNumberedArguments) {
      return static_cast<Parameter>(frame.numbers[Position]);
    } else {
      return frame.arguments[Position].template as<Parameter>();
    }
  }

  /// The entry points of a formula, for one query and for a column. Both are flattened, so that
  /// reading the fields and the formula become one function.
  template <typename Holder, typename Signature, typename Positions> struct Entry;

  template <typename Holder, typename Machine, typename... Parameter, std::size_t... Position>
  struct Entry<Holder, detail::Signature<Machine, Parameter...>, std::index_sequence<Position...>> {
    [[gnu::flatten]] static Result call(const void* state, const detail::Query& query,
                                        const Target& target) {
      const detail::Frame& frame = *query.frame;
      const Vertex vertex(query);
      try {
        return checkUnit<Machine>(
            complete(Holder::get(state)(vertex, partOf<Machine>(target),
                                        argumentOf<Parameter, Position>(frame)...),
                     vertex, frame),
            frame, target);
      } catch (...) {
        vertex.rethrow();
      }
    }

    /// Stops after a result whose unit, fidelity or doubt is not the family's, and returns those.
    [[gnu::flatten]] static Result loop(const void* state, const detail::Query& query,
                                        const Target& target, detail::Candidates& candidates,
                                        std::uint64_t* cycles) {
      // Nothing can change these copies, so the compiler lifts what follows from them out of the
      // loop.
      const detail::Frame frame = *query.frame;
      const detail::Candidates each = candidates;
      std::size_t i = each.next;
      try {
        // NOLINTNEXTLINE(modernize-use-auto): it is a copy or a reference
        const std::conditional_t<std::is_same_v<Machine, IpuTarget>, const IpuTarget,
                                 const Machine&>
            machine = partOf<Machine>(target);
        for (;;) {
          each.moveTo(i);
          query.assumeComplete();
          const Vertex vertex(query);
          const Result result = checkUnit<Machine>(
              complete(
                  Holder::get(state)(vertex, machine, argumentOf<Parameter, Position>(frame)...),
                  vertex, frame),
              frame, target);
          cycles[i] = result.cycles;
          if (++i == each.end || !frame.describes(result)) [[unlikely]] {
            candidates.next = i;
            return {0, 0, result.runsOn, result.fidelity, result.doubtful};
          }
        }
      } catch (...) {
        candidates.next = i;
        Vertex(query).rethrow();
      }
    }
  };

  template <typename Holder, bool HasOwnLoop, typename Machine, typename... Parameter>
  void adopt(detail::Signature<Machine, Parameter...> signature) {
    static constexpr std::array<detail::ArgumentNeed, sizeof...(Parameter)> kNeeds{
        detail::needOf<Parameter>()...};
    argumentNeeds_ = kNeeds;
    machineNeed_ = detail::machineNeedOf<Machine>();
    using Entries = Entry<Holder, decltype(signature), std::index_sequence_for<Parameter...>>;
    call_ = Entries::call;
    if constexpr (HasOwnLoop) {
      loop_ = Entries::loop;
    }
  }

  Result (*call_)(const void*, const detail::Query&, const Target&) = nullptr;
  /// Null if a column call is to use `call_`.
  Result (*loop_)(const void*, const detail::Query&, const Target&, detail::Candidates&,
                  std::uint64_t*) = nullptr;
  std::shared_ptr<const void> state_;
  std::span<const detail::ArgumentNeed> argumentNeeds_;
  detail::MachineNeed machineNeed_ = detail::MachineNeed::Any;
};

} // namespace vcost
