// The passes, on valid networks made of the patterns that they look for. The first letters of an
// input choose the options. After them, each three letters add a pattern and name its operands,
// which may be the results of other patterns, or tensors from inside them.

#include "fuzz/fuzzers/harness.hpp"
#include "networks/builder.hpp"

#include <algorithm>

namespace vcost::fuzz {
namespace {

using networks::Integers;
using networks::Names;

/// Every tensor that a pattern may read is [batch, tokens, width].
class PatternWriter {
public:
  void add(std::size_t pattern, std::size_t first, std::size_t second) {
    static constexpr std::array kPatterns{&PatternWriter::linear,
                                          &PatternWriter::quantisedLinear,
                                          &PatternWriter::layerNorm,
                                          &PatternWriter::rmsNorm,
                                          &PatternWriter::gelu,
                                          &PatternWriter::swish,
                                          &PatternWriter::softmax,
                                          &PatternWriter::attention,
                                          &PatternWriter::cachedAttention,
                                          &PatternWriter::convolve,
                                          &PatternWriter::joinAndSlice,
                                          &PatternWriter::castTwice,
                                          &PatternWriter::transpose,
                                          &PatternWriter::residual,
                                          &PatternWriter::expose};
    x_ = operands_[operands_.size() - 1 - first % operands_.size()];
    y_ = operands_[operands_.size() - 1 - second % operands_.size()];
    (this->*kPatterns.at(pattern % kPatterns.size()))();
  }

  networks::Model finish() && {
    graph_.outputs.push_back(graph_.apply("Relu", {operands_.back()}));
    return {graph_};
  }

private:
  static constexpr std::int64_t kBatch = 2;
  static constexpr std::int64_t kTokens = 4;
  static constexpr std::int64_t kHeads = 2;
  static constexpr std::int64_t kWidth = 16;

  /// A node whose result later patterns may read.
  std::string offer(const std::string& op, Names inputs, networks::Attributes attributes = {}) {
    return operands_.emplace_back(graph_.apply(op, std::move(inputs), std::move(attributes)));
  }
  std::string ofRows(const std::string& op, const std::string& x) {
    return graph_.apply(op, {x}, {{"axes", Integers{-1}}});
  }
  std::string permuted(const std::string& x, const Integers& order) {
    return graph_.apply("Transpose", {x}, {{"perm", order}});
  }
  std::string project(const std::string& x) {
    return offer("MatMul", {x, graph_.weight({kWidth, kWidth})});
  }
  std::string normalise(const std::string& x) {
    const std::string squares = ofRows("ReduceMean", offer("Pow", {x, graph_.real(2)}));
    const std::string root = graph_.apply("Sqrt", {graph_.apply("Add", {squares, graph_.real(1)})});
    return offer("Mul", {offer("Div", {x, root}), graph_.weight({kWidth})});
  }
  std::string headsOf(const std::string& x) {
    const Integers apart{kBatch, kTokens, kHeads, kWidth / kHeads};
    return permuted(graph_.apply("Reshape", {x, graph_.integers(apart)}), {0, 2, 1, 3});
  }
  std::string cached(const std::string& x) {
    const std::string past = graph_.input("past" + std::to_string(graph_.inputs.size()),
                                          {kBatch, kHeads, 3, kWidth / kHeads});
    return graph_.outputs.emplace_back(
        graph_.apply("Concat", {past, headsOf(project(x))}, {{"axis", 2}}));
  }
  void attendTo(const std::string& keys, const std::string& values) {
    const std::string scores = graph_.apply("MatMul", {headsOf(x_), permuted(keys, {0, 1, 3, 2})});
    const std::string weights =
        graph_.apply("Softmax", {graph_.apply("Mul", {scores, graph_.real(0.25F)})});
    offer("Reshape", {permuted(graph_.apply("MatMul", {weights, values}), {0, 2, 1, 3}),
                      graph_.integers({kBatch, kTokens, kWidth})});
  }

  void linear() { offer("Add", {project(x_), graph_.weight({kWidth})}); }
  void quantisedLinear() {
    constexpr auto kByte = networks::Element::Int8;
    const std::string scale = graph_.real(0.5F);
    const std::string bytes = graph_.apply("QuantizeLinear", {x_, scale, graph_.integer(0, kByte)});
    const std::string weights = graph_.weight({kWidth, kWidth}, kByte);
    offer("MatMul", {offer("DequantizeLinear", {bytes, scale}),
                     graph_.apply("DequantizeLinear", {weights, scale})});
  }
  void layerNorm() {
    offer("Add",
          {normalise(offer("Sub", {x_, ofRows("ReduceMean", x_)})), graph_.weight({kWidth})});
  }
  void rmsNorm() { normalise(x_); }
  void gelu() {
    const std::string erf = offer("Erf", {offer("Div", {x_, graph_.real(1.5F)})});
    offer("Mul", {offer("Mul", {y_, offer("Add", {erf, graph_.real(1)})}), graph_.real(0.5F)});
  }
  void swish() { offer("Mul", {y_, offer("Sigmoid", {x_})}); }
  void softmax() {
    const std::string powers = offer("Exp", {offer("Sub", {x_, ofRows("ReduceMax", y_)})});
    offer("Div", {powers, graph_.apply("ReduceSum", {powers, graph_.integers({-1})})});
  }
  void attention() {
    const std::string heads = headsOf(y_);
    attendTo(heads, x_ == y_ ? headsOf(project(y_)) : heads);
  }
  void cachedAttention() {
    const std::string keys = cached(y_);
    attendTo(keys, cached(y_));
  }
  void convolve() {
    const std::string channel = graph_.weight({kTokens});
    const std::string convolved = offer("Conv", {x_, graph_.weight({kTokens, kTokens, 1})});
    offer("BatchNormalization", {convolved, channel, channel, channel, channel});
  }
  void joinAndSlice() {
    offer("Slice", {graph_.apply("Concat", {x_, y_}, {{"axis", 2}}), graph_.integers({1}),
                    graph_.integers({kWidth + 1}), graph_.integers({2})});
  }
  void castTwice() {
    const auto to = [](networks::Element element) {
      return networks::Attributes{{"to", static_cast<std::int64_t>(element)}};
    };
    offer("Cast", {graph_.apply("Cast", {x_}, to(networks::Element::Half))},
          to(networks::Element::Float));
  }
  void transpose() { offer("Transpose", {permuted(x_, {0, 2, 1})}, {{"perm", Integers{0, 2, 1}}}); }
  void residual() { offer("Add", {x_, y_}); }
  void expose() { graph_.outputs.push_back(x_); }

