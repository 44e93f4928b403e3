#include "core/family_parts.hpp"

#include "core/argument_advice.hpp"
#include "core/element_names.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace vcost {
namespace {

/// The same for any two lists of arguments of which one names the other.
std::string fingerprintOf(const Arguments& arguments) {
  std::string fingerprint;
  for (const Argument& argument : arguments) {
    std::string_view word = unqualified(argument.text());
    if (const std::optional<Type> type = parseType(word)) {
      word = spelling(*type);
    }
    if (const std::optional<Element> element = parseElement(word)) {
      word = spelling(*element);
    }
    fingerprint.append(lowercase(word)).push_back(',');
  }
  return fingerprint;
}

/// An override may spell its arguments loosely, so it is matched in both directions.
std::optional<Arguments> matchOverride(const Registration& part, const Arguments& replaced) {
  std::optional<Arguments> canonical = part.match(replaced);
  if (canonical) {
    return canonical;
  }
  for (const Arguments& listed : part.combinations()) {
    if (std::ranges::equal(replaced, listed, std::mem_fn(&Argument::isNamedBy))) {
      canonical = listed;
    }
  }
  return canonical;
}

void rejectIfMatched(const Registration& matching, const Arguments& arguments,
                     const Registration& earlier) {
  if (matching.match(arguments)) {
    throw Error(ErrorCode::DuplicateVertex,
                fmt::format("{} has an estimator already, from module '{}'; to replace it, "
                            "declare the new one an override",
                            VertexName{earlier.family().name, arguments}.text(), earlier.module()));
  }
}

} // namespace

void FamilyParts::add(Part part) {
  if (part->overrides()) {
    for (const Arguments& arguments : part->combinations()) {
      if (!lookUp(arguments)) {
        rejectArguments(arguments);
      }
    }
  } else {
    checkNoClash(*part);
  }
  for (const Arguments& arguments : part->combinations()) {
    byFingerprint_.emplace(fingerprintOf(arguments), parts_.size());
  }
  if (part->family().accepts) {
    byPredicate_.insert(parts_.size());
  }
  parts_.push_back(std::move(part));
}

std::shared_ptr<const detail::Instance> FamilyParts::instantiate(const Arguments& typed) const {
  if (std::shared_ptr<const detail::Instance> found = lookUp(typed)) {
    return found;
  }
  // A format such as e4m3 is an f8, to a family that does not tell formats apart.
  Arguments general = typed;
  for (Argument& argument : general) {
    if (const std::optional<Element> element = parseElement(argument.text());
        element && namesOneFormat(argument.text())) {
      argument = *element;
    }
  }
  return general == typed ? nullptr : lookUp(general);
}

std::shared_ptr<const detail::Instance> FamilyParts::lookUp(const Arguments& typed) const {
  std::shared_ptr<const detail::Instance> newest;
  for (std::size_t at = 0; at != parts_.size();
       at = nextFor(newest ? newest->arguments : typed, at + 1)) {
    const Part& part = parts_[at];
    if (part->overrides() != (newest != nullptr)) {
      continue;
    }
    if (std::optional<Arguments> canonical =
            newest ? matchOverride(*part, newest->arguments) : part->match(typed)) {
      newest =
          std::make_shared<const detail::Instance>(part, std::move(*canonical), std::move(newest));
    }
  }
  return newest;
}

std::size_t FamilyParts::nextFor(const Arguments& arguments, std::size_t from) const {
  std::size_t next = parts_.size();
  if (from == next) {
    return next;
  }
  const std::pair wanted{fingerprintOf(arguments), from};
  if (const auto listing = byFingerprint_.lower_bound(wanted);
      listing != byFingerprint_.end() && listing->first == wanted.first) {
    next = listing->second;
  }
  const auto accepting = byPredicate_.lower_bound(from);
  return accepting == byPredicate_.end() ? next : std::min(next, *accepting);
}

void FamilyParts::checkNoClash(const Registration& added) const {
  std::set<std::size_t> candidates;
  for (const Arguments& arguments : added.combinations()) {
    for (std::size_t at = 0; at != parts_.size(); at = nextFor(arguments, at + 1)) {
      rejectIfMatched(*parts_[at], arguments, *parts_[at]);
      candidates.insert(at);
    }
  }
  for (std::size_t at = 0; added.family().accepts && at != parts_.size(); ++at) {
    candidates.insert(at);
  }
  for (const std::size_t at : candidates) {
    for (const Arguments& arguments : parts_[at]->combinations()) {
      rejectIfMatched(added, arguments, *parts_[at]);
    }
  }
}

Combinations FamilyParts::listed() const {
  Combinations all;
  for (const Part& part : parts_) {
    if (!part->overrides()) {
      all += part->combinations();
    }
  }
  return all;
}

void FamilyParts::rejectArguments(const Arguments& typed) const {
  throw Error(ErrorCode::BadArguments,
              adviseOnArguments({name(), typed}, first().family().parameters, listed()));
}

} // namespace vcost
