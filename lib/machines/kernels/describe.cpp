#include "machines/kernels/describe.hpp"

#include "machines/ops.hpp"
#include "work/steps.hpp"

namespace vcost::model {
namespace {

Count packed(Count elements, unsigned bits) { return ceilDiv(elements, 8) * bits; }

/// With room for the optional ones, and without the copies of an initialiser list.
Fields fieldsOf(std::initializer_list<std::pair<std::string_view, Count>> numbers) {
  constexpr std::size_t kUsualOptional = 3;
  Fields fields;
  fields.reserve(numbers.size() + kUsualOptional);
  for (const auto& [name, number] : numbers) {
    fields.emplace_back(name, number);
  }
  return fields;
}

/// States only what differs from a plain product of one type, whose result is 16 bits at least.
void addTraffic(Kernel& kernel, const ProductTraffic& traffic, Count inputs, Count weights,
                Count outputs) {
  const unsigned bits = bitsOf(kernel.element);
  if (traffic.weightBits != bits) {
    kernel.fields.emplace_back("weightBits", traffic.weightBits);
  }
  if (bits < 16 || traffic.inputBits != bits) {
    kernel.fields.emplace_back("inputBits", traffic.inputBits);
  }
  if (bits < 16 || traffic.outputBits != bits) {
    kernel.fields.emplace_back("outputBits", traffic.outputBits);
  }
  kernel.widths = {{"weightBits", weights, traffic.weightBits, bits},
                   {"inputBits", inputs, traffic.inputBits, bits},
                   {"outputBits", outputs, traffic.outputBits, bits}};
  kernel.extra = traffic.extra;
  kernel.fields.emplace_back("coldWeights", traffic.hasStoredWeights);
  kernel.bytes = packed(inputs, traffic.inputBits) + packed(weights, traffic.weightBits) +
                 packed(outputs, traffic.outputBits) + traffic.extra.bytes;
}

/// Of the pairs of a query and a key, those that no mask hides.
Count pairsSeen(const work::Attention& a) {
  const Count most = a.window == 0 ? a.keys : min(a.window, a.keys);
  if (!a.causal) {
    return a.queries * most;
  }
  // The first query sees the fewest, and each next one sees one more until the window is full.
  const Count missing = minusOrZero(most, minusOrZero(a.keys, a.queries) + 1);
  return minusOrZero(a.queries * most, missing * (missing + 1) / 2);
}

/// What one step of a streaming kernel is to a machine's vertices.
struct Sweep {
  std::string_view family = "Map";
  std::string_view op = "copy";
  Count rows = 0;
  Count elements = 0;
  Count flopsEach = 0;
  Count bytes = 0;
  /// The step of the highest rank names the kernel.
  unsigned rank = 0;
  Count functionsEach = 0;
};

/// Those of `spelledOut`, less one for its passes over the statistics.
Count passesOver(const work::Rows& rows) {
  constexpr std::array kOfKind{5, 6, 3};
  return kOfKind.at(static_cast<std::size_t>(rows.kind)) + (rows.scaled ? 1 : 0) +
         (rows.shifted ? 1 : 0);
}

struct SweepOf {
  Sweep operator()(const work::Map& map) const {
    const std::string_view op = namesOf(map.op).kernel;
    const bool isPlain = op == "add" || op == "subtract" || op == "multiply";
    // The error function takes an exponential and a polynomial.
    const unsigned ofSpecial = op == "erf" || op == "gelu" ? 2 : 1;
    const unsigned functions = isPlain || op == "relu" ? 0 : ofSpecial;
    return {.op = op,
            .elements = map.elements,
            .flopsEach = 1,
            .bytes = bytesOf(map.elements, map.type),
            .rank = op == "relu" ? 2U : 3U + functions,
            .functionsEach = functions};
  }
  Sweep operator()(const work::Cast& cast) const {
    return {.op = "cast",
            .elements = cast.elements,
            .flopsEach = 1,
            .bytes = max(bytesOf(cast.elements, cast.from), bytesOf(cast.elements, cast.to)),
            .rank = 1};
  }
  Sweep operator()(const work::Reduce& reduce) const {
    const Count elements = reduce.results * reduce.length;
    return {"Rows", "reduce", reduce.results, elements, 1, bytesOf(elements, reduce.type), 7};
  }
  Sweep operator()(const work::Rows& rows) const {
    constexpr std::array<std::string_view, 3> kNames{"softmax", "layernorm", "rmsnorm"};
    const Count elements = rows.rows * rows.columns;
    return {"Rows",
            kNames.at(static_cast<std::size_t>(rows.kind)),
            rows.rows,
            elements,
            passesOver(rows),
            max(bytesOf(elements, rows.type), bytesOf(elements, Element::F32)),
            8,
            rows.kind == work::Rows::Kind::Softmax ? 1 : 0};
  }
  Sweep operator()(const work::Pool& pool) const {
    return {.op = "add",
            .elements = pool.positions * pool.channels,
            .flopsEach = pool.window,
            .bytes = bytesOf(max(pool.inputElements, pool.positions * pool.channels), pool.type),
            .rank = 3};
  }
  Sweep operator()(const work::Gather& gather) const {
    const Count elements = gather.slices * gather.sliceElements;
    return {.elements = elements, .bytes = bytesOf(elements, gather.type)};
  }
  Sweep operator()(const work::Move& move) const {
    return {.elements = ceilDiv(move.bytes * 8, bitsOf(element)), .bytes = move.bytes};
  }
  template <typename Other> Sweep operator()(const Other& /*other*/) const { return {}; }

