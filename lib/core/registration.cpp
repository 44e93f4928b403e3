#include "core/registration.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost {

Family detail::entry(std::string name, Estimator estimator, Combinations combinations) {
  return {.name = std::move(name),
          .combinations = [listed = std::move(combinations)] { return listed; },
          .estimator = std::move(estimator)};
}

Registration::Registration(Family family, std::string module, Generation generation, bool overrides)
    : module_(std::move(module)), family_(std::move(family)), generation_(generation),
      overrides_(overrides) {
  const VertexName name = VertexName::parse(family_.name);
  if (name.family != family_.name) {
    throw Error(ErrorCode::BadDeclaration,
                fmt::format("the family '{}' must be named '{}'; template arguments belong in its "
                            "combinations",
                            family_.name, name.family));
  }
  if (!family_.estimator) {
    throw Error(ErrorCode::BadDeclaration, fmt::format("{} has no estimator", family_.name));
  }
}

const Combinations& Registration::combinations() const {
  const std::lock_guard lock(firstUse_);
  if (!combinations_) {
    if (family_.combinations) {
      combinations_ = family_.combinations();
    } else {
      combinations_ = family_.accepts ? Combinations() : only();
    }
  }
  return *combinations_;
}

std::optional<Arguments> Registration::match(const Arguments& typed) const {
  const Combinations& listed = combinations();
  // An exact spelling wins, since a loose one could also fit an earlier combination.
  auto found = std::find(listed.begin(), listed.end(), typed);
  if (found == listed.end()) {
    found = std::find_if(listed.begin(), listed.end(), [&](const Arguments& valid) {
      return std::equal(valid.begin(), valid.end(), typed.begin(), typed.end(),
                        std::mem_fn(&Argument::isNamedBy));
    });
  }
  if (found != listed.end()) {
    return *found;
  }
  return family_.accepts ? family_.accepts(typed) : std::nullopt;
}

std::shared_ptr<const Schema> Registration::schemaFor(const Arguments& arguments) const {
  if (!family_.fields && !family_.fieldsFor) {
    return nullptr;
  }
  FieldSpecs specs = family_.fieldsFor ? family_.fieldsFor(arguments) : FieldSpecs();
  const std::lock_guard lock(firstUse_);
  if (!family_.fieldsFor && !schemas_.empty()) {
    return schemas_.front();
  }
  if (family_.fields) {
    specs.insert(specs.end(), family_.fields->begin(), family_.fields->end());
  }
  for (const auto& known : schemas_) {
    if (known->specs() == specs) {
      return known;
    }
  }
  auto schema = std::make_shared<const Schema>(std::move(specs));
  // A family that accepts arguments by predicate may have any number of schemas.
  constexpr std::size_t kMostShared = 64;
  if (schemas_.size() < kMostShared) {
    schemas_.push_back(schema);
  }
  return schema;
}

} // namespace vcost
