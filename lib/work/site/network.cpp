#include "vcost/network.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

/// Null if it is absent.
template <typename Kind>
const Kind* attributeIn(const Node& node, std::string_view name, std::string_view expected) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) {
    return nullptr;
  }
  if (const Kind* value = std::get_if<Kind>(&found->second)) {
    return value;
  }
  throw Error(ErrorCode::BadInput, fmt::format("the attribute '{}' must be {}", name, expected),
              name);
}

} // namespace

void Network::rejectTensor(TensorId id) const {
  throw Error(ErrorCode::BadInput,
              fmt::format("there is no tensor {}, since the network has {}", id, tensors.size()));
}

void Tensor::rejectShape(std::size_t leastRank) const {
  const std::string label = name.empty() ? "an operand" : inQuotes(name);
  throw Error(ErrorCode::BadInput,
              shape ? fmt::format("{} must have at least {} dimensions, but has {}", label,
                                  leastRank, shape->size())
                    : fmt::format("the shape of {} is not known", label));
}

void Node::rejectMissing(std::size_t index, const char* side) {
  throw Error(ErrorCode::BadInput, fmt::format("{} {} is missing", side, index));
}

std::int64_t Node::integer(std::string_view attribute, std::int64_t fallback) const {
  const auto* value = attributeIn<std::int64_t>(*this, attribute, "an integer");
  return value == nullptr ? fallback : *value;
}

double Node::real(std::string_view attribute, double fallback) const {
  const auto found = attributes.find(attribute);
  if (found != attributes.end() && std::holds_alternative<std::int64_t>(found->second)) {
    return static_cast<double>(integer(attribute, 0));
  }
  const auto* value = attributeIn<double>(*this, attribute, "a number");
  return value == nullptr ? fallback : *value;
}

const std::vector<std::int64_t>& Node::integers(std::string_view attribute) const {
  static const std::vector<std::int64_t> kNone;
  const auto* value =
      attributeIn<std::vector<std::int64_t>>(*this, attribute, "a list of integers");
  return value == nullptr ? kNone : *value;
}

std::string Node::text(std::string_view attribute, std::string_view fallback) const {
  const auto* value = attributeIn<std::string>(*this, attribute, "a string");
  return value == nullptr ? std::string(fallback) : *value;
}

} // namespace vcost::model
