#include "calibration/measurements/vertex_speller.hpp"

#include "core/text.hpp"
#include "formula/estimator_file.hpp"

namespace vcost::calibration {

const SpelledVertex& VertexSpeller::spell(std::string_view typed) {
  VertexName name = VertexName::parse(typed);
  const auto [entry, isNew] = byLowercaseName_.try_emplace(lowercase(name.text()));
  if (isNew && formula::isOfKnownFamily(*registry_, typed) && registry_->contains(typed)) {
    const VertexType type = registry_->resolve(typed);
    entry->second = {type.name(), type};
  } else if (isNew) {
    name.family =
        familyByLowercaseName_.try_emplace(lowercase(name.family), name.family).first->second;
    entry->second.name = name.text();
  }
  return entry->second;
}

} // namespace vcost::calibration
