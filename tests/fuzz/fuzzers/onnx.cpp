// An ONNX file: loaded with its shapes, lowered, costed and reported.

#include "fuzz/fuzzers/onnx.hpp"
#include "commands/model/network_report.hpp"
#include "fuzz/fuzzers/harness.hpp"

#include <algorithm>

namespace vcost::fuzz {
namespace {

bool holdsAllOrNone(const model::Tensor& tensor) {
  return (!tensor.integers || tensor.elements() == tensor.integers->size()) &&
         (!tensor.reals || tensor.elements() == tensor.reals->size());
}

void readOnnx(std::string_view input) {
  const model::Network network = model::loadOnnx(MemoryFile(input).path());
  claim("a folded tensor has as many elements as its shape",
        [&] { return std::ranges::all_of(network.tensors, holdsAllOrNone); });

  // Most inputs take the quickest way on.
  const bool plans = input.size() % 4 == 0 && network.nodes.size() <= 8;
  commands::NetworkReport costed = commands::reportOn(network);
  costed.setCosts(
      {model::costOf(network, builtins(), plans ? smallIpu() : h100(), {.threads = 1})});
  claim("no estimator threw", [&] {
    return std::ranges::none_of(costed.costs.front().layers, [](const model::Layer& layer) {
      return layer.plan.find("the estimator of module") != std::string::npos;
    });
  });
  if (input.size() % 8 < 2) {
    claimIsJson(commands::networkJson(costed));
    static_cast<void>(commands::networkText(costed) + commands::networkCsv(costed) +
                      commands::networkHtml(costed));
  }
}

} // namespace

Fuzzer onnxFuzzer() { return {"onnx", readOnnx, onnxSeeds, onnxMutator}; }

} // namespace vcost::fuzz
