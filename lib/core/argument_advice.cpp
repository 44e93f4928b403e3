#include "core/argument_advice.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace vcost {
namespace {

constexpr std::size_t kMostListed = 12;

std::size_t mismatches(const Arguments& valid, const Arguments& typed) {
  std::size_t count = 0;
  for (std::size_t i = 0; i != std::max(valid.size(), typed.size()); ++i) {
    count += i < valid.size() && i < typed.size() && valid[i].isNamedBy(typed[i]) ? 0U : 1U;
  }
  return count;
}

/// Parsing calls f16 "half". This gives each type the family's own name for it.
Arguments respelled(Arguments typed, const Combinations& valid) {
  for (const Arguments& arguments : valid) {
    for (const Argument& own : arguments) {
      const auto isNamedAlike = [&](const Argument& given) {
        return given.kind() == Argument::Kind::Type && own.isNamedBy(given);
      };
      std::replace_if(typed.begin(), typed.end(), isNamedAlike, own);
    }
  }
  return typed;
}

/// Advice on the first argument that no combination has in its position, if there is one.
std::string adviseOnUnknownArgument(const Arguments& typed,
                                    const std::vector<std::string>& parameters,
                                    const Combinations& valid) {
  for (std::size_t i = 0; i != typed.size(); ++i) {
    const bool known = std::any_of(valid.begin(), valid.end(), [&](const Arguments& arguments) {
      return i < arguments.size() && arguments[i].isNamedBy(typed[i]);
    });
    if (!known) {
      const std::string parameter =
          i < parameters.size() ? parameters[i] : fmt::format("argument {}", i + 1);
      return fmt::format("{} cannot be {}; {}", parameter, inQuotes(typed[i].text()),
                         suggest(typed[i].text(), "choices", choicesAt(valid, i)));
    }
  }
  return {};
}

} // namespace

std::vector<std::string> choicesAt(const Combinations& valid, std::size_t position) {
  std::vector<std::string> choices;
  std::set<std::string_view> seen;
  for (const Arguments& arguments : valid) {
    if (position < arguments.size()) {
      const std::string_view choice = unqualified(arguments[position].text());
      if (seen.insert(choice).second) {
        choices.emplace_back(choice);
      }
    }
  }
  return choices;
}

std::string briefly(const Arguments& arguments) {
  std::vector<std::string> texts;
  for (const Argument& argument : arguments) {
    const bool isNested = argument.text().ends_with('>');
    texts.emplace_back(isNested ? argument.text() : unqualified(argument.text()));
  }
  return fmt::format("<{}>", join(texts, ","));
}

std::string adviseOnArguments(const VertexName& typed, const std::vector<std::string>& parameters,
                              const Combinations& valid) {
  const std::string signature =
      parameters.empty() ? "" : fmt::format(" (it takes <{}>)", join(parameters, ","));
  std::string problem = typed.arguments.empty()
                            ? fmt::format("{} needs template arguments{}", typed.family, signature)
                            : fmt::format("{} has no vertex {}{}", typed.family,
                                          briefly(respelled(typed.arguments, valid)), signature);
  if (valid.size() == 0) {
    return problem;
  }
  if (valid.size() == 1 && valid.begin()->empty()) {
    return fmt::format("{} takes no template arguments", typed.family);
  }
  if (valid.size() > kMostListed && typed.arguments.size() == valid.begin()->size()) {
    if (const std::string advice = adviseOnUnknownArgument(typed.arguments, parameters, valid);
        !advice.empty()) {
      return fmt::format("{}: {}", problem, advice);
    }
  }
  // Among equally near combinations, one with the same first argument is more likely meant.
  const auto distance = [&](const Arguments& arguments) {
    const bool sameFirst = !arguments.empty() && !typed.arguments.empty() &&
                           arguments.front().isNamedBy(typed.arguments.front());
    return 2 * mismatches(arguments, typed.arguments) + (sameFirst ? 0 : 1);
  };
  std::vector<Arguments> ranked(valid.begin(), valid.end());
  std::stable_sort(ranked.begin(), ranked.end(), [&](const Arguments& a, const Arguments& b) {
    return distance(a) < distance(b);
  });
  std::vector<std::string> listed;
  for (std::size_t i = 0; i != std::min(kMostListed, ranked.size()); ++i) {
    listed.push_back(briefly(ranked[i]));
  }
  if (valid.size() <= kMostListed) {
    return fmt::format("{}; the valid ones are {}", problem, join(listed, " "));
  }
  return fmt::format("{}; the nearest of {} valid ones are {}", problem, valid.size(),
                     join(listed, " "));
}

} // namespace vcost
