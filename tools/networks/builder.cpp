#include "builder.hpp"

#include <utility>

namespace vcost::networks {

std::string Graph::freshName() const {
  return name + '_' + std::to_string(initializers.size() + nodes.size());
}

std::string Graph::add(Initializer initializer) {
  return initializers.emplace_back(std::move(initializer)).name;
}

std::string Graph::input(std::string tensor, std::vector<Dim> dims, Element element) {
  return inputs.emplace_back(Input{std::move(tensor), std::move(dims), element}).name;
}

std::string Graph::weight(Integers dims, Element element) {
  return add({.name = freshName(), .dims = std::move(dims), .element = element});
}

std::string Graph::integers(Integers values) {
  return add({.name = freshName(),
              .dims = {std::ssize(values)},
              .element = Element::Int64,
              .integers = std::move(values)});
}

std::string Graph::integer(std::int64_t value, Element element) {
  return add({.name = freshName(), .dims = {}, .element = element, .integers = {value}});
}

std::string Graph::real(float value) {
  return add({.name = freshName(), .dims = {}, .reals = {value}});
}

std::string Graph::apply(std::string op, Names operands, Attributes attributes,
                         std::string nodeName) {
  std::string output = freshName();
  nodes.push_back({.op = std::move(op),
                   .inputs = std::move(operands),
                   .outputs = {output},
                   .attributes = std::move(attributes),
                   .name = std::move(nodeName)});
  return output;
}

} // namespace vcost::networks
