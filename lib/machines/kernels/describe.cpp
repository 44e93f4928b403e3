#include "machines/kernels/describe.hpp"

#include "work/operations.hpp"
#include "work/ops.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

Count bytesOf(Count elements, unsigned bits) { return ceilDiv(elements, 8) * bits; }

Count volumeOf(const Shape& extents) { return WorkTensor{.shape = extents}.elements(); }

/// States only what differs from a plain product of one type, whose result is 16 bits at least.
void addTraffic(Kernel& kernel, const ProductTraffic& traffic, Count inputs, Count weights,
                Count outputs) {
  const unsigned bits = bitsOf(kernel.element);
  if (traffic.weightBits < bits) {
    kernel.fields.emplace_back("weightBits", traffic.weightBits);
  }
  if (bits < 16) {
    kernel.fields.emplace_back("inputBits", traffic.inputBits);
  }
  if (bits < 16 || traffic.outputBits != bits) {
    kernel.fields.emplace_back("outputBits", traffic.outputBits);
  }
  if (traffic.extraBytes != 0) {
    kernel.fields.emplace_back("extraBytes", traffic.extraBytes);
  }
  kernel.fields.emplace_back("coldWeights", traffic.hasStoredWeights);
  kernel.bytes = bytesOf(inputs, traffic.inputBits) + bytesOf(weights, traffic.weightBits) +
                 bytesOf(outputs, traffic.outputBits) + traffic.extraBytes;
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

/// What one operation of a streaming kernel is to a machine's vertices.
struct Pass {
  std::string_view family = "Map";
  std::string_view op = "copy";
  Count rows = 0;
  Count elements = 0;
  Count flopsEach = 0;
  Count bytes = 0;
  /// The operation of the highest rank names the kernel.
  unsigned rank = 0;
};

struct PassOf {
  Pass operator()(const work::Map& map) const {
    const OpNames names = namesOf(map.op);
    return {.op = names.kernel,
            .elements = map.elements,
            .flopsEach = 1,
            .bytes = map.elements * sizeOf(map.type),
            .rank = names.kernel == "relu" ? 2U : 3U};
  }
  Pass operator()(const work::Cast& cast) const {
    return {.op = "cast",
            .elements = cast.elements,
            .flopsEach = 1,
            .bytes = cast.elements * max(sizeOf(cast.from), sizeOf(cast.to)),
            .rank = 1};
  }
  Pass operator()(const work::Reduce& reduce) const {
    const Count elements = reduce.results * reduce.length;
    return {"Rows", "reduce", reduce.results, elements, 1, elements * sizeOf(reduce.type), 4};
  }
  Pass operator()(const work::Rows& rows) const {
    constexpr std::array<std::string_view, 3> kNames{"softmax", "layernorm", "rmsnorm"};
    const Count elements = rows.rows * rows.columns;
    return {"Rows",
            kNames.at(static_cast<std::size_t>(rows.kind)),
            rows.rows,
            elements,
            spelledOut(rows).size() - 1,
            elements * max(sizeOf(rows.type), sizeOf(Type::Float)),
            5};
  }
  Pass operator()(const work::Pool& pool) const {
    return {.op = "add",
            .elements = pool.positions * pool.channels,
            .flopsEach = pool.window,
            .bytes = max(pool.inputElements, pool.positions * pool.channels) * sizeOf(pool.type),
            .rank = 3};
  }
  Pass operator()(const work::Gather& gather) const {
    const Count elements = gather.slices * gather.sliceElements;
    return {.elements = elements, .bytes = elements * sizeOf(gather.type)};
  }
  Pass operator()(const work::Move& move) const {
    return {.elements = ceilDiv(move.bytes * 8, bitsOf(element)), .bytes = move.bytes};
  }
  template <typename Other> Pass operator()(const Other& /*other*/) const { return {}; }

  Element element;
};

} // namespace

Kernel matmulKernel(const planner::Matmul& matmul, Element element, const ProductTraffic& traffic) {
  const auto [m, k, n, groups] = matmul;
  Kernel kernel{fmt::format("Matmul<{}>", spelling(element)),
                {{"b", groups}, {"m", m}, {"n", n}, {"k", k}},
                element,
                2 * Count(groups) * m * k * n};
  addTraffic(kernel, traffic, Count(groups) * m * k, Count(groups) * k * n, Count(groups) * m * n);
  return kernel;
}

Kernel convKernel(const work::Product& product, Element element, const ProductTraffic& traffic) {
  const auto& conv = std::get<planner::Convolution>(product.operation);
  const auto along = [&](Shape extents, std::uint64_t fallback) {
    extents.resize(conv.field.size(), fallback);
    return Value(std::move(extents));
  };
  Kernel kernel{fmt::format("Conv<{}>", spelling(element)),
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
  addTraffic(kernel, traffic, volumeOf(conv.field) * conv.batch * conv.inChannels,
             Count(matmul.k) * conv.outChannels,
             volumeOf(conv.inputDilation) * matmul.m * conv.outChannels);
  return kernel;
}

Kernel attentionKernel(const work::Attention& attention, Element element, Element cache,
                       bool writesCache) {
  const work::Attention& a = attention;
  const Count valueSize = a.valueSize == 0 ? a.headSize : a.valueSize;
  Kernel kernel{fmt::format("Attention<{}>", spelling(element)),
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
  if (bitsOf(cache) < bitsOf(element)) {
    kernel.fields.emplace_back("cacheBits", bitsOf(cache));
  }
  const Count eachHead = a.batch * (a.headSize + valueSize);
  kernel.bytes = bytesOf(eachHead * a.heads * a.queries, bitsOf(element)) +
                 bytesOf(eachHead * a.kvHeads * a.keys, bitsOf(cache));
  return kernel;
}

Streaming streamingKernel(std::span<const work::Step* const> operations, Element element) {
  Pass main;
  Streaming streaming;
  for (const work::Step* operation : operations) {
    const Pass pass = std::visit(PassOf{element}, *operation);
    streaming.flops += pass.elements * pass.flopsEach;
    streaming.kernel.bytes = max(streaming.kernel.bytes, pass.bytes);
    if (std::pair(pass.elements, pass.rank) > std::pair(main.elements, main.rank)) {
      main = pass;
    }
  }
  Kernel& kernel = streaming.kernel;
  kernel.element = element;
  kernel.vertex = fmt::format("{}<{},{}>", main.family, main.op, spelling(element));
  const bool isMap = main.rows == 0;
  streaming.plainVertex = isMap ? fmt::format("Map<add,{}>", spelling(element)) : kernel.vertex;
  kernel.fields = isMap
                      ? Fields{{"elements", max(1, main.elements)}}
                      : Fields{{"rows", main.rows}, {"columns", max(1, main.elements / main.rows)}};
  return streaming;
}

} // namespace vcost::model