  networks::Graph graph_{.inputs = {{"x", {kBatch, kTokens, kWidth}}}};
  Names operands_{"x"};
  std::string x_;
  std::string y_;
};

void train(const model::Network& network, const Target& target, model::CostOptions options,
           std::size_t variant) {
  using model::Training;
  options.replicas = 1 + (variant % 2);
  options.keepsLaunches = true;
  options.training = {.sequenceParallel = variant % 3 != 0,
                      .shard = static_cast<Training::Shard>(variant % 4),
                      .recompute = static_cast<Training::Recompute>(variant % 3)};
  std::optional<model::NetworkCost> cost;
  claim("it can be trained, if it has weights and enough layers", [&] {
    try {
      cost = model::costOf(network, builtins(), target, options);
    } catch (const Error& error) {
      return error.field() == "train" || error.field() == "stages";
    }
    model::verify(cost->graphs.front());
    return !cost->isLowerBound() && cost->shareOfPeak() <= 1;
  });
}

void rewriteNetwork(std::string_view input) {
  constexpr std::size_t kOptions = 4;
  constexpr std::size_t kLongestInput = kOptions + (3 * std::size_t{12});
  const auto letter = [&](std::size_t at) {
    return at < input.size() ? std::size_t{static_cast<unsigned char>(input[at] - 'a')} : 0;
  };
  const auto choice = [&](std::size_t at, const auto& choices) {
    return choices.at(letter(at) % choices.size());
  };
  PatternWriter writer;
  for (std::size_t at = kOptions; at < std::min(input.size(), kLongestInput); at += 3) {
    writer.add(letter(at), letter(at + 1), letter(at + 2));
  }
  const MemoryFile file(std::move(writer).finish().bytes());
  model::Network network;
  claim("the network is valid",
        [&] { return !(network = model::loadOnnx(file.path())).nodes.empty(); });

  static const Target npu =
      Target::fromJson(R"({"kind":"npu","clockHz":1e9,"linkBytesPerSecond":1e9,
      "memoryBytesPerSecond":1e11,"matrixFlopsPerSecond":{"f16":1e12}})");
  const Target& target = *choice(0, std::array{&h100(), &npu, &h100(), &npu, &smallIpu()});
  using enum vcost::Element;
  const model::CostOptions options{
      .threads = 1,
      .element = choice(1, std::array{F32, Bf16, F8, S8}),
      .runtime = choice(2, std::array{"compiled", "eager", "tensorrt", "vllm"}),
      .devices = 1 + (letter(3) % 2),
      .stages = 1 + (letter(3) / 2 % 2),
      .keepsGraphs = true};
  const model::NetworkCost cost = model::costOf(network, builtins(), target, options);
  claim("the passes leave a valid graph", [&] {
    model::verify(cost.graphs.front());
    return true;
  });
  claim("one device does all the products", [&] {
    return options.devices != 1 ||
           model::costOf(cost.graphs.front(), builtins(), npu).macs() == cost.macs();
  });
  claim("each node is a layer", [&] { return cost.layers.size() == network.nodes.size(); });
  claim("every node is costed", [&] { return !cost.isLowerBound(); });
  claim("it is no faster than the peak", [&] { return cost.shareOfPeak() <= 1; });
  train(network, target, options, letter(3) / 4);
}

Texts passesSeeds() {
  return {"aaaacaaaaaiaaaaanaj", "adcdbaaeaaaaanaf",       "babbdaahaaaaafaa", "eaaajaagaakab",
          "abbalaamaaobaaab",    "abafcaaaaahaaeaaaaanaj", "aabwaaadaaiaajaa"};
}

/// Changes a letter, or adds one.
Mutator letterMutator(const Texts& /*seeds*/) {
  return [](std::string_view input, Dice& dice) {
    const auto letter = static_cast<char>('a' + dice.below(26));
    return std::string(input).replace(dice.below(input.size() + 1), 1, 1, letter);
  };
}

} // namespace

Fuzzer passesFuzzer() { return {"passes", rewriteNetwork, passesSeeds, letterMutator}; }

} // namespace vcost::fuzz
