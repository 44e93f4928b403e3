// Element-wise instructions, movements and reductions.

#include "core/text.hpp"
#include "frontends/hlo/translation.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace vcost::model::hlo {
namespace {

template <typename Each>
using ByOpcode = boost::unordered_flat_map<std::string_view, Each, std::hash<std::string_view>>;

/// The kind that does the same, or else one that costs the same. Empty if it is no such function.
std::string_view functionOf(const Translation& t) {
  static const auto kFunctions = [] {
    constexpr std::string_view kNamedAlike =
        "abs add and asin atan2 ceil divide erf floor log maximum minimum multiply negate not or "
        "power remainder rsqrt select sign sqrt subtract tan tanh xor";
    constexpr auto kOpcodesByKind = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"asin", "acos"},
        {"cos", "cosine"},
        {"exp", "cosh exponential exponential-minus-one sinh"},
        {"is_finite", "is-finite"},
        {"log", "acosh asinh atanh log-plus-one"},
        {"round", "reduce-precision round-nearest-afz round-nearest-even"},
        {"shift", "shift-left shift-right-arithmetic shift-right-logical"},
        {"sigmoid", "logistic"},
        {"sign", "count-leading-zeros popcnt"},
        {"sin", "sine"},
        {"sqrt", "cbrt"},
    });
    // A comparison goes by its direction.
    ByOpcode<std::string_view> kinds{{"EQ", "equal"},   {"NE", "not_equal"},
                                     {"LT", "less"},    {"LE", "less_equal"},
                                     {"GT", "greater"}, {"GE", "greater_equal"}};
    for (const std::string_view opcode : split(kNamedAlike, ' ')) {
      kinds.emplace(opcode, opcode);
    }
    for (const auto& [kind, opcodes] : kOpcodesByKind) {
      for (const std::string_view opcode : split(opcodes, ' ')) {
        kinds.emplace(opcode, kind);
      }
    }
    return kinds;
  }();
  const std::string_view op = t.instruction->opcode;
  const auto found = kFunctions.find(op == "compare" ? t.attribute("direction") : op);
  if (t.result->element != Element::Bool &&
      (op == "and" || op == "or" || op == "xor" || op == "not")) {
    return op == "not" ? "negate" : "bitwise";
  }
  return found == kFunctions.end() ? "" : found->second;
}

TensorIds tensorsOf(const Translation& t, std::size_t first = 0) {
  TensorIds ids;
  for (std::size_t operand = first; operand < t.operands(); ++operand) {
    requireOfNode(!t.shapeOf(operand).isTuple, "an operand is a tuple, but must be an array");
    ids.emplace_back(t.value(operand).id);
  }
  return ids;
}

Attributes withResultShape(const Translation& t) { return {{"shape", listOf(t.result->extents)}}; }

Value broadcast(const Translation& t) {
  const Value& x = t.value(0);
  if (t.g->shapeOf(x.id).empty()) {
    return {.id = x.id, .isView = true};
  }
  const Shape& own = t.g->shapeOf(x.id);
  const Shape places = t.numbers("dimensions");
  requireOfNode(places.size() >= own.size(), "'dimensions' must place each of the operand's");
  Shape aligned(t.result->extents.size(), 1);
  for (std::size_t back = 1; back <= own.size(); ++back) {
    aligned[dimensionOf(integerOf(places[places.size() - back]), aligned.size())] =
        own[own.size() - back];
  }
  return {.id = t.seenAs(x.id, aligned), .isView = true};
}

Value reshape(const Translation& t) {
  const Value& x = t.value(0);
  const bool isUniform = t.g->shapeOf(x.id).empty() && (*t.g)[x.id].element == t.result->element;
  return {.id = isUniform ? x.id : t.seenAs(t.whole(0), *t.result),
          .isView = x.isView,
          .isBorrowed = x.isBorrowed};
}

Value slice(const Translation& t) {
  Attributes attributes = withResultShape(t);
  Shape starts;
  std::string_view ranges = t.attribute("slice");
  while (ranges.find('[') != std::string_view::npos) {
    ranges.remove_prefix(ranges.find('[') + 1);
    const Shape range = numbersIn(ranges.substr(0, ranges.find(']')));
    starts.push_back(range.empty() ? 0 : range.front());
  }
  if (!starts.empty()) {
    attributes.emplace("starts", listOf(starts));
  }
  return t.moved("slice", {t.whole(0)}, std::move(attributes));
}

