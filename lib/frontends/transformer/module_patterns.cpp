#include "frontends/transformer/module_patterns.hpp"

#include "core/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <regex>
#include <set>

namespace vcost::model::transformer {
namespace {

std::optional<std::uint64_t> indexAfter(std::string_view before, std::string_view pattern) {
  const std::size_t at = pattern.find(before);
  if (at == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view rest = pattern.substr(at + before.size());
  std::uint64_t index = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), index);
  const bool isWhole = error == std::errc() && (end == rest.data() + rest.size() || *end == '.');
  return isWhole ? std::optional(index) : std::nullopt;
}

/// Whether it has a number, or what stands for one, beyond that of a layer.
bool mayNameExpert(std::string_view pattern) {
  const std::size_t experts = pattern.find("experts");
  if (experts == std::string_view::npos && pattern.find("layers") != std::string_view::npos) {
    return false;
  }
  const std::string_view rest = pattern.substr(experts == std::string_view::npos ? 0 : experts);
  return rest.find_first_of("0123456789[?{") != std::string_view::npos ||
         rest.find("\\d") != std::string_view::npos;
}

bool hasRun(std::string_view path, std::string_view run) {
  for (std::size_t at = path.find(run); at != std::string_view::npos; at = path.find(run, at + 1)) {
    const std::size_t end = at + run.size();
    if ((at == 0 || path[at - 1] == '.') && (end == path.size() || path[end] == '.')) {
      return true;
    }
  }
  return false;
}

std::regex compiled(std::string_view pattern, std::string_view list) {
  constexpr std::size_t kLongest = 2000;
  if (pattern.size() > kLongest) {
    throw Error(ErrorCode::Limit,
                fmt::format("a regular expression in '{}' may have {} characters", list, kLongest),
                list);
  }
  std::regex::flag_type flags = std::regex::ECMAScript | std::regex::nosubs;
#ifdef __GLIBCXX__
  flags |= std::regex_constants::__polynomial; // No pattern can then take exponential time.
#endif
  try {
    return {pattern.begin(), pattern.end(), flags};
  } catch (const std::regex_error&) {
    throw Error(ErrorCode::BadInput,
                fmt::format("'{}' has the regular expression {}, which vcost cannot read", list,
                            inQuotes(pattern)),
                list);
  }
}

} // namespace

void ModulePatterns::add(std::string_view pattern, std::string_view list, std::size_t value) {
  namesExperts_ = namesExperts_ || mayNameExpert(pattern);
  const Place place(indexAfter("layers.", pattern), indexAfter("experts.", pattern));
  if (pattern.starts_with("re:")) {
    constexpr std::size_t kMostExpressions = 1024; // Each is tried on every matrix.
    if (++expressions_ > kMostExpressions) {
      throw Error(ErrorCode::Limit,
                  fmt::format("'{}' may have {} regular expressions", list, kMostExpressions),
                  list);
    }
    const auto matches = [expression = compiled(pattern.substr(3), list)](const std::string& path) {
      return std::regex_search(path, expression, std::regex_constants::match_continuous);
    };
    byPlace_.emplace(Place(), Entry{matches, value});
  } else if (pattern.find('*') == std::string_view::npos) {
    const auto matches = [pattern](const std::string& path) { return hasRun(path, pattern); };
    byPlace_.emplace(place, Entry{matches, value});
  } else {
    const auto matches = [own = std::string(pattern),
                          inner = std::string(pattern) + ".*"](const std::string& path) {
      return fnmatch(own.c_str(), path.c_str(), 0) == 0 ||
             fnmatch(inner.c_str(), path.c_str(), 0) == 0;
    };
    byPlace_.emplace(place, Entry{matches, value});
  }
}

void ModulePatterns::addAll(std::optional<io::Json> list, std::size_t value) {
  if (list) {
    for (const io::Json pattern : list->array()) {
      add(pattern.string(), list->key(), value);
    }
  }
}

std::optional<std::size_t> ModulePatterns::find(std::span<const std::string> paths,
                                                std::optional<std::uint64_t> layer) const {
  std::optional<std::uint64_t> expert;
  for (const std::string& path : paths) {
    expert = expert ? expert : indexAfter("experts.", path);
  }
  for (const Place& place : std::set<Place, std::greater<>>{
           {layer, expert}, {layer, std::nullopt}, {std::nullopt, expert}, {}}) {
    for (auto [at, end] = byPlace_.equal_range(place); at != end; ++at) {
      if (std::ranges::any_of(paths, std::cref(at->second.matches))) {
        return at->second.value;
      }
    }
  }
  return std::nullopt;
}

} // namespace vcost::model::transformer
