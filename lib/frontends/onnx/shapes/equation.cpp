#include "frontends/onnx/shapes/equation.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace vcost::model::shapes {
namespace {

/// An ellipsis is written ".", and stands for `unnamed` axes.
std::vector<Subscript> subscriptsIn(std::string_view term, int unnamed) {
  std::vector<Subscript> subscripts;
  for (const char letter : term) {
    if (letter != '.') {
      subscripts.push_back(static_cast<unsigned char>(letter));
      continue;
    }
    for (Subscript axis = -unnamed; axis != 0; ++axis) {
      subscripts.push_back(axis);
    }
  }
  return subscripts;
}

/// The result of an equation that names none: what is used once, in alphabetical order.
std::string impliedResult(std::string_view terms) {
  std::map<char, std::size_t> uses;
  for (const char letter : terms) {
    ++uses[letter];
  }
  std::string result = ".";
  for (const auto& [letter, count] : uses) {
    if (count == 1 && letter != '.' && letter != ',') {
      result += letter;
    }
  }
  return result;
}

} // namespace

Equation equationOf(const Inputs& op) {
  std::string text = op.node().text("equation", "");
  std::erase(text, ' ');
  text.erase(
      std::unique(text.begin(), text.end(), [](char a, char b) { return a == '.' && b == '.'; }),
      text.end());
  const std::size_t arrow = text.find("->");
  const std::string_view left = std::string_view(text).substr(0, arrow);
  const auto terms = vcost::split(left, ',');
  requireOfNode(terms.size() == op.node().inputs.size(),
                "the equation must have a term for each input");

  Equation equation;
  int mostUnnamed = 0;
  for (std::size_t input = 0; const std::string_view term : terms) {
    const Dims shape = op.shape(input++);
    const auto ellipses = std::ranges::count(term, '.');
    const auto unnamed = std::ssize(shape) - std::ssize(term) + ellipses;
    requireOfNode(ellipses == 0 ? unnamed == 0 : ellipses == 1 && unnamed >= 0,
                  "a term of the equation does not have the rank of its input");
    mostUnnamed = std::max(mostUnnamed, static_cast<int>(unnamed));
    equation.terms.push_back(subscriptsIn(term, static_cast<int>(unnamed)));
    for (std::size_t axis = 0; const Subscript subscript : equation.terms.back()) {
      std::int64_t& extent = equation.extents.try_emplace(subscript, 1).first->second;
      extent = broadcast({extent}, {shape[axis++]}).front();
    }
  }
  const std::string result =
      arrow == std::string::npos ? impliedResult(left) : text.substr(arrow + 2);
  for (const char letter : result) {
    requireOfNode(letter == '.' || left.find(letter) != std::string_view::npos,
                  "the result of the equation has a letter that no input has");
    requireOfNode(letter != ',' && result.find(letter) == result.rfind(letter),
                  "the result of the equation repeats a letter");
  }
  equation.result = subscriptsIn(result, mostUnnamed);
  return equation;
}

} // namespace vcost::model::shapes