/// Only one line of it exists. A fusion computes that, and all that follows from it, as it runs.
Value iota(const Translation& t) {
  const std::int64_t axis = integerOf(t.instruction->attributes.number("iota_dimension", 0));
  HloShape line{t.result->element, Shape(t.result->extents.size(), 1)};
  const std::size_t dim = dimensionOf(axis, line.extents.size());
  line.extents[dim] = t.result->extents[dim];
  return {.id = t.isInFusion ? t.written(line) : t.g->iota(line.extents, axis, line.element),
          .isView = true};
}

/// It overwrites a part of its first operand, or of a copy if that one must stay.
Value update(const Translation& t, std::size_t operand, TensorId fresh) {
  const Value& base = t.value(operand);
  const HloShape& shape = t.shapeOf(operand);
  const bool isOwn =
      !base.isBorrowed && !(*t.g)[base.id].constant && t.g->shapeOf(base.id) == shape.extents;
  return {t.g->apply("append", {isOwn ? base.id : t.written(shape, {base.id}), fresh})};
}

Value scatter(const Translation& t) {
  const std::size_t arrays = t.operands() / 2;
  Value all;
  for (std::size_t at = 0; at != arrays; ++at) {
    const std::size_t updates = arrays + 1 + at;
    all.members.push_back(
        update(t, at, t.written(t.shapeOf(updates), {t.value(updates).id, t.value(arrays).id})));
  }
  requireOfNode(arrays != 0, "it has too few operands");
  return t.result->isTuple ? all : all.members.front();
}

Value gather(const Translation& t) {
  const Count each = max(1, volumeOf(t.numbers("slice_sizes")));
  const Shape table{max(1, t.shapeOf(0).elements() / each).value(), each.value()};
  const Shape picks{(t.result->elements() / each).value()};
  return t.giving(t.g->gather(t.seenAs(t.whole(0), table), t.seenAs(t.value(1).id, picks)));
}

std::string_view foldOf(const Translation& t) {
  const Computation& fold = t.module->computation(t.attribute("to_apply"));
  const std::string_view op = fold.instructions[fold.root].opcode;
  for (const auto& [opcode, function] :
       {std::pair("add", "sum"), {"multiply", "product"}, {"minimum", "min"}}) {
    if (op == opcode) {
      return function;
    }
  }
  return "max";
}

Value reduce(const Translation& t) {
  const Axes axes = listOf(t.numbers("dimensions"));
  return t.givingAll(axes.empty() ? t.whole(0) : t.g->reduce(foldOf(t), t.whole(0), axes));
}

Value reduceWindow(const Translation& t) {
  constexpr Count kLongestDirectScan = 64;
  const Shape& input = t.shapeOf(0).extents;
  const Shape& output = t.result->member(0).extents;
  requireShapes(input.size() == output.size(), "the operand and the result", input, output);
  const Shape sizes = windowList(t, "size", input.size());
  const Shape strides = windowList(t, "stride", input.size());
  if (input == output && volumeOf(sizes) > kLongestDirectScan) { // A running sum, in two passes.
    return t.givingAll(
        t.written(t.shapeOf(0), {t.g->barrier(t.written(t.shapeOf(0), {t.whole(0)}))}));
  }
  Count channels = 1;
  Shape field;
  Shape kernel;
  Shape places;
  Window window;
  for (std::size_t dim = 0; dim != input.size(); ++dim) {
    if (sizes[dim] == 1 && input[dim] == output[dim]) {
      channels *= input[dim];
      continue;
    }
    field.push_back(input[dim]);
    kernel.push_back(sizes[dim]);
    places.push_back(output[dim]);
    window.stride.push_back(strides[dim]);
    window.dilation.push_back(1);
  }
  fitWindow(field, kernel, places, window);
  field.insert(field.begin(), {1, channels.value()});
  const TensorId image = t.seenAs(t.whole(0), field);
  return t.givingAll(kernel.empty()
                         ? image
                         : t.g->pool(foldOf(t) == "sum" ? "mean" : "max", image, kernel, window));
}

