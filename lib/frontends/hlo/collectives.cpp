// XLA runs all its collectives on one stream, so they share one axis, in groups of any size.

#include "core/text.hpp"
#include "frontends/hlo/translation.hpp"

#include <algorithm>

namespace vcost::model::hlo {
namespace {

/// mesh['a'=2,'b'=4] {'b'}, where a group may also take a part of an axis, as 'b':(1)2.
std::pair<std::uint64_t, std::uint64_t> groupsOfMesh(std::string_view text) {
  const std::string_view chosen = text.substr(std::min(text.rfind('{'), text.size()));
  Count each = 1;
  Count all = 1;
  for (const std::string_view axis :
       split(text.substr(0, text.find(']')).substr(text.find('[') + 1), ',')) {
    const std::string_view name = trimmed(axis.substr(0, axis.find('=')));
    const Count size = volumeOf(numbersIn(axis.substr(std::min(axis.find('='), axis.size()))));
    all *= size;
    if (const std::size_t at = chosen.find(name); at != std::string_view::npos) {
      const std::string_view rest = chosen.substr(at + name.size());
      const Shape part = numbersIn(rest.substr(0, rest.find(',')));
      each *= part.empty() ? size : Count(part.back());
    }
  }
  return {each.value(), all.value()};
}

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
  const Count stated = groupsOf(*t.instruction).first;
  Count devices = stated == 0 ? t.g->mesh().at(std::string(kDeviceAxis)) : stated;
  if (opcode == "all-gather" || opcode == "reduce-scatter") {
    devices = max(1, max(bytes, received) / max(1, min(bytes, received)));
  }
  operands.front() = t.seenAs(operands.front().value_or(0), HloShape{Element::S8, {bytes.value()}});
  Attributes attributes{{"axis", std::string(kDeviceAxis)},
                        {"devices", integerOf(devices.value())}};
  if (inOrder) {
    attributes.emplace("inOrder", 1);
  }
  const std::string_view other = opcode == "ragged-all-to-all" ? "all-to-all" : "send";
  return t.giving(t.g->apply(isPlain ? opcode : other, std::move(operands), std::move(attributes)));
}

} // namespace

bool isCollective(std::string_view opcode) {
  return opcode.starts_with("all-") || opcode.starts_with("reduce-scatter") ||
         opcode.starts_with("collective-") || opcode.starts_with("ragged-all-to-all") ||
         opcode == "send";
}

std::pair<std::uint64_t, std::uint64_t> groupsOf(const Instruction& instruction) {
  const std::string_view text = instruction.attributes["replica_groups"];
  if (text.starts_with("mesh[")) {
    return groupsOfMesh(text);
  }
  const Shape first = numbersIn(text.substr(0, text.find_first_of("]}")));
  if (text.starts_with('[')) {
    return {first.empty() ? 0 : first.back(), volumeOf(first).value()};
  }
  const Shape pairs = numbersIn(instruction.attributes["source_target_pairs"]);
  if (!pairs.empty() || instruction.opcode == "send") {
    return {2, pairs.empty() ? 2 : (max(1, std::ranges::max(pairs)) + 1).value()};
  }
  return {first.size(), numbersIn(text).size()};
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
