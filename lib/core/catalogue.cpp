#include "core/catalogue.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost {

void Catalogue::add(std::shared_ptr<const Registration> registration) {
  const std::string& name = registration->family().name;
  Key key = keyOf(registration->overrides() ? partsOf(name).name() : name);
  if (const auto known = families_.find(key); known != families_.end()) {
    known->second.add(std::move(registration));
  } else {
    families_.emplace(std::move(key), std::move(registration));
  }
}

std::shared_ptr<const detail::Instance> Catalogue::resolve(std::string_view vertex) const {
  const VertexName typed = VertexName::parse(vertex);
  const FamilyParts& parts = partsOf(typed.family);
  std::shared_ptr<const detail::Instance> instance = parts.instantiate(typed.arguments);
  if (!instance) {
    parts.rejectArguments(typed.arguments);
  }
  return instance;
}

bool Catalogue::contains(std::string_view vertex) const {
  const VertexName typed = VertexName::parse(vertex);
  const std::vector<const FamilyParts*> found = candidates(typed.family);
  return found.size() == 1 && found.front()->instantiate(typed.arguments) != nullptr;
}

std::vector<std::string> Catalogue::families() const {
  std::map<std::string_view, const std::string*> alphabetical;
  for (const auto& [key, parts] : families_) {
    alphabetical.emplace(key.second, &parts.name());
  }
  std::vector<std::string> names;
  names.reserve(alphabetical.size());
  for (const auto& [key, name] : alphabetical) {
    names.push_back(*name);
  }
  return names;
}

std::vector<std::string> Catalogue::vertices(std::string_view family) const {
  const FamilyParts& parts = partsOf(trimmed(family));
  std::vector<std::string> names;
  for (const Arguments& arguments : parts.listed()) {
    names.push_back(VertexName{parts.name(), arguments}.text());
  }
  return names;
}

bool Catalogue::hasFullName(std::string_view family) const {
  return families_.contains(keyOf(family));
}

bool Catalogue::isTaken(std::string_view family) const {
  const std::vector<const FamilyParts*> found = candidates(family);
  return !found.empty() &&
         (hasFullName(family) || found.front()->first().generation() <= Generation{1});
}

Catalogue::Key Catalogue::keyOf(std::string_view family) {
  return {lowercase(unqualified(family)), lowercase(family)};
}

std::vector<const FamilyParts*> Catalogue::candidates(std::string_view family) const {
  const Key key = keyOf(family);
  if (const auto exact = families_.find(key); exact != families_.end()) {
    return {&exact->second};
  }
  std::map<Generation, std::vector<const FamilyParts*>> byGeneration;
  for (auto at = families_.lower_bound({key.first, ""});
       at != families_.end() && at->first.first == key.first; ++at) {
    if (isShortFor(family, at->first.second)) {
      byGeneration[at->second.first().generation()].push_back(&at->second);
    }
  }
  return byGeneration.empty() ? std::vector<const FamilyParts*>() : byGeneration.begin()->second;
}

const FamilyParts& Catalogue::partsOf(std::string_view family) const {
  const std::vector<const FamilyParts*> found = candidates(family);
  if (found.size() == 1) {
    return *found.front();
  }
  std::vector<std::string> options;
  options.reserve(found.size());
  for (const FamilyParts* parts : found) {
    options.push_back(parts->name());
  }
  if (!options.empty()) {
    throw Error(ErrorCode::UnknownVertex,
                fmt::format("{} is ambiguous; write {}", inQuotes(family), join(options, " or ")));
  }
  options = nearest(family, families(), 4);
  throw Error(ErrorCode::UnknownVertex,
              fmt::format("unknown vertex {}; {}", inQuotes(family),
                          options.empty()
                              ? "no name is near it (`vcost list` shows them all)"
                              : fmt::format("did you mean {}?", join(options, " or "))));
}

} // namespace vcost
