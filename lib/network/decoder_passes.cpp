#include "network/decoder_passes.hpp"

#include "frontends/transformer/stored_types.hpp"
#include "network/intake.hpp"
#include "vcost/error.hpp"

#include <algorithm>

namespace vcost::model {

using transformer::Architecture;
using transformer::DecoderPass;

namespace {

auto keyWith(const DecoderPass& pass, Count batch, Count tokens, Count context) {
  return std::tuple(batch, tokens, context, pass.keepsOrder, pass.devices, pass.expertDevices,
                    pass.idleReplicas);
}

/// A larger pass is compiled for itself, so that the graph's own limits refuse it.
bool isFarFromLimits(const DecoderPass& pass) { return pass.batch * pass.capacity <= 1U << 30U; }

/// Roughly, and without a graph that others share.
std::size_t bytesHeldBy(const PricedPass& prices) {
  return prices.graph->tensors() * (prices.graph->takesAnyBatch() ? 300 : 2000);
}

} // namespace

Architecture architectureOf(const LanguageModel& model, Setting& setting) {
  if (!model.architecture) {
    throw Error(ErrorCode::BadInput, "the language model has not been read from a config");
  }
  Architecture copy = *model.architecture;
  // Beside narrow products, a 16-bit model keeps its own type.
  const std::optional<Element> asked = std::exchange(setting.precision.tensors, std::nullopt);
  if (!setting.precision.products || bitsOf(copy.element) > 16) {
    // A checkpoint of floats is run in 16 bits.
    copy.element = asked.value_or(bitsOf(copy.element) > 16 ? Element::F16 : copy.element);
  }
  return copy;
}

DecoderPasses::DecoderPasses(const LanguageModel& model, const Request& request, Machine& machine,
                             CostOptions options)
    : options_(std::move(options)), setting_(machine, options_, kUsualServer),
      model_(architectureOf(model, setting_)),
      cacheType_(request.cacheType.value_or(model_.cache.value_or(model_.element))),
      isBuiltIn_(setting_.rules.leavesKindsAlone() &&
                 declaredIn(machine.registry(), kPasses).empty()),
      resizes_(isBuiltIn_ && !options_.keepsGraphs && !options_.hostTransfers &&
               transformer::onlyCachesGrow(model_)) {
  if (request.weightType) {
    transformer::storeWeightsAs(model_, *request.weightType);
  }
  if (const std::optional<Element> narrow =
          std::exchange(setting_.precision.products, std::nullopt)) {
    transformer::multiplyIn(model_, *narrow);
  }
}

PricedPass DecoderPasses::priced(const DecoderPass& pass, CacheCopies copies) {
  if (machine().pricesTasksAlone()) {
    copies = {};
  }
  // The steps that decode differ only in their contexts.
  const Key key = keyWith(pass, pass.batch, pass.tokens, pass.tokens == 1 ? 0 : pass.context);
  for (Latest<Key, Kept>* latest : {&briefly_, &kept_}) {
    if (Kept* kept = latest->find(key); kept != nullptr && update(*kept, pass, copies)) {
      return kept->prices;
    }
  }
  PricedPass prices{graphFor(pass), nullptr, nullptr};
  prices.own = prices.base = prices.graph->price(pass, copies);
  (prices.graph->takesAnyBatch() && pass.tokens != 1 ? briefly_ : kept_)
      .add(key, {prices, {pass.context, pass.capacity, copies}}, bytesHeldBy(prices));
  return prices;
}

bool DecoderPasses::update(Kept& kept, const DecoderPass& pass, CacheCopies copies) const {
  const Lengths wanted{pass.context, pass.capacity, copies};
  PricedPass& prices = kept.prices;
  if (kept.lengths == wanted) {
    return true;
  }
  if (!prices.graph->takesAnyLengths() || !isFarFromLimits(pass)) {
    return false;
  }
  prices.own = machine().pricesTasksAlone() && prices.base->isComplete()
                   ? prices.graph->priceLike(*prices.base, pass)
                   : prices.graph->price(pass, copies);
  kept.lengths = wanted;
  return true;
}

std::shared_ptr<CompiledPass> DecoderPasses::graphFor(const DecoderPass& pass) {
  // A graph for any batch takes two compilations, which a single request seldom earns back.
  constexpr std::size_t kCompiledFirst = 3;
  if (resizes_ && isFarFromLimits(pass)) {
    const Key key = keyWith(pass, min(pass.batch, 2), min(pass.tokens, 2), 0);
    Shaped* known = shaped_.find(key);
    Shaped& shaped = known != nullptr ? *known : shaped_.add(key, {}, 1);
    if (shaped.compiled++ == kCompiledFirst) {
      shaped.graph = CompiledPass::forAnyBatch(model_, pass, setting_);
    }
    if (shaped.graph) {
      return shaped.graph;
    }
  }
  return std::make_shared<CompiledPass>(model_, pass, setting_, resizes_);
}

std::vector<std::uint64_t> DecoderPasses::macsOf(DecoderPass pass) {
  // Each sequence has the same MACs, unless replicas share their experts: those rows are rounded.
  const Count times =
      isBuiltIn_ && pass.expertDevices <= pass.devices ? std::exchange(pass.batch, 1) : 1;
  if (const Key key = keyWith(pass, pass.batch, pass.tokens, pass.context); key != counted_.first) {
    const Network network = decoderGraph(model_, pass);
    Rewriter graph(network, [&](std::string_view op) { return setting_.rules.find(op); });
    const std::vector<Layer> layers = takeIn(network, setting_.rules, graph);
    counted_ = {key, std::vector<std::uint64_t>(layers.size())};
    std::ranges::transform(layers, counted_.second.begin(), &Layer::macs);
  }
  std::vector<std::uint64_t> all = counted_.second;
  std::ranges::for_each(all, [&](std::uint64_t& macs) { macs = (times * macs).value(); });
  return all;
}

} // namespace vcost::model