  Element element;
};

} // namespace

Kernel matmulKernel(const planner::Matmul& matmul, Element element, const ProductTraffic& traffic) {
  const auto [m, k, n, groups] = matmul;
  Kernel kernel{vertexName("Matmul", element),
                fieldsOf({{"b", groups}, {"m", m}, {"n", n}, {"k", k}}), element,
                2 * Count(groups) * m * k * n};
  addTraffic(kernel, traffic, Count(groups) * m * k, Count(groups) * k * n, Count(groups) * m * n);
  if (traffic.isTransposed) {
    kernel.fields.emplace_back("transposed", true);
  }
  return kernel;
}

Kernel convKernel(const work::Product& product, Element element, const ProductTraffic& traffic) {
  const auto& conv = std::get<planner::Convolution>(product.operation);
  const auto along = [&](Shape extents, std::uint64_t fallback) {
    extents.resize(conv.field.size(), fallback);
    return Value(std::move(extents));
  };
  Kernel kernel{vertexName("Conv", element),
                {{"batch", conv.batch},
                 {"field", conv.field},
                 {"kernel", along(conv.kernel, 1)},
                 {"stride", along(conv.stride, 1)},
                 {"paddingLower", along(conv.paddingLower, 0)},
                 {"paddingUpper", along(conv.paddingUpper, 0)},
                 {"dilation", along(conv.dilation, 1)},
                 {"groups", conv.groups},
                 {"inChannels", conv.inChannels},
                 {"outChannels", conv.outChannels}},
                element,
                2 * product.macs};
  if (volumeOf(conv.inputDilation) > 1) {
    kernel.fields.emplace_back("inputDilation", conv.inputDilation);
  }
  const planner::Matmul matmul = equivalentMatmul(product);
  if (conv.groups == 1 && conv.kernel == Shape{3, 3} && volumeOf(conv.stride) == 1) {
    kernel.shortcut = 4;
  }
  // A stride may pass over some of the input.
  addTraffic(kernel, traffic,
             min(volumeOf(conv.field) * conv.batch * conv.inChannels,
                 Count(matmul.groups) * matmul.m * matmul.k),
             Count(matmul.k) * conv.outChannels,
             volumeOf(conv.inputDilation) * matmul.m * conv.outChannels);
  return kernel;
}

Kernel attentionKernel(const work::Attention& attention, Element element, unsigned cacheBits,
                       bool writesCache, Extra extra) {
  const work::Attention& a = attention;
  const Count valueSize = a.valueSize == 0 ? a.headSize : a.valueSize;
  Kernel kernel{vertexName("Attention", element),
                {{"batch", a.batch},
                 {"queries", a.queries},
                 {"keys", a.keys},
                 {"heads", a.heads},
                 {"kvHeads", a.kvHeads},
                 {"headSize", a.headSize},
                 {"causal", a.causal && a.queries <= a.keys},
                 {"writesCache", writesCache}},
                element,
                2 * a.batch * a.heads * pairsSeen(a) * (a.headSize + valueSize)};
  if (valueSize != a.headSize) {
    kernel.fields.emplace_back("valueSize", valueSize);
  }
  if (a.window != 0 && a.window < a.keys) {
    kernel.fields.emplace_back("window", a.window);
  }
  if (cacheBits != bitsOf(element)) {
    kernel.fields.emplace_back("cacheBits", cacheBits);
  }
  const Count eachHead = a.batch * (a.headSize + valueSize);
  const Count keysRead = a.window == 0 ? a.keys : min(a.keys, a.window + a.queries - 1);
  kernel.widths = {{"cacheBits", eachHead * a.kvHeads * keysRead, cacheBits, bitsOf(element)}};
  kernel.extra = extra;
  kernel.bytes = packed(eachHead * a.heads * a.queries, bitsOf(element)) +
                 packed(eachHead * a.kvHeads * keysRead, cacheBits) + extra.bytes;
  return kernel;
}

double shareSeen(const work::Attention& attention) {
  return pairsSeen(attention).real() / max(1, attention.queries * attention.keys).real();
}

Extra arithmeticOf(std::span<const work::Step* const> steps) {
  Extra all;
  for (const work::Step* step : steps) {
    const Sweep sweep = std::visit(SweepOf{Element::F32}, *step);
    all.flops += sweep.elements * sweep.flopsEach;
    all.functions += sweep.elements * sweep.functionsEach;
  }
  return all;
}

Streaming streamingKernel(std::span<const work::Step* const> steps, Element element) {
  Sweep main;
  const Extra arithmetic = arithmeticOf(steps);
  Streaming streaming{.flops = arithmetic.flops};
  for (const work::Step* step : steps) {
    const Sweep pass = std::visit(SweepOf{element}, *step);
    streaming.kernel.bytes = max(streaming.kernel.bytes, pass.bytes);
    if (std::pair(pass.elements, pass.rank) > std::pair(main.elements, main.rank)) {
      main = pass;
    }
  }
  Kernel& kernel = streaming.kernel;
  // The vertex itself covers all of a normalisation, and else one operation on each element.
  kernel.extra = arithmetic;
  kernel.extra.flops -= main.elements * (main.rows == 0 ? min(1, main.flopsEach) : main.flopsEach);
  kernel.extra.functions -= main.elements * main.functionsEach;
  kernel.element = element;
  kernel.vertex = vertexName(main.family, main.op, element);
  kernel.fields =
      main.rows == 0
          ? fieldsOf({{"elements", max(1, main.elements)}})
          : fieldsOf({{"rows", main.rows}, {"columns", max(1, main.elements / main.rows)}});
  return streaming;
}

} // namespace vcost::model
