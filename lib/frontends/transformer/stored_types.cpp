#include "frontends/transformer/stored_types.hpp"

#include "frontends/transformer/quantisation.hpp"

#include <algorithm>

namespace vcost::model::transformer {
namespace {

template <typename Visit> void forEachMatrix(Architecture& model, const Visit& visit) {
  const std::optional<Family> base = Family::named("decoder", std::nullopt);
  const Family::Members roles = base ? base->names : Family::Members();
  for (Block& block : model.blocks) {
    for (const auto& [role, names] : roles) {
      if (role != "layers" && role != "head") {
        visit(block.schemes, std::string(role));
      }
    }
  }
}

bool isOfFeedForward(std::string_view role) {
  return role == "gate" || role == "up" || role == "down" || role.starts_with("expert") ||
         role.starts_with("shared");
}

} // namespace

void storeWeightsAs(Architecture& model, Element type) {
  forEachMatrix(model, [&](Schemes& schemes, const std::string& role) {
    const auto [at, isNew] = schemes.try_emplace(role, Scheme{.weights = type});
    at->second = at->second.weights == type ? at->second : Scheme{.weights = type};
  });
}

void multiplyIn(Architecture& model, Element type) {
  const bool sparesMixers =
      type == Element::F4 && std::ranges::any_of(model.blocks, [](const Block& block) {
        return block.feedForward.experts != 0;
      });
  const Scheme narrow = type == Element::F4 ? kNvfp4 : Scheme{.weights = type, .activations = type};
  forEachMatrix(model, [&](Schemes& schemes, const std::string& role) {
    if (sparesMixers && !isOfFeedForward(role)) {
      return;
    }
    Scheme& scheme = schemes.try_emplace(role, narrow).first->second;
    if (bitsOf(scheme.weights) > bitsOf(type)) {
      scheme = narrow;
    } else if (!scheme.activations || bitsOf(*scheme.activations) > bitsOf(type)) {
      scheme.activations = type;
    }
  });
}

} // namespace vcost::model::transformer
