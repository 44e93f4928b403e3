#pragma once

// How a checkpoint stores each of its matrices, from the many ways in which configs say it.

#include "frontends/transformer/architecture.hpp"
#include "frontends/transformer/family.hpp"
#include "frontends/transformer/module_patterns.hpp"

namespace vcost::model::transformer {

inline constexpr Scheme kNvfp4{
    .weights = Element::F4, .scales = Element::F8, .groupRows = 16, .activations = Element::F4};

/// It refers to the document. A method or a key that it does not know is refused.
class Quantisation {
public:
  explicit Quantisation(io::Json config);

  /// Of a layer's matrices, or with no layer, of the head. Throws BadInput if its `experts` differ.
  [[nodiscard]] Schemes schemesOf(const Family& family, std::optional<std::uint64_t> layer,
                                  Count experts = 0) const;
  [[nodiscard]] std::optional<Element> cache() const { return cache_; }

private:
  void readFp8(io::Json config);
  void readPacked(io::Json config, bool isAwq);
  void readBitsAndBytes(io::Json config);
  void readGroups(io::Json config);
  void readModelOpt(io::Json config);
  void readCache(io::Json config);
  [[nodiscard]] std::optional<Scheme> schemeAt(std::span<const std::string> paths,
                                               std::optional<std::uint64_t> layer) const;
  /// `paths` are those of one matrix of the first expert.
  void requireUniformExperts(const std::vector<std::string>& paths, std::uint64_t layer,
                             Count experts) const;

  /// Of the matrices that no entry of `targeted_` or `excluded_` names.
  std::optional<Scheme> default_;
  bool coversHead_ = false;
  std::vector<Scheme> schemes_;
  ModulePatterns targeted_;
  ModulePatterns excluded_;
  std::optional<Element> cache_;
};

/// The object that describes it, if a config has one. Any other key about quantisation is refused.
[[nodiscard]] std::optional<io::Json> quantisationIn(io::Json config);

} // namespace vcost::model::transformer
