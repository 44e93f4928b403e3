// The search for an extreme value and its class: a gather stage over chunks of the input, then
// sparse stages over the winners. Floating types have assembly kernels, and integers compiled ones.

#include "common/loops.hpp"
#include "popnn/families.hpp"

#include <fmt/core.h>

namespace vcost::popnn {
namespace {

using namespace ipu;

constexpr Count kAssemblyCompare = 3;
constexpr Count kCompiledCompare = 6;

/// The first element is the best so far, and each of the others is compared with it.
Count assemblySearchCycles(const Vertex& v, std::string_view field, Count elements) {
  v.require(elements > 0, field, "must be at least 1: an empty input has no extreme value");
  return kAssemblyCompare * (elements - 1);
}

Estimate classGather(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSupervisor = 9;
  constexpr Count kAssemblySetup = 30;
  constexpr Count kCompiledSetup = 22;
  constexpr Count kCompiledPerChunk = 25;
  const Count elements = v.number("size");
  const Count chunk = v.number("workerSize");
  if (const Count least = ceilDiv(elements, ipu.workerContexts); chunk < least) {
    v.reject("workerSize", fmt::format("must be at least {} for the workers to cover {} elements",
                                       least.value(), elements.value()));
  }
  const Count worker = isFloating(type)
                           ? kAssemblySetup + assemblySearchCycles(v, "size", min(chunk, elements))
                           : kCompiledSetup + ceilDiv(elements, chunk) *
                                                  (kCompiledPerChunk + kCompiledCompare * chunk);
  return {.cycles = onAllWorkers(ipu, kSupervisor, worker),
          .flops = flopsIfFloating(type, elements)};
}

template <bool CountsFlops>
Estimate classSparse(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  constexpr Count kAssemblySetup = 27;
  constexpr Count kCompiledSetup = 23;
  const Count elements = v.number("activations");
  return {.cycles = isFloating(type)
                        ? kAssemblySetup + assemblySearchCycles(v, "activations", elements)
                        : kCompiledSetup + kCompiledCompare * elements,
          .flops = when(CountsFlops, flopsIfFloating(type, elements))};
}

/// How one direction of the search is spelled.
struct Extreme {
  std::string_view inFamily;
  std::string_view adjective;
  std::string_view valueEdge;
  std::string_view indexEdge;
};

constexpr Extreme kLargest{"Max", "largest", "maxValue", "maxIndex"};
constexpr Extreme kSmallest{"Min", "smallest", "minValue", "minIndex"};

Combinations classLabelTypes() { return oneOf(Type::Int, Type::UnsignedInt); }

Family classGatherFamily(const Extreme& extreme) {
  return {
      .name = fmt::format("popnn::Reduce{}ClassGather", extreme.inFamily),
      .summary = fmt::format("Finds the {} value and its index in each worker's chunk of a vector",
                             extreme.adjective),
      .parameters = {"type", "labelType"},
      .combinations =
          [] {
            return oneOf(Type::Half, Type::Float, Type::Int, Type::UnsignedInt) * classLabelTypes();
          },
      .fields =
          FieldSpecs{
              field::number("size", "Elements to search").forExample(1024),
              field::number("workerSize", "Elements in each worker's chunk")
                  .atLeast(1)
                  .forExample(256),
              field::number("activations", "Input values").sameAs("size"),
              field::signedNumber("index", "The class of the first element").optional(),
              field::number(extreme.valueEdge, "Values found, one for each chunk").optional(),
              field::number(extreme.indexEdge, "Classes found, one for each chunk").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"With integers, the chunks are charged one after another, each as if it were full, "
                "and every worker pays for them all."},
      .estimator = Estimator::of<classGather>(),
  };
}

template <bool CountsFlops> Family classSparseFamily(const Extreme& extreme) {
  Family family{
      .name = fmt::format("popnn::Reduce{}ClassSparse", extreme.inFamily),
      .summary =
          fmt::format("Finds the {} of some labelled values, on one worker", extreme.adjective),
      .parameters = {"type", "labelType"},
      .combinations =
          [] { return oneOf(Type::Float, Type::Int, Type::UnsignedInt) * classLabelTypes(); },
      .fields = FieldSpecs{field::number("activations", "Elements to search"),
                           field::number("labels", "Their classes").sameAs("activations"),
                           field::real(extreme.valueEdge, "The value found").optional(),
                           field::signedNumber(extreme.indexEdge, "Its class").optional()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<classSparse<CountsFlops>>(),
  };
  if (!CountsFlops) {
    family.slips = {"Comparisons are not counted as flops, though the search for a minimum counts "
                    "them."};
  }
  return family;
}

} // namespace

void addArgMinMax(Registry& registry) {
  registry.add(classGatherFamily(kLargest));
  registry.add(classGatherFamily(kSmallest));
  registry.add(classSparseFamily<false>(kLargest));
  registry.add(classSparseFamily<true>(kSmallest));
}

} // namespace vcost::popnn
