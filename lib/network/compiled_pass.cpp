#include "network/compiled_pass.hpp"

#include "vcost/error.hpp"

#include <algorithm>
#include <utility>

namespace vcost::model {

using transformer::Architecture;
using transformer::DecoderPass;

CompiledPass::CompiledPass(const Architecture& model, const DecoderPass& pass,
                           const Setting& setting, bool mayResize)
    : CompiledPass(decoderGraph(model, pass), pass, setting, mayResize) {}

CompiledPass::CompiledPass(const Network& written, const DecoderPass& pass, const Setting& setting,
                           bool mayResize)
    : setting_(&setting), compiled_(written, setting, pass.devices.value()),
      caches_(mayResize ? CacheResizer::of(compiled_, written) : std::nullopt) {}

std::shared_ptr<CompiledPass> CompiledPass::forAnyBatch(const Architecture& model,
                                                        const DecoderPass& like,
                                                        const Setting& setting) {
  const auto [small, large] = BatchResizer::probesFor(like);
  try {
    auto first = std::make_shared<CompiledPass>(model, small, setting, true);
    CompiledPass second(model, large, setting, true);
    std::optional<CacheResizer>& caches = first->caches_;
    if (caches && second.caches_) {
      first->batch_ = BatchResizer::of({small, &first->compiled_, &*caches},
                                       {large, &second.compiled_, &*second.caches_});
    }
    first->isFresh_ = false;
    return first->batch_ ? first : nullptr;
  } catch (const Error&) {
    return nullptr; // If the fault is not the probe's, compiling the real pass says what it is.
  }
}

void CompiledPass::resize(const DecoderPass& pass) {
  if (batch_) {
    batch_->resize(pass);
  }
  if (caches_) {
    caches_->resize(pass);
  }
}

std::shared_ptr<const Priced> CompiledPass::price(const DecoderPass& pass, CacheCopies copies) {
  if (!std::exchange(isFresh_, false)) {
    resize(pass);
    for (std::size_t task = 0; task != compiled_.tasks.all().size(); ++task) {
      compiled_.tasks.redoWork(task);
    }
  }
  return std::make_shared<const Priced>(compiled_, *setting_, copies);
}

std::shared_ptr<const Priced> CompiledPass::priceLike(const Priced& base, const DecoderPass& pass) {
  resize(pass);
  const std::span changed = caches_ ? caches_->layers() : std::span<const std::size_t>();
  for (std::size_t task = 0; task != compiled_.tasks.all().size(); ++task) {
    if (const Few& sources = compiled_.tasks.all()[task].sources;
        !sources.empty() && std::ranges::count(changed, sources.front()) != 0) {
      compiled_.tasks.redoWork(task);
    }
  }
  return std::make_shared<const Priced>(base, changed);
}

} // namespace vcost::model
