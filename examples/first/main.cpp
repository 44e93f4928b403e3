#include <vcost/builtin.hpp>
#include <vcost/vcost.hpp>

#include <iostream>

int main() {
  const vcost::Registry registry = vcost::builtinRegistry();
  const vcost::Target h100 = vcost::Target::named("h100");

  // Binding finds the vertex and checks the fixed fields once. Each call then gives only `m`.
  const auto matmul = registry.bind("gpu::Matmul<bf16>", h100, {"m"}, {{"n", 4096}, {"k", 4096}});
  for (const int rows : {1, 64, 4096}) {
    std::cout << rows << " rows: " << 1e6 * matmul(rows).seconds(h100) << " us\n";
  }
}
