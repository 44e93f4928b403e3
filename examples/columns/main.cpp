// An estimator that answers many candidates of a column call at once.

#include <vcost/column_block.hpp>
#include <vcost/vcost.hpp>

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

std::uint64_t copyCycles(std::uint64_t bytes) { return 12 + (bytes + 7) / 8; }

vcost::Count copy(const vcost::Vertex& v, const vcost::Target& /*target*/) {
  if (vcost::ColumnBlock* block = v.block()) {
    const auto bytes = block->column("bytes"); // Empty if the field does not vary.
    for (std::size_t i = 0; i != bytes.size(); ++i) {
      block->cycles[i] = copyCycles(bytes[i]);
      block->outcomes[i] = vcost::ColumnBlock::Outcome::Usual;
    }
  }
  return copyCycles(v.number("bytes").value());
}

} // namespace

int main() {
  vcost::Registry registry;
  registry.add(
      {.name = "acme::Copy",
       .fields = vcost::FieldSpecs{vcost::field::number("bytes", "To copy").atMost(1 << 30)},
       .estimator = copy});
  std::vector<std::uint64_t> sizes(801);
  std::iota(sizes.begin(), sizes.end(), 0);
  std::vector<std::uint64_t> cycles(sizes.size());
  registry.bind("Copy", vcost::Target::named("ipu2"), {"bytes"}).column({sizes}, cycles);
  std::cout << sizes.back() << " bytes: " << cycles.back() << " cycles\n";
}
