// Einsum, as a transposition or a grouped matrix product.

#include "core/text.hpp"
#include "frontends/onnx/lowering/standard.hpp"

#include <map>

namespace vcost::model::lowering {
namespace {

/// The extent of each subscript. The dimensions of an ellipsis count together, as ".".
std::map<char, Count> subscriptExtents(std::string_view term, const Shape& shape) {
  std::map<char, Count> extents;
  const std::size_t before = std::min(term.find('.'), term.size());
  const std::size_t after = before == term.size() ? 0 : term.size() - term.rfind('.') - 1;
  for (std::size_t dim = 0; dim != shape.size(); ++dim) {
    const std::size_t fromBack = shape.size() - dim;
    if (dim < before || fromBack <= after) {
      extents[term[dim < before ? dim : term.size() - fromBack]] = shape[dim];
    } else {
      extents.try_emplace('.', 1).first->second *= shape[dim];
    }
  }
  return extents;
}

Work lowerEinsum(const Site& site) {
  std::string equation = site.node->text("equation", "");
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::string kept = arrow == std::string::npos ? "." : equation.substr(arrow + 2);
  const std::vector<std::string_view> terms =
      split(std::string_view(equation).substr(0, arrow), ',');
  const Count results = site.output().elements();
  const work::Move reorder{site.bytesOf(site.output()), graph::CopyPattern::Transpose};
  if (results == 0 || (terms.size() == 1 && site.input().elements() == results)) {
    return {reorder};
  }
  if (terms.size() != 2) {
    return {};
  }
  const std::map<char, Count> left = subscriptExtents(terms[0], extentsOf(site.input(0)));
  const std::map<char, Count> right = subscriptExtents(terms[1], extentsOf(site.input(1)));
  Count groups = 1;
  Count k = 1;
  for (const auto& [subscript, extent] : left) {
    if (const auto shared = right.find(subscript);
        shared != right.end() && shared->second == extent) {
      (kept.find(subscript) == std::string::npos ? k : groups) *= extent;
    }
  }
  if (k == 0) {
    return {reorder};
  }
  const planner::Matmul matmul{.m = (site.input(0).elements() / (groups * k)).value(),
                               .k = k.value(),
                               .n = (site.input(1).elements() / (groups * k)).value(),
                               .groups = groups.value()};
  return {work::Product{.operation = matmul,
                        .type = site.typeOf(site.input()),
                        .macs = groups * k * matmul.m * matmul.n}};
}

} // namespace

void addEinsum(Lowerings& table) { table["Einsum"] = lowerEinsum; }

} // namespace vcost::model::lowering
