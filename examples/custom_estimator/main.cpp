// Registers estimators beside the built-in ones, and queries both.

#include <vcost/modules/popnn.hpp>
#include <vcost/vcost.hpp>

#include <cstdint>
#include <iostream>
#include <vector>

namespace {

using vcost::Count;
using vcost::Type;

vcost::Estimate rmsNorm(const vcost::Vertex& v, const vcost::IpuTarget& ipu, Type type,
                        bool inPlace) {
  const Count elements = v.number("data");
  if (elements > 65536) {
    return v.infeasible("data", "a tile has room for 65,536 elements");
  }
  const Count vectors = ceilDiv(elements, ipu.vectorWidth(type) * ipu.workerContexts);
  const Count worker = (inPlace ? 9 : 11) + 3 * vectors;
  return {.cycles = 20 + ipu.workerContexts * worker, .flops = 3 * elements};
}

vcost::Estimate rowSums(const vcost::Vertex& v, const vcost::IpuTarget& ipu, Type type) {
  Count cycles = 12;
  for (const Count size : v.list("rows")) {
    cycles += 5 + ceilDiv(size, ipu.vectorWidth(type)) * v.number("passes");
  }
  return {.cycles = cycles, .flops = sum(v.list("rows"))};
}

void addOwnEstimators(vcost::Registry& registry) {
  registry.add(VCOST_ESTIMATOR_ENTRY(acme, RmsNorm, rmsNorm, Type::Half, true));
  registry.add(
      VCOST_ESTIMATOR_ENTRY(acme, RmsNorm, rmsNorm, Type::Float, vcost::oneOf(false, true)));

  registry.add({
      .name = "acme::RowSums",
      .summary = "Sums each of several rows, on one worker",
      .parameters = {"type"},
      .combinations = [] { return vcost::oneOf(Type::Half, Type::Float); },
      .fields = vcost::FieldSpecs{vcost::field::list("rows", "Elements in each row").nonEmpty(),
                                  vcost::field::number("passes", "Reads of a row").byDefault(1)},
      .runsOn = vcost::RunsOn::Worker,
      .fidelity = vcost::Fidelity::Detailed,
      .estimator = rowSums,
  });
}

void run() {
  vcost::Registry registry;
  vcost::popnn::addEstimators(registry);
  registry.addModule("acme", addOwnEstimators);
  const vcost::Target ipu2 = vcost::Target::named("ipu2");

  const vcost::Result own = registry.estimate("acme::RmsNorm<half,true>", {{"data", 1000}}, ipu2);
  std::cout << "RmsNorm: " << own.cycles << " cycles\n";

  const vcost::Result sums = registry.estimate("RowSums<f32>", {{"rows", {64, 7}}}, ipu2);
  std::cout << "RowSums: " << sums.seconds(ipu2) << " s\n";

  const auto swish = registry.bind("popnn::NonLinearity1D<half,SWISH>", ipu2, {"data"});
  for (const unsigned elements : {256U, 1024U}) {
    std::cout << "swish: " << swish(elements).cycles << " cycles\n";
  }

  const std::vector<std::uint64_t> sizes{64, 128, 256, 512};
  std::vector<std::uint64_t> cycles(sizes.size());
  const vcost::ColumnResult all = swish.column({sizes}, cycles);
  std::cout << "up to " << cycles.back() << " cycles, " << spelling(all.fidelity) << '\n';
}

} // namespace

int main() {
  try {
    run();
  } catch (const vcost::Error& error) {
    std::cerr << spelling(error.code()) << ": " << error.what() << '\n';
    return 1;
  }
}
