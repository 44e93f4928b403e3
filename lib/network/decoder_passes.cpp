#include "network/decoder_passes.hpp"

#include "frontends/transformer/stored_types.hpp"
#include "network/cache_resizer.hpp"
#include "network/intake.hpp"
#include "vcost/error.hpp"

#include <algorithm>

namespace vcost::model {

using transformer::Architecture;
using transformer::DecoderPass;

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

/// A compiled pass, with its prices as it was compiled and as it was last asked for.
class DecoderPasses::Kept {
public:
  Kept(const Network& network, const Setting& setting, const DecoderPass& pass, CacheCopies copies,
       bool resizes)
      : compiled_(network, setting, pass.devices.value()), first_(compiled_, setting, copies),
        resizer_(resizes && first_.isComplete() ? CacheResizer::of(compiled_, network)
                                                : std::nullopt),
        lengths_(Lengths{pass.context, pass.capacity, copies}) {}

  [[nodiscard]] std::size_t tensors() const { return compiled_.graph.tensorCount(); }

  /// The result keeps `kept` alive. It is null if the pass must be compiled afresh.
  static std::shared_ptr<const Priced> priced(const std::shared_ptr<Kept>& kept,
                                              const DecoderPass& pass, CacheCopies copies) {
    const Lengths wanted{pass.context, pass.capacity, copies};
    if (kept->lengths_ != wanted) {
      if (!kept->resizer_) {
        return nullptr;
      }
      kept->lengths_.reset(); // What follows may throw.
      kept->resizer_->resize(pass);
      kept->resized_ = std::make_shared<Priced>(kept->first_, kept->resizer_->layers(), copies);
      kept->lengths_ = wanted;
    }
    return {std::make_shared<std::pair<std::shared_ptr<Kept>, std::shared_ptr<Priced>>>(
                kept, kept->resized_),
            kept->resized_ ? kept->resized_.get() : &kept->first_};
  }

private:
  using Lengths = std::tuple<Count, Count, CacheCopies>;

  Compiled compiled_;
  Priced first_;
  std::optional<CacheResizer> resizer_;
  std::shared_ptr<Priced> resized_;
  /// As the graph now stands.
  std::optional<Lengths> lengths_;
};

DecoderPasses::DecoderPasses(const LanguageModel& model, const Request& request, Machine& machine,
                             CostOptions options)
    : options_(std::move(options)), setting_(machine, options_, kUsualServer),
      model_(architectureOf(model, setting_)),
      cacheType_(request.cacheType.value_or(model_.cache.value_or(model_.element))),
      isBuiltIn_(setting_.rules.leavesKindsAlone() &&
                 declaredIn(machine.registry(), kPasses).empty()),
      resizes_(isBuiltIn_ && !options_.keepsGraphs && transformer::onlyCachesGrow(model_)) {
  if (request.weightType) {
    transformer::storeWeightsAs(model_, *request.weightType);
  }
  if (const std::optional<Element> narrow =
          std::exchange(setting_.precision.products, std::nullopt)) {
    transformer::multiplyIn(model_, *narrow);
  }
}

DecoderPasses::Key DecoderPasses::keyOf(const DecoderPass& pass, bool isPrefill) {
  return {pass.batch,      pass.tokens,  isPrefill ? pass.context : 0,
          pass.keepsOrder, pass.devices, pass.expertDevices};
}

void DecoderPasses::forget(Latest::iterator entry) {
  keptTensors_ -= entry->second->tensors();
  byKey_.erase(entry->first);
  latest_.erase(entry);
}

std::shared_ptr<const Priced> DecoderPasses::priced(const DecoderPass& pass, bool isPrefill,
                                                    CacheCopies copies) {
  // About 30 MB, or 300 passes of a Llama.
  constexpr std::size_t kMostTensors = 1U << 15U;
  if (machine().pricesTasksAlone()) {
    copies = {}; // They only decide what stays on the chip.
  }
  const Key key = keyOf(pass, isPrefill);
  if (const auto found = byKey_.find(key); found != byKey_.end()) {
    latest_.splice(latest_.begin(), latest_, found->second);
    if (std::shared_ptr<const Priced> known = Kept::priced(found->second->second, pass, copies)) {
      return known;
    }
    forget(found->second);
  }
  while (keptTensors_ > kMostTensors) {
    forget(std::prev(latest_.end()));
  }
  const auto kept =
      std::make_shared<Kept>(decoderGraph(model_, pass), setting_, pass, copies, resizes_);
  latest_.emplace_front(key, kept);
  byKey_.emplace(key, latest_.begin());
  keptTensors_ += kept->tensors();
  return Kept::priced(kept, pass, copies);
}

std::vector<std::uint64_t> DecoderPasses::macsOf(DecoderPass pass) {
  // Each sequence has the same MACs, unless replicas share their experts: those rows are rounded.
  const Count times =
      isBuiltIn_ && pass.expertDevices <= pass.devices ? std::exchange(pass.batch, 1) : 1;
  if (const Key key = keyOf(pass, true); key != counted_.first) {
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
