#pragma once

#include "vcost/argument.hpp"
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
    adopt<Stored<Callable>>(decltype(detail::signatureOf(std::declval<Callable>())){});
  }

  /// As `Estimator(function)`, but the call is inlined.
  template <auto Function> [[nodiscard]] static Estimator of() {
    Estimator estimator;
    estimator.adopt<Inlined<Function>>(decltype(detail::signatureOf(Function)){});
    return estimator;
  }

  explicit operator bool() const noexcept { return call_ != nullptr; }

private:
  friend class BoundEstimator;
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
  static Result complete(const Result& result, const Vertex& /*vertex*/,
                         const detail::Frame& /*frame*/) {
    return result;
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
    // Member by member: a wide copy of what was just stored in parts stalls the processor.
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

  template <typename Holder, typename Machine, typename... Parameter, std::size_t... Position>
  static Result invoke(const void* state, const detail::Query& query, const Target& target,
                       std::index_sequence<Position...> /*positions*/) {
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

  /// Flattened, so that reading the fields and the formula become one function.
  template <typename Holder, typename Machine, typename... Parameter>
  [[gnu::flatten]] static Result call(const void* state, const detail::Query& query,
                                      const Target& target) {
    return invoke<Holder, Machine, Parameter...>(state, query, target,
                                                 std::index_sequence_for<Parameter...>{});
  }

  template <typename Holder, typename Machine, typename... Parameter>
  void adopt(detail::Signature<Machine, Parameter...> /*signature*/) {
    static constexpr std::array<detail::ArgumentNeed, sizeof...(Parameter)> kNeeds{
        detail::needOf<Parameter>()...};
    argumentNeeds_ = kNeeds;
    machineNeed_ = detail::machineNeedOf<Machine>();
    call_ = call<Holder, Machine, Parameter...>;
  }

  Result (*call_)(const void*, const detail::Query&, const Target&) = nullptr;
  std::shared_ptr<const void> state_;
  std::span<const detail::ArgumentNeed> argumentNeeds_;
  detail::MachineNeed machineNeed_ = detail::MachineNeed::Any;
};

} // namespace vcost
