#pragma once

#include "network/batch_resizer.hpp"
#include "network/pricing.hpp"

#include <memory>

namespace vcost::model {

/// A compiled pass of a language model, which may be able to take the sizes of other passes. It
/// refers to the setting.
class CompiledPass {
public:
  /// Unless it `mayResize`, it keeps its own sizes.
  CompiledPass(const transformer::Architecture& model, const transformer::DecoderPass& pass,
               const Setting& setting, bool mayResize);

  /// One that takes the sizes of any pass whose batch, and whose tokens, are one only if this one's
  /// are. Null if the model has no such graph.
  [[nodiscard]] static std::shared_ptr<CompiledPass>
  forAnyBatch(const transformer::Architecture& model, const transformer::DecoderPass& like,
              const Setting& setting);

  [[nodiscard]] bool takesAnyBatch() const { return batch_.has_value(); }
  /// Whether it takes any context and capacity.
  [[nodiscard]] bool takesAnyLengths() const { return caches_.has_value(); }
  [[nodiscard]] std::size_t tensors() const { return compiled_.graph.tensorCount(); }

  /// These three give the graph the sizes of a pass, which it must take. Earlier prices stay true.
  void resize(const transformer::DecoderPass& pass);
  [[nodiscard]] std::shared_ptr<const Priced> price(const transformer::DecoderPass& pass,
                                                    CacheCopies copies);
  /// Prices only attention. `base` is complete, and of the same batch and tokens.
  [[nodiscard]] std::shared_ptr<const Priced> priceLike(const Priced& base,
                                                        const transformer::DecoderPass& pass);

private:
  CompiledPass(const Network& written, const transformer::DecoderPass& pass, const Setting& setting,
               bool mayResize);

  const Setting* setting_;
  Compiled compiled_;
  std::optional<CacheResizer> caches_;
  std::optional<BatchResizer> batch_;
  /// Until it is first priced, its tasks have the right work.
  bool isFresh_ = true;
};

} // namespace vcost::model
