#include "machines/ipu/planner/toolkit.hpp"

#include "core/builtin_kinds.hpp"
#include "core/instance.hpp"
#include "core/machines.hpp"
#include "core/text.hpp"

#include <boost/container/static_vector.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

namespace vcost::planner {
namespace {

/// Runs a method's own code. Whatever that throws becomes an Error that names the module.
template <typename Call> auto blaming(const Declared<Method>& method, const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    throw error.within(methodContext(method.name, method.module));
  } catch (const std::exception& failure) {
    throw Error(ErrorCode::EstimatorFailed, printable(failure.what()))
        .within(methodContext(method.name, method.module));
  } catch (...) {
    throw Error(ErrorCode::EstimatorFailed, "it threw something that is no exception")
        .within(methodContext(method.name, method.module));
  }
}

void checkVariant(const Method::Variant& variant, const VertexType& vertex) {
  constexpr Count kLargestGrain = 4096;
  const auto [groups, inChannels, outChannels] = variant.grains;
  if (std::min({groups, inChannels, outChannels, variant.macsPerCycle}) == 0 ||
      std::max({groups, inChannels, outChannels}) > kLargestGrain) {
    throw Error(
        ErrorCode::BadDeclaration,
        fmt::format("the grains of {} must be from 1 to {}, and its macsPerCycle at least 1",
                    vertex.name(), kLargestGrain.value()));
  }
}

/// Whether it runs on a whole device, or leaves that open in the namespace of a kind of machine.
bool isForAnotherKind(const Registry& registry, const VertexType& vertex) {
  if (!detail::Instance::of(vertex).frame.takesAnyUnit) {
    return vertex.runsOn() == RunsOn::Device;
  }
  const std::string space = vertex.name().substr(0, vertex.name().find("::"));
  return space == kGpuKind ||
         (space != kIpuKind && !Machines(registry).kind(space)->module.empty());
}

/// Whether a method failed only because it was asked about an IPU.
bool isForAnotherKind(const Registry& registry, const Method& method, const Error& failure) {
  const std::vector<std::string> names = registry.vertices(method.family);
  return failure.code() == ErrorCode::WrongTarget ||
         (!names.empty() && isForAnotherKind(registry, registry.resolve(names.front())));
}

void checkDistinct(const std::vector<Convolver>& all) {
  const Convolver& added = all.back();
  for (const Convolver& earlier : all) {
    if (&earlier != &added && earlier.isNamed(added.vertex, added.variant.grains.inChannels)) {
      throw Error(ErrorCode::BadDeclaration,
                  fmt::format("{} is offered twice with the same grain of input channels, first by "
                              "module {}",
                              added.vertex, inQuotes(earlier.method.module)));
    }
  }
}

void addConvolvers(std::vector<Convolver>& all, const Registry& registry, const Target& target,
                   Types types, const Declared<Method>& method) {
  const Count units = target.ipu().convUnits(types.input, types.partials);
  for (Method::Variant& variant : method.value->variants(target, types.input, types.partials)) {
    const std::string name = VertexName{method.value->family, variant.arguments}.text();
    if (variant.convUnits > units || (variant.optional && !registry.contains(name))) {
      continue;
    }
    if (const VertexType vertex = registry.resolve(name); !isForAnotherKind(registry, vertex)) {
      checkVariant(variant, vertex);
      all.emplace_back(registry, target, name, method, std::move(variant));
      checkDistinct(all);
    }
  }
}

std::vector<Convolver> convolversFor(const Registry& registry, const Target& target, Types types) {
  std::vector<Convolver> all;
  for (const Declared<Method>& method : declaredIn(registry, kPlannerMethods)) {
    try {
      blaming(method, [&] { addConvolvers(all, registry, target, types, method); });
    } catch (const Error& error) {
      if (!isForAnotherKind(registry, *method.value, error)) {
        throw;
      }
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const Convolver& a, const Convolver& b) {
    return a.variant.macsPerCycle > b.variant.macsPerCycle;
  });
  return all;
}

Kernel reduceKernel(const Registry& registry, const Target& target, Type partials, Type result) {
  return {registry,
          target,
          fmt::format("poplin::ReduceAdd<{},{},false,false>", spelling(result), spelling(partials)),
          {"out", "numPartials"}};
}

Kernel addKernel(const Registry& registry, const Target& target, Type type) {
  return {registry,
          target,
          fmt::format("popops::ScaledAddSupervisor<{0},{0},{0},false>", spelling(type)),
          {"A"}};
}

} // namespace

Kernel::Kernel(const Registry& registry, const Target& target, std::string_view name,
               std::vector<std::string> varyingFields, Fields fixedFields)
    : vertex(registry.resolve(name).name()), varying(std::move(varyingFields)),
      fixed(std::move(fixedFields)), bound(registry.bind(name, target, varying, fixed)) {}

Convolver::Convolver(const Registry& registry, const Target& target, std::string_view name,
                     Declared<Method> source, Method::Variant chosen)
    : Kernel(registry, target, name, blockFieldNames(*source.value), source.value->fixedFields),
      method(std::move(source)), variant(std::move(chosen)) {}

bool Convolver::suits(const Shape& shape) const {
  const auto& declared = method.value->suits;
  return declared ? blaming(method, [&] { return declared(shape); }) : shape.dims.empty();
}

Count Convolver::copies(const Method::Block& block) const {
  const auto& declared = method.value->copies;
  if (!declared) {
    return 1;
  }
  return blaming(method, [&] {
    const Count count = declared(block);
    if (count == 0) {
      throw Error(ErrorCode::BadDeclaration, "'copies' must be at least 1", "copies");
    }
    return count;
  });
}

Result Convolver::estimate(const Method::Block& block) const {
  return blaming(method, [&] {
    boost::container::static_vector<Value, detail::kMaxFields> values;
    boost::container::static_vector<ValueView, detail::kMaxFields> views;
    for (const Method::BlockField& field : method.value->fields) {
      views.push_back(values.emplace_back(field.value(block)).view());
    }
    return bound.apply({views.data(), views.size()});
  });
}

Fields Convolver::fields(const Method::Block& block) const {
  return blaming(method, [&] {
    Fields all = fixed;
    for (const Method::BlockField& field : method.value->fields) {
      all.emplace_back(field.name, field.value(block));
    }
    return all;
  });
}

Toolkit::Toolkit(const Registry& registry, const Target& target, Types types)
    : convolvers(convolversFor(registry, target, types)),
      peakMacs(max(target.ipu().macsPerTileCycle(types.input, types.partials),
                   convolvers.empty() ? 0 : convolvers.front().variant.macsPerCycle)),
      reduceToPartials(reduceKernel(registry, target, types.partials, types.partials)),
      reduceToOutput(reduceKernel(registry, target, types.partials, types.output)),
      addPartials(addKernel(registry, target, types.partials)),
      addOutput(addKernel(registry, target, types.output)) {
  if (types.partials != types.output) {
    cast.emplace(
        registry, target,
        fmt::format("popops::Cast1D<{},{}>", spelling(types.partials), spelling(types.output)),
        std::vector<std::string>{"numElems"});
  }
}

} // namespace vcost::planner
