#include "words/network.hpp"

#include "commands/model/request.hpp"
#include "commands/spellers.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"
#include "words/axes.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::cli {
namespace {

using commands::rejectOption;

std::optional<std::uint64_t> extentIn(std::string_view text) {
  const std::optional<ValueView> number = io::parseNumber(trimmed(text));
  return number && number->kind() == ValueView::Kind::Unsigned ? std::optional(number->size())
                                                               : std::nullopt;
}

std::optional<double> realIn(std::string_view text) {
  const std::optional<ValueView> number = io::parseNumber(text);
  return number ? std::optional(number->real()) : std::nullopt;
}

/// The name and the extents of "name=2x3"; no extents if `text` is not of that form.
std::pair<std::string, model::Shape> namedExtents(std::string text) {
  const std::size_t equals = text.rfind('='); // A model's names may hold any character.
  if (equals == 0 || equals == std::string::npos) {
    return {};
  }
  std::string extents = lowercase(text.substr(equals + 1));
  rejectThousands(text.substr(0, equals), extents);
  std::replace(extents.begin(), extents.end(), ',', 'x');
  model::Shape shape;
  for (const std::string_view part : split(extents, 'x')) {
    const std::optional<std::uint64_t> extent = extentIn(part);
    if (!extent) {
      return {};
    }
    shape.push_back(*extent);
  }
  text.resize(equals);
  return {std::move(text), shape};
}

/// The name and the numbers of "name=true" or "name=[2,-1]"; no numbers if `text` is not of that
/// form.
std::pair<std::string, std::vector<double>> namedNumbers(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == 0 || equals == std::string::npos) {
    return {};
  }
  std::string list = lowercase(trimmed(std::string_view(text).substr(equals + 1)));
  if (list.starts_with('[') && list.ends_with(']')) {
    list = list.substr(1, list.size() - 2);
  }
  std::vector<double> numbers;
  for (const std::string_view part : split(list, ',')) {
    const std::string_view word = trimmed(part);
    const std::optional<double> number =
        word == "true" || word == "false" ? static_cast<double>(word == "true") : realIn(word);
    if (!number || !std::isfinite(*number)) {
      return {};
    }
    numbers.push_back(*number);
  }
  return {text.substr(0, equals), numbers};
}

} // namespace

commands::Axes parseDims(const std::vector<std::string>& dims, const commands::Grid& rest) {
  std::vector<std::pair<std::string, std::string>> given;
  for (const std::string& text : dims) {
    const std::size_t equals = text.rfind('=');
    const std::string extents = equals == std::string::npos ? "" : text.substr(equals + 1);
    // GridReader checks a list or a range.
    const bool isSeveral = extents.find_first_of(":,") != std::string::npos;
    const std::optional<std::uint64_t> extent = extentIn(extents);
    if (equals == 0 || !(isSeveral || extent)) {
      rejectOption("--dim", text, "a name and a whole number or a range, such as N=4 or N=1:64:x2");
    }
    const std::string name = text.substr(0, equals);
    std::erase_if(given, [&](const auto& earlier) { return earlier.first == name; });
    given.emplace_back(name, extent ? std::to_string(*extent) : extents);
  }
  // A reader of their own, since a dimension may be called "batch" too.
  GridReader reader(rest.targets, {}, rest.mostPoints);
  for (const auto& [name, extents] : given) {
    reader.add(name, extents);
  }
  return reader.grid().axes;
}

model::Bindings parseBindings(const std::vector<std::string>& inputs,
                              const std::vector<std::string>& values) {
  model::Bindings bindings{.speller = commands::spellAsFlags};
  for (const std::string& text : inputs) {
    const auto [name, extents] = namedExtents(text);
    if (extents.empty()) {
      rejectOption("--input", text, "a name and a shape, such as image=1x3x224x224");
    }
    bindings.inputs[name] = extents;
  }
  for (const std::string& text : values) {
    const auto [name, numbers] = namedNumbers(text);
    if (numbers.empty()) {
      rejectOption("--value", text,
                   "a name and true, false or numbers, such as steps=10 or size=1,3,8");
    }
    bindings.values[name] = numbers;
  }
  return bindings;
}

double parseProportion(std::string_view option, std::string_view text) {
  const double proportion = realIn(text).value_or(0);
  if (commands::isProportion(proportion)) {
    return proportion;
  }
  rejectOption(option, text, "a number above 0 and at most 1");
}

} // namespace vcost::cli
