#include "core/catalogue.hpp"

#include "core/argument_advice.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

namespace vcost {
namespace {

using detail::Instance;
using PartSpan = std::span<const std::shared_ptr<const Registration>>;

const std::string& familyName(PartSpan parts) { return parts.front()->family().name; }

/// The newest estimator for `typed`, linked to those it replaces; null if there is none.
std::shared_ptr<const Instance> instantiate(PartSpan parts, const Arguments& typed) {
  std::shared_ptr<const Instance> newest;
  for (const auto& part : parts) {
    if (part->overrides() != (newest != nullptr)) {
      continue;
    }
    // An override may spell its arguments loosely, so it is matched in both directions.
    std::optional<Arguments> canonical = part->match(newest ? newest->arguments : typed);
    if (newest && !canonical) {
      for (const Arguments& listed : part->combinations()) {
        if (std::equal(newest->arguments.begin(), newest->arguments.end(), listed.begin(),
                       listed.end(), std::mem_fn(&Argument::isNamedBy))) {
          canonical = listed;
        }
      }
    }
    if (canonical) {
      newest = std::make_shared<const Instance>(part, std::move(*canonical), std::move(newest));
    }
  }
  return newest;
}

Combinations listedIn(PartSpan parts) {
  Combinations all;
  for (const auto& part : parts) {
    if (!part->overrides()) {
      all += part->combinations();
    }
  }
  return all;
}

[[noreturn]] void rejectArguments(PartSpan parts, const Arguments& typed) {
  throw Error(ErrorCode::BadArguments,
              adviseOnArguments({familyName(parts), typed}, parts.front()->family().parameters,
                                listedIn(parts)));
}

void checkNoClash(const Registration& earlier, const Registration& added) {
  const auto checkListedIn = [&](const Registration& listing, const Registration& other) {
    for (const Arguments& arguments : listing.combinations()) {
      if (other.match(arguments)) {
        throw Error(ErrorCode::DuplicateVertex,
                    fmt::format("{} has an estimator already, from module '{}'; to replace it, "
                                "declare the new one an override",
                                VertexName{earlier.family().name, arguments}.text(),
                                earlier.module()));
      }
    }
  };
  checkListedIn(added, earlier);
  checkListedIn(earlier, added);
}

} // namespace

void Catalogue::add(std::shared_ptr<const Registration> registration) {
  const std::string& name = registration->family().name;
  std::string key = lowercase(name);
  if (registration->overrides()) {
    const Parts& parts = partsOf(name);
    for (const Arguments& arguments : registration->combinations()) {
      if (!instantiate(parts, arguments)) {
        rejectArguments(parts, arguments);
      }
    }
    key = lowercase(familyName(parts));
  } else if (const auto known = byLowercaseName_.find(key); known != byLowercaseName_.end()) {
    for (const auto& earlier : known->second) {
      checkNoClash(*earlier, *registration);
    }
  }
  byLowercaseName_[std::move(key)].push_back(std::move(registration));
}

std::shared_ptr<const Instance> Catalogue::resolve(std::string_view vertex) const {
  const VertexName typed = VertexName::parse(vertex);
  const Parts& parts = partsOf(typed.family);
  std::shared_ptr<const Instance> instance = instantiate(parts, typed.arguments);
  if (!instance) {
    rejectArguments(parts, typed.arguments);
  }
  return instance;
}

bool Catalogue::contains(std::string_view vertex) const {
  const VertexName typed = VertexName::parse(vertex);
  const std::vector<const Parts*> found = candidates(typed.family);
  return found.size() == 1 && instantiate(*found.front(), typed.arguments) != nullptr;
}

std::vector<std::string> Catalogue::families() const {
  std::vector<std::string> names;
  names.reserve(byLowercaseName_.size());
  for (const auto& [key, parts] : byLowercaseName_) {
    names.push_back(familyName(parts));
  }
  return names;
}

std::vector<std::string> Catalogue::vertices(std::string_view family) const {
  std::vector<std::string> names;
  for (const auto& part : partsOf(trimmed(family))) {
    if (!part->overrides()) {
      for (const Arguments& arguments : part->combinations()) {
        names.push_back(VertexName{part->family().name, arguments}.text());
      }
    }
  }
  return names;
}

std::vector<const Catalogue::Parts*> Catalogue::candidates(std::string_view family) const {
  if (const auto exact = byLowercaseName_.find(lowercase(family));
      exact != byLowercaseName_.end()) {
    return {&exact->second};
  }
  std::vector<const Parts*> found;
  for (const auto& [key, parts] : byLowercaseName_) {
    if (isShortFor(family, key)) {
      found.push_back(&parts);
    }
  }
  return found;
}

const Catalogue::Parts& Catalogue::partsOf(std::string_view family) const {
  const std::vector<const Parts*> found = candidates(family);
  if (found.size() == 1) {
    return *found.front();
  }
  std::vector<std::string> options;
  options.reserve(found.size());
  for (const Parts* parts : found) {
    options.push_back(familyName(*parts));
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
