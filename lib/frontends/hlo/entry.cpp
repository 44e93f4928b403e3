#include "frontends/hlo/entry.hpp"

#include "core/text.hpp"
#include "frontends/hlo/groups.hpp"

#include <map>
#include <set>

namespace vcost::model::hlo {
namespace {

/// What the caller keeps stays in memory to the end.
Value inputOf(Graph& g, std::string_view name, const HloShape& shape, bool isBorrowed) {
  Value value{.isArgument = true, .isBorrowed = isBorrowed};
  for (const HloShape& member : shape.members) {
    value.members.push_back(inputOf(g, name, member, isBorrowed));
  }
  if (!shape.isTuple) {
    value.id = g.named(name).input(shape.extents, shape.element);
    if (isBorrowed) {
      g.output(value.id);
    }
  }
  return value;
}

/// The array at a path of indices into tuples, or null.
template <typename V> V* arrayAt(V& whole, std::span<const std::uint64_t> path) {
  if (path.empty()) {
    return whole.members.empty() ? &whole : nullptr;
  }
  return path[0] < whole.members.size() ? arrayAt<V>(whole.members[path[0]], path.subspan(1))
                                        : nullptr;
}

} // namespace

/// Not every partitioned module says over how many devices.
Mesh meshOf(const Module& module) {
  Count devices = Count(module.attributes.number("num_partitions", 1)) *
                  module.attributes.number("replica_count", 1);
  bool communicates = false;
  for (const Computation& computation : module.computations) {
    for (const Instruction& each : computation.instructions) {
      if (!isCollective(each.opcode)) {
        continue;
      }
      communicates = true;
      devices = max(devices, groupsOf(each).devices);
      if (!each.operands.empty() && !each.shape.isTuple && !each.opcode.ends_with("-done")) {
        const Count sent = computation.instructions[each.operands[0]].shape.elements();
        devices = max(devices,
                      max(sent, each.shape.elements()) / max(1, min(sent, each.shape.elements())));
      }
    }
  }
  return communicates || devices > 1 ? Mesh{{std::string(kDeviceAxis), devices.value()}} : Mesh();
}

bool entersShardMap(const Instruction& instruction) {
  const std::string_view target = unquoted(instruction.attributes["custom_call_target"]);
  return target == "xla.sdy.GlobalToLocalShape" || target == "SPMDFullToShardShape";
}

std::vector<Value> argumentsOf(const Module& module, Graph& g) {
  const Computation& entry = module.computations[module.entry];
  std::map<std::size_t, const HloShape*> local;
  for (const Instruction& each : entry.instructions) {
    for (std::size_t index = 0; index != each.operands.size(); ++index) {
      const auto [at, isFirst] = local.emplace(each.operands[index], nullptr);
      at->second = isFirst && entersShardMap(each) ? &each.shape.member(index) : nullptr;
    }
  }
  std::set<std::uint64_t> donated;
  for (const char* key : {"input_output_alias", "buffer_donor"}) {
    for (const std::string_view alias : split(module.attributes[key], '(')) {
      if (const Shape numbers = numbersIn(alias); !numbers.empty() && !alias.starts_with('{')) {
        donated.insert(numbers.front());
      }
    }
  }
  std::vector<Value> arguments(entry.instructions.size());
  for (std::size_t at = 0; at != entry.instructions.size(); ++at) {
    const Instruction& each = entry.instructions[at];
    const Shape number = each.opcode == "parameter" ? numbersIn(each.literal) : Shape();
    if (!number.empty() && number.front() < arguments.size()) {
      arguments[number.front()] =
          inputOf(g, each.name, local[at] == nullptr ? each.shape : *local[at],
                  !donated.contains(number.front()));
    }
  }
  return arguments;
}

void giveResult(const Module& module, Graph& g, std::span<const Value> arguments, Value result) {
  const Computation& entry = module.computations[module.entry];
  const HloShape& shapes = entry.instructions[entry.root].shape;
  forEachArray(result, shapes, [&](Value& array, const HloShape& shape) {
    // A run writes even an array that is known beforehand.
    const bool isWritten = g[array.id].constant && shape.elements() > 1;
    array.id = filled(g, isWritten ? g.barrier(array.id) : array.id, shape);
  });
  const Value all{.members = {arguments.begin(), arguments.end()}};
  // Each is "{output's path}: (argument, {its path}, may-alias)".
  for (const std::string_view alias : split(module.attributes["input_output_alias"], ')')) {
    const std::size_t colon = std::min(alias.find(':'), alias.size());
    Value* output = arrayAt(result, numbersIn(alias.substr(0, colon)));
    const Value* argument = arrayAt(all, numbersIn(alias.substr(colon)));
    if (output != nullptr && argument != nullptr && !output->isArgument && argument->isArgument &&
        !g[output->id].constant && g[output->id].elements() == g[argument->id].elements()) {
      output->id = g.apply("in_place", {output->id, argument->id});
    }
  }
  forEachArray(result, shapes,
               [&](const Value& array, const HloShape& /*shape*/) { g.output(array.id); });
}

} // namespace vcost::model::hlo
