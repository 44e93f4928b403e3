// A small compiler with an IR of its own. It chooses fusions and a sharding by asking their cost.

#include <vcost/model.hpp>
#include <vcost/modules/gpu.hpp>

#include <iomanip>
#include <iostream>
#include <limits>
#include <string>
#include <utility>
#include <vector>

namespace {

using vcost::Element;
using namespace vcost::model;

/// It reads the result of the one before.
struct Instruction {
  std::string op;
  std::uint64_t columns = 0; ///< Of a matmul's weights.
};
using Kernel = std::vector<Instruction>;

struct Program {
  Shape input;
  std::vector<Kernel> kernels;
  /// They split the columns of the first weights between them.
  std::uint64_t devices = 1;
};

std::string textOf(const Program& program) {
  std::string text;
  for (const Kernel& kernel : program.kernels) {
    for (const Instruction& instruction : kernel) {
      text += (&instruction == &kernel.front() ? "[" : " ") + instruction.op;
    }
    text += "] ";
  }
  return text + "on " + std::to_string(program.devices);
}

Graph graphOf(const Program& program) {
  Graph graph(Mesh{{"tensor", program.devices}});
  TensorId x = graph.input(program.input, Element::Bf16);
  bool isFirstMatmul = true;
  for (const Kernel& kernel : program.kernels) {
    graph.beginKernel();
    for (const auto& [op, columns] : kernel) {
      if (op == "matmul") {
        const TensorId w = graph.weight({graph.shapeOf(x).back(), columns}, Element::Bf16);
        x = graph.matmul(x, std::exchange(isFirstMatmul, false) ? graph.shard(w, 1, "tensor") : w);
      } else {
        x = graph.map(op, {x});
      }
    }
    graph.end();
  }
  graph.output(x);
  return graph;
}

/// The program with the kernel `at` and the next as one.
Program fused(Program program, std::size_t at) {
  const auto next = program.kernels.begin() + static_cast<std::ptrdiff_t>(at + 1);
  program.kernels[at].insert(program.kernels[at].end(), next->begin(), next->end());
  program.kernels.erase(next);
  return program;
}

void report(const Program& program, const NetworkCost& cost, bool isKept) {
  std::cout << "  " << std::left << std::setw(32) << textOf(program) << std::right << std::fixed
            << std::setprecision(1) << std::setw(6) << 1e6 * cost.seconds() << " us, "
            << spelling(cost.fidelity()) << (isKept ? ": kept\n" : ": slower\n");
}

/// A greedy search: it tries each change once, and keeps those that save time.
Program optimise(const Program& start, const Coster& coster) {
  Program best;
  double bestSeconds = std::numeric_limits<double>::infinity();
  const auto keeps = [&](const Program& candidate) {
    const NetworkCost cost = coster.costOf(graphOf(candidate));
    const bool isFaster = cost.seconds() < bestSeconds;
    report(candidate, cost, isFaster);
    if (isFaster) {
      best = candidate;
      bestSeconds = cost.seconds();
    }
    return isFaster;
  };

  keeps(start);
  for (std::size_t at = 0; at + 1 < best.kernels.size();) {
    if (!keeps(fused(best, at))) {
      ++at;
    }
  }
  keeps({best.input, best.kernels, 4});
  return best;
}

} // namespace

int main() {
  vcost::Registry registry;
  vcost::gpu::addEstimators(registry);
  const Coster coster(registry, vcost::Target::named("h100"));

  for (const std::uint64_t width : {512U, 4096U}) {
    std::cout << "16 tokens of width " << width << '\n';
    const Program feedForward{{16, width},
                              {{{"matmul", 4 * width}}, {{"gelu"}}, {{"matmul", width}}}};
    const Program chosen = optimise(feedForward, coster);
    std::cout << "  chose " << textOf(chosen) << '\n';
  }
}
