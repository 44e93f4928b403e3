// Costs a network that is built by hand, with a lowering of our own for its operator.

#include <vcost/builtin.hpp>
#include <vcost/model.hpp>

#include <iostream>

int main() {
  using namespace vcost;
  using namespace vcost::model;

  const Network network{
      .name = "activation",
      .tensors = {{.name = "x", .shape = Shape{128, 3072}},
                  {.name = "y", .shape = Shape{128, 3072}}},
      .nodes = {{.name = "gelu", .op = "com.microsoft.FastGelu", .inputs = {0}, .outputs = {1}}},
      .inputs = {0},
      .outputs = {1}};

  CostOptions options;
  options.lowerings["com.microsoft.FastGelu"] = [](const Site& site) -> Work {
    const Tensor& result = site.output();
    return {work::Map{work::Op::Gelu, result.element, result.elements()}};
  };
  const NetworkCost cost = costOf(network, builtinRegistry(), Target::named("ipu2"), options);
  std::cout << cost.cycles() << " cycles: " << cost.layers.front().plan << '\n';
}
