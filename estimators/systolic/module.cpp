#include "systolic/array.hpp"
#include "systolic/matmul.hpp"
#include "vcost/modules/systolic.hpp"

namespace vcost::systolic {

void addEstimators(Registry& registry) {
  registry.addModule("systolic", Generation{2}, [](Registry& module) {
    module.addKind(kind());
    // In a cycle, its memory brings a byte for each row and takes one from each column.
    module.addTarget({{"name", "systolic"},
                      {"kind", "systolic"},
                      {"clockHz", 1e9},
                      {"rows", 32},
                      {"columns", 32},
                      {"memoryBytesPerSecond", 64e9}});
    module.add(matmulFamily());
  });
}

} // namespace vcost::systolic
