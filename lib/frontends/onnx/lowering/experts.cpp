// A mixture of experts: each token goes through the few networks that score best for it.

#include "frontends/onnx/lowering/standard.hpp"
#include "work/operations.hpp"

namespace vcost::model::lowering {
namespace {

using work::Op;

/// The inputs that hold the weights of each expert's first layer, its last, and its gate.
struct ExpertInputs {
  std::size_t up;
  std::size_t down;
  std::size_t gate;
  /// How far behind its weights a bias comes.
  std::size_t biasOffset;
};

Lowering mixing(ExpertInputs at) {
  return [at](const Site& site) {
    const shapes::Inputs op = inputsAt(site);
    const Type type = site.typeOf(site.input());
    const Count hidden = op.shape(0, 1).back();
    const Count tokens = site.input().elements() / hidden;
    const Count experts = op.shape(at.up, 3).front();
    const Count chosen = op.positive("k", 1);
    shapes::require(chosen <= experts, "'k' is more than there are experts");
    const Count rows = tokens * chosen;
    const Count busy = busyExperts(experts, chosen, tokens);
    const bool isPacked = site.input(at.up).kind != Tensor::Kind::Float;
    const Count bits = isPacked ? min(op.positive("expert_weight_bits", 4), 8) : 0;

    // Versions differ in the order of the weights' axes, but not in their number.
    const auto widthOf = [&](std::size_t input) {
      const Count weights = site.input(input).elements();
      return max((isPacked ? weights * 8 / bits : weights) / (experts * hidden), 1);
    };
    const auto layer = [&](std::size_t input, Count k, Count n) {
      work::Product product = matmulProduct(type, busy, ceilDiv(rows, busy), k, n);
      product.macs = rows * k * n;
      product.weightBits = static_cast<unsigned>(bits.value());
      const work::Map bias{Op::Add, type, rows * n, busy * n, true};
      return site.hasInput(input + at.biasOffset) ? Work{product, bias} : Work{product};
    };
    const Count inner = widthOf(at.down);
    const std::string activation = site.node->text("activation_type", "relu");

    Work steps{work::Rows{.type = type, .rows = tokens, .columns = experts},
               work::Reduce{work::Reduce::Kind::IndexOfExtreme, type, rows, experts},
               work::Gather{type, rows, hidden}};
    steps = steps + layer(at.up, hidden, widthOf(at.up));
    if (site.hasInput(at.gate)) {
      steps = steps + layer(at.gate, hidden, widthOf(at.gate));
    }
    steps = steps + functionWork(activation == "swiglu" ? "Swish" : activation, type, rows * inner);
    if (site.hasInput(at.gate) || widthOf(at.up) != inner) {
      steps.emplace_back(work::Map{Op::Multiply, type, rows * inner, rows * inner});
    }
    return steps + layer(at.down, inner, hidden) +
           Work{work::Map{Op::Multiply, type, rows * hidden, rows},
                work::Reduce{work::Reduce::Kind::Sum, type, tokens * hidden, chosen}};
  };
}

} // namespace

void addExperts(Lowerings& table) {
  table["com.microsoft.MoE"] = mixing({.up = 2, .down = 4, .gate = 6, .biasOffset = 1});
  table["com.microsoft.QMoE"] = mixing({.up = 2, .down = 5, .gate = 8, .biasOffset = 2});
}

} // namespace vcost::model::lowering
