#include "support/random_graph.hpp"

#include <array>
#include <random>

namespace vcost::testing {
namespace {

using model::TensorId;

/// Every tensor that an operation may read is [tokens, width].
class RandomWriter {
public:
  explicit RandomWriter(unsigned seed) : random_(seed) {}

  RandomGraph write() && {
    operands_ = {g().input({kTokens, kWidth}, Element::F16)};
    addSome(true);
    g().output(operands_.back());
    g().output(any());
    return std::move(made_);
  }

private:
  static constexpr std::uint64_t kTokens = 16;
  static constexpr std::uint64_t kHeads = 4;
  static constexpr std::uint64_t kWidth = 32;

  model::Graph& g() { return made_.graph; }
  std::size_t below(std::size_t bound) { return random_() % bound; }
  /// Mostly the latest.
  TensorId any() { return below(2) == 0 ? operands_.back() : operands_[below(operands_.size())]; }
  TensorId offer(TensorId id) { return operands_.emplace_back(id); }

  TensorId weight(const model::Shape& shape, Element element = Element::F16) {
    made_.weightBytes += runs_ * bytesOf(model::volumeOf(shape), element).value();
    return g().weight(shape, element);
  }

  TensorId multiply(TensorId a, TensorId b) {
    const TensorId product = g().matmul(a, b);
    made_.macs += runs_ * g()[product].elements().value() * g().shapeOf(a).back();
    return product;
  }

  TensorId project(TensorId x) { return offer(multiply(x, weight({kWidth, kWidth}))); }
  TensorId headsOf(TensorId x, const model::Axes& order) {
    return g().transpose(g().reshape(x, {1, kTokens, kHeads, kWidth / kHeads}), order);
  }

  void linear() {
    const TensorId y = project(any());
    offer(g().map("add", {y, weight({kWidth})}));
  }
  void quantised() {
    const TensorId bytes = weight({kWidth, kWidth}, Element::S8);
    const TensorId real = g().apply("dequantise", {bytes, weight({kWidth})}, {{"to", "f16"}});
    offer(multiply(any(), real));
  }
  void function() { offer(g().map(std::array{"relu", "tanh", "exp"}.at(below(3)), {any()})); }
  void combine() { offer(g().map(below(2) == 0 ? "add" : "multiply", {any(), any()})); }
  void swish() {
    const TensorId x = any();
    offer(g().map("multiply", {x, offer(g().map("sigmoid", {x}))}));
  }
  void norm() {
    const TensorId x = any();
    const TensorId mean = g().reduce("mean", offer(g().map("square", {x})), {-1});
    const TensorId unit = offer(g().map("multiply", {x, g().map("rsqrt", {mean})}));
    offer(g().map("multiply", {unit, weight({kWidth})}));
  }
  void softmax() { offer(g().softmax(any(), below(2) == 0 ? 0 : 1)); }
  void attention() {
    const TensorId x = any();
    const TensorId queries = headsOf(project(x), {0, 2, 1, 3});
    const TensorId scores = multiply(queries, headsOf(project(x), {0, 2, 3, 1}));
    const TensorId values = headsOf(any(), {0, 2, 1, 3});
    const TensorId heads = multiply(g().softmax(scores), values);
    offer(g().reshape(g().transpose(heads, {0, 2, 1, 3}), {kTokens, kWidth}));
  }
  void rearrange() {
    const auto axis = static_cast<std::int64_t>(below(2));
    const TensorId both = g().concat({any(), any()}, axis);
    offer(g().slice(both, axis, 4, axis == 0 ? kTokens : kWidth));
  }
  void barrier() { offer(g().barrier(any())); }
  void kernel() {
    const TensorId x = any();
    offer(g().kernel([&] { return g().map("abs", {g().map("negate", {x})}); }));
  }
  void loop() {
    runs_ = 2 + below(3);
    const TensorId last = g().loop(runs_, any(), [&](TensorId carried) {
      const std::size_t outer = operands_.size();
      offer(carried);
      addSome(false);
      const TensorId next = operands_.back();
      operands_.resize(outer);
      return next;
    });
    runs_ = 1;
    offer(last);
  }

  void addSome(bool mayLoop) {
    static constexpr std::array kParts{
        &RandomWriter::linear,  &RandomWriter::quantised, &RandomWriter::function,
        &RandomWriter::combine, &RandomWriter::swish,     &RandomWriter::norm,
        &RandomWriter::softmax, &RandomWriter::attention, &RandomWriter::rearrange,
        &RandomWriter::barrier, &RandomWriter::kernel,    &RandomWriter::loop};
    for (std::size_t left = 1 + below(mayLoop ? 10 : 3); left != 0; --left) {
      (this->*kParts.at(below(kParts.size() - (mayLoop ? 0 : 1))))();
    }
  }

  std::minstd_rand random_;
  RandomGraph made_{model::Graph()};
  std::vector<TensorId> operands_;
  std::uint64_t runs_ = 1;
};

} // namespace

RandomGraph randomGraph(unsigned seed) { return RandomWriter(seed).write(); }

} // namespace vcost::testing
