#pragma once

#include "frontends/transformer/decoder.hpp"
#include "network/compiled.hpp"

namespace vcost::model {

/// Changes the lengths of the KV caches in a compiled pass of a language model. A server does the
/// same: it compiles a step once for each batch, and tells attention the lengths as it runs.
class CacheResizer {
public:
  /// Nothing unless each cache is written and read within one kernel of attention, so that no pass
  /// has looked at its length. It refers to `compiled`, which was made from `written`.
  [[nodiscard]] static std::optional<CacheResizer> of(Compiled& compiled, const Network& written);

  /// To the context and the capacity of this pass, with the MACs that follow. It leaves the work of
  /// the tasks as it was.
  void resize(const transformer::DecoderPass& pass);
  /// Those that it changes.
  [[nodiscard]] std::span<const std::size_t> layers() const { return layers_; }
  /// The numbers from which it works out their MACs, for another resizer to change.
  [[nodiscard]] std::vector<std::uint64_t*> macs();

private:
  /// A kernel of attention.
  struct Reader {
    Count window;
    /// Its layer's MACs on all devices: those for each key, and the rest.
    std::uint64_t macsOfKey;
    std::uint64_t otherMacs;
    std::vector<Operation*> appends{};
  };

  explicit CacheResizer(Compiled& compiled) : compiled_(&compiled) {}
  /// False if it cannot be resized.
  [[nodiscard]] bool addReader(std::size_t task, const Network& written);

  Compiled* compiled_;
  std::vector<Reader> readers_;
  /// For each of those.
  std::vector<std::size_t> layers_;
};

} // namespace vcost::model
