#include "frontends/hlo/groups.hpp"

#include "core/text.hpp"
#include "work/attributes.hpp"
#include "work/verifier.hpp"

#include <algorithm>
#include <numeric>

namespace vcost::model::hlo {
namespace {

std::string_view textFrom(std::string_view text, std::string_view start) {
  return text.substr(std::min(text.find(start), text.size()));
}

Shape numbersUpTo(std::string_view text, std::string_view ends) {
  return numbersIn(text.substr(0, text.find_first_of(ends)));
}

/// Each of the members with `count` others, `stride` apart.
Shape spread(const Shape& members, Count count, Count stride) {
  checkMesh({{"devices", (members.size() * count).value()}});
  Shape all;
  for (const std::uint64_t member : members) {
    for (Count index = 0; index != count; index += 1) {
      all.push_back((member + index * stride).value());
    }
  }
  return all;
}

/// The devices in the order that a list gives, or "[2,4]T(1,0)": a range, reshaped and transposed.
Shape devicesIn(std::string_view text) {
  if (text.find('[') == std::string_view::npos) {
    return numbersIn(text);
  }
  const Shape extents = numbersUpTo(text, "]");
  Shape order = numbersIn(textFrom(text, "T("));
  if (order.empty()) {
    order.resize(extents.size());
    std::iota(order.begin(), order.end(), 0);
  }
  Shape devices{0};
  for (const std::uint64_t dim : order) {
    requireOfNode(dim < extents.size(), "its groups transpose a dimension that they lack");
    devices = spread(devices, extents[dim], volumeOf(std::span(extents).subspan(dim + 1)));
  }
  return devices;
}

/// mesh['a'=2,'b'=4] {'b'}, where a group may also take a part of an axis, as 'b':(1)2.
Groups groupsOfMesh(std::string_view text) {
  const std::string_view chosen = text.substr(std::min(text.rfind('{'), text.size()));
  text.remove_suffix(chosen.size());
  Groups groups{{0}, 1};
  for (const std::string_view axis :
       split(text.substr(0, text.find(']')).substr(text.find('[') + 1), ',')) {
    const std::string_view name = trimmed(axis.substr(0, axis.find('=')));
    const Count size = volumeOf(numbersIn(textFrom(axis, "=")));
    groups.devices *= size;
    std::ranges::for_each(groups.members,
                          [&](std::uint64_t& each) { each = (each * size).value(); });
    if (const std::string_view rest = textFrom(chosen, name); !rest.empty()) {
      const Shape part = numbersUpTo(rest.substr(name.size()), ",");
      groups.members = part.empty()
                           ? spread(groups.members, size, 1)
                           : spread(groups.members, part.back(), size / max(1, volumeOf(part)));
    }
  }
  const Shape order = devicesIn(textFrom(text, "device_ids"));
  for (std::uint64_t& member : groups.members) {
    member = member < order.size() ? order[member] : member;
  }
  return groups;
}

/// A higher bit in which two devices differ stands for a larger domain that the pair leaves.
Groups groupsOfPairs(const Shape& pairs) {
  Shape farthest{0, 1};
  for (std::size_t at = 0; at + 1 < pairs.size(); at += 2) {
    if ((pairs[at] ^ pairs[at + 1]) > (farthest[0] ^ farthest[1])) {
      farthest = {pairs[at], pairs[at + 1]};
    }
  }
  return {farthest, pairs.empty() ? 2 : max(1, std::ranges::max(pairs)) + 1};
}

} // namespace

Groups groupsOf(const Instruction& instruction) {
  const std::string_view text = instruction.attributes["replica_groups"];
  if (text.starts_with("mesh[")) {
    return groupsOfMesh(text);
  }
  const Shape first = numbersUpTo(text, "]}");
  if (text.starts_with('[')) {
    Shape members = devicesIn(textFrom(text, "<="));
    requireOfNode(!first.empty() && !members.empty() && volumeOf(first) == members.size(),
                  "its groups must have as many devices as their range");
    members.resize(first.back());
    return {std::move(members), volumeOf(first)};
  }
  const Shape pairs = numbersIn(instruction.attributes["source_target_pairs"]);
  if (!pairs.empty() || instruction.opcode == "send") {
    return groupsOfPairs(pairs);
  }
  return {first, numbersIn(text).size()};
}

} // namespace vcost::model::hlo
