// XLA runs all its collectives on one stream, so they share one axis, in groups of any size.

#include "frontends/hlo/groups.hpp"
#include "frontends/hlo/translation.hpp"

#include <algorithm>

namespace vcost::model::hlo {
namespace {

Count bytesIn(const HloShape& shape) {
  Count bytes = shape.isTuple ? 0 : bytesOf(shape.elements(), shape.element);
  std::ranges::for_each(shape.members, [&](const HloShape& each) { bytes += bytesIn(each); });
  return bytes;
}

Value collectiveOf(const Translation& t, std::string_view opcode, bool inOrder) {
  // Several arrays travel as one buffer.
  const bool isPlain = opcode.starts_with("all-") || opcode == "reduce-scatter";
  TensorIds operands;
  Count bytes;
  for (std::size_t operand = 0; operand != (isPlain ? t.operands() : 1); ++operand) {
    const TensorId id = t.whole(operand);
    operands.emplace_back(id);
    bytes += bytesIn(t.shapeOf(operand));
  }
  requireOfNode(!operands.empty(), "it has too few operands");
  const Count received = bytesIn(*t.result);
  const Shape members = groupsOf(*t.instruction).members;
  const Count stated = members.size();
  Count devices = stated == 0 ? t.g->mesh().at(std::string(kDeviceAxis)) : stated;
  if (opcode == "all-gather" || opcode == "reduce-scatter") {
    devices = max(1, max(bytes, received) / max(1, min(bytes, received)));
  }
  operands.front() = t.seenAs(operands.front().value_or(0), HloShape{Element::S8, {bytes.value()}});
  Attributes attributes{{"axis", std::string(kDeviceAxis)},
                        {"devices", integerOf(devices.value())}};
  if (devices == stated && std::ranges::max(members) >= stated) { // They are not the first ones.
    attributes.emplace("members", listOf(members));
  }
  if (inOrder) {
    attributes.emplace("inOrder", 1);
  }
  const std::string_view other = opcode == "ragged-all-to-all" ? "all-to-all" : "send";
  const TensorId result = t.g->apply(isPlain ? opcode : other, operands, std::move(attributes));
  // The compiler has copied an operand that must stay.
  const bool isInPlace = inOrder && opcode == "all-reduce" && operands.size() == 1;
  return t.giving(isInPlace ? t.g->apply("in_place", {result, operands.front()}) : result);
}

} // namespace

bool isCollective(std::string_view opcode) {
  return opcode.starts_with("all-") || opcode.starts_with("reduce-scatter") ||
         opcode.starts_with("collective-") || opcode.starts_with("ragged-all-to-all") ||
         opcode == "send";
}

Value translateCollective(const Translation& t, std::string_view op, bool isCompiled,
                          bool isAsync) {
  const bool ends = op.ends_with("-done");
  Value value = ends ? t.value(0) : collectiveOf(t, op, isCompiled);
  if (op == "send" || op == "send-done") {
    return constantOf(*t.g, *t.result);
  }
  value.members.resize(op == "recv-done" ? t.result->members.size() : value.members.size());
  if (isCompiled && (ends || !isAsync)) {
    forEachArray(value, *t.result, [&](Value& array, const HloShape& /*shape*/) {
      array.id = t.g->apply("wait", {array.id});
    });
  }
  return value;
}

} // namespace vcost::model::hlo
