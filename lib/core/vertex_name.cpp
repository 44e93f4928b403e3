#include "core/text.hpp"
#include "vcost/argument.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost {
namespace {

constexpr std::size_t kLongestName = 4096;

[[noreturn]] void rejectName(std::string_view text, std::string_view problem) {
  throw Error(ErrorCode::BadName, fmt::format("{} is not a vertex name: {}; a name looks like "
                                              "popnn::NonLinearity1D<half,SWISH>",
                                              inQuotes(text), problem));
}

bool isWordLetter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '-' || letter == '.';
}

bool isNameLetter(char letter) {
  return isWordLetter(letter) || letter == ':' || letter == '<' || letter == '>' || letter == ',';
}

/// Drops white space, except for one blank between two words ("unsigned int").
std::string withoutSpace(std::string_view text) {
  // Every start of a program registers hundreds of names that have none.
  if (std::ranges::all_of(text, [](char letter) { return isNameLetter(letter); })) {
    return std::string(text);
  }
  std::string compact;
  bool afterSpace = false;
  for (const char letter : text) {
    if (std::string_view(" \t\r\n").find(letter) != std::string_view::npos) {
      afterSpace = true;
      continue;
    }
    if (!isNameLetter(letter)) {
      rejectName(text, "it may hold only letters, digits and _ - . : < > ,");
    }
    if (afterSpace && isWordLetter(letter) && !compact.empty() && isWordLetter(compact.back())) {
      compact += ' ';
    }
    compact += letter;
    afterSpace = false;
  }
  return compact;
}

/// Splits at the commas that are outside any nested template.
Arguments parseArguments(std::string_view list, std::string_view wholeName) {
  Arguments arguments;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i <= list.size() && !list.empty() && depth >= 0; ++i) {
    if (i == list.size() || (list[i] == ',' && depth == 0)) {
      if (i == start) {
        rejectName(wholeName, fmt::format("argument {} is empty", arguments.size() + 1));
      }
      arguments.emplace_back(list.substr(start, i - start));
      start = i + 1;
    } else if (list[i] == '<') {
      ++depth;
    } else if (list[i] == '>') {
      --depth;
    }
  }
  if (depth != 0) {
    rejectName(wholeName, "its < and > do not pair up");
  }
  return arguments;
}

} // namespace

VertexName VertexName::parse(std::string_view text) {
  if (text.size() > kLongestName) {
    throw Error(ErrorCode::Limit,
                fmt::format("a vertex name may have at most {} characters", kLongestName));
  }
  const std::string compact = withoutSpace(text);
  const std::size_t open = compact.find('<');
  std::string_view family = std::string_view(compact).substr(0, open);
  if (family.starts_with("::")) {
    family.remove_prefix(2);
  }
  if (family.empty() || family.starts_with("::") ||
      family.find_first_of(" ,>") != std::string_view::npos) {
    rejectName(text, "it must start with the name of a family");
  }
  VertexName name{std::string(family), {}};
  if (open != std::string::npos) {
    if (compact.back() != '>') {
      rejectName(text, "it must end with the > that closes its arguments");
    }
    name.arguments =
        parseArguments(std::string_view(compact).substr(open + 1, compact.size() - open - 2), text);
  }
  return name;
}

std::string VertexName::text() const {
  std::string result = family;
  for (std::size_t i = 0; i != arguments.size(); ++i) {
    result.append(i == 0 ? "<" : ",").append(arguments[i].text());
  }
  return arguments.empty() ? result : result + '>';
}

} // namespace vcost
