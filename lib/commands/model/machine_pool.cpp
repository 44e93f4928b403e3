#include "commands/model/machine_pool.hpp"

#include "io/json_writer.hpp"
#include "io/target_file.hpp"

namespace vcost::commands {

model::Machine& MachinePool::machineFor(const Target& target) {
  constexpr std::size_t kMostMachines = 8;
  std::string keys = io::jsonLine([&](io::JsonWriter& json) { io::writeTarget(json, target); });
  for (const auto& [kept, machine] : machines_) {
    if (kept == keys) {
      return *machine;
    }
  }
  if (machines_.size() == kMostMachines) {
    machines_.pop_front();
  }
  return *machines_.emplace_back(std::move(keys), model::machineFor(*registry_, target)).second;
}

} // namespace vcost::commands
