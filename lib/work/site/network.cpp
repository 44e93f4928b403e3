#include "vcost/network.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

template <typename Kind>
Kind attributeOr(const Node& node, std::string_view name, Kind fallback,
                 std::string_view expected) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) {
    return fallback;
  }
  if (const Kind* value = std::get_if<Kind>(&found->second)) {
    return *value;
  }
  throw Error(ErrorCode::BadInput, fmt::format("the attribute '{}' must be {}", name, expected),
              name);
}

} // namespace

Count Tensor::elements() const {
  if (!shape) {
    throw Error(ErrorCode::BadInput, fmt::format("the shape of {} is not known", inQuotes(name)));
  }
  Count product = 1;
  for (const std::uint64_t extent : *shape) {
    product *= extent;
  }
  return product;
}

std::int64_t Node::integer(std::string_view attribute, std::int64_t fallback) const {
  return attributeOr(*this, attribute, fallback, "an integer");
}

std::vector<std::int64_t> Node::integers(std::string_view attribute) const {
  return attributeOr(*this, attribute, std::vector<std::int64_t>(), "a list of integers");
}

std::string Node::text(std::string_view attribute, std::string_view fallback) const {
  return attributeOr(*this, attribute, std::string(fallback), "a string");
}

} // namespace vcost::model