/// A bitonic sort. One kernel takes all the rounds that stay within a block of threads.
Value sort(const Translation& t) {
  constexpr std::uint64_t kBlock = 2048;
  const Shape& shape = t.shapeOf(0).extents;
  const Shape along = t.numbers("dimensions");
  const std::uint64_t length =
      shape.empty()
          ? 1
          : shape[dimensionOf(along.empty() ? -1 : integerOf(along.front()), shape.size())];
  const auto levels =
      static_cast<unsigned>(std::bit_width(minusOrZero(length, 1).value() / kBlock));
  TensorIds arrays = tensorsOf(t);
  for (unsigned pass = 0; pass != levels * (levels + 3) / 2; ++pass) {
    arrays = {t.g->barrier(t.written(t.shapeOf(0), arrays))};
  }
  return t.givingAll(t.written(t.shapeOf(0), arrays));
}

Value topK(const Translation& t) { return t.givingAll(t.g->reduce("max", t.whole(0), {-1})); }

/// Sums over all but the features, and a pass that applies them. A gradient sums its product too.
Value batchNorm(const Translation& t) {
  Graph& g = *t.g;
  const TensorId x = t.whole(0);
  Axes axes;
  for (std::size_t dim = 0; dim != g.shapeOf(x).size(); ++dim) {
    if (dim != t.instruction->attributes.number("feature_index", 0)) {
      axes.push_back(integerOf(dim));
    }
  }
  const bool isGradient = t.instruction->opcode == "batch-norm-grad";
  const TensorId y = isGradient ? t.whole(4) : x;
  const TensorId first = g.reduce("sum", y, axes);
  const TensorId second = g.reduce("sum", g.map("multiply", {x, y}), axes);
  const TensorId scaled = g.map("multiply", {g.map("subtract", {x, first}), second});
  return t.givingAll(g.map("add", {scaled, isGradient ? y : first}));
}

Value copy(const Translation& t) {
  return t.givingAll(t.written(t.result->member(0), tensorsOf(t)));
}

} // namespace

std::optional<Value> translateElementwise(const Translation& t) {
  const std::string_view op = t.instruction->opcode;
  if (op == "convert" || op == "stochastic-convert" || op == "real" || op == "imag") {
    return Value{t.g->cast(t.value(0).id, t.result->element)};
  }
  const std::string_view function = functionOf(t);
  return function.empty() ? std::nullopt : std::optional(Value{t.g->map(function, tensorsOf(t))});
}

std::optional<Value> translateArray(const Translation& t, std::string_view opcode) {
  using T = const Translation&;
  static const ByOpcode<Value (*)(T)> kRules{
      {"broadcast", broadcast},
      {"reshape", reshape},
      {"bitcast", reshape},
      {"bitcast-convert", reshape},
      {"transpose",
       [](T at) {
         return at.moved("transpose", {at.whole(0)}, {{"order", listOf(at.numbers("dimensions"))}});
       }},
      {"slice", slice},
      {"dynamic-slice", slice},
      {"pad", [](T at) { return Value{at.g->apply("pad", {at.whole(0)}, withResultShape(at))}; }},
      {"concatenate",
       [](T at) {
         std::vector<TensorId> parts(at.operands());
         std::ranges::generate(parts,
                               [&, index = std::size_t{0}]() mutable { return at.whole(index++); });
         return Value{
             at.g->concat(parts, integerOf(at.instruction->attributes.number("dimensions", 0)))};
       }},
      {"iota", iota},
      {"clamp",
       [](T at) {
         return Value{at.g->map(
             "minimum", {at.g->map("maximum", {at.value(1).id, at.value(0).id}), at.value(2).id})};
       }},
      {"dynamic-update-slice", [](T at) { return update(at, 0, at.whole(1)); }},
      {"scatter", scatter},
      {"gather", gather},
      {"reduce", reduce},
      {"reduce-window", reduceWindow},
      {"sort", sort},
      {"topk", topK},
      {"batch-norm-training", batchNorm},
      {"batch-norm-grad", batchNorm},
      {"batch-norm-inference", copy},
      {"complex", copy},
      {"copy", copy},
      {"partition-id", copy},
      {"replica-id", copy},
      {"reverse", copy},
      {"rng", copy},
      {"rng-bit-generator", copy},
      {"select-and-scatter", copy}};
  const auto found = kRules.find(opcode);
  return found == kRules.end() ? std::nullopt : std::optional(found->second(t));
}

} // namespace vcost::model::hlo
