#include "commands/model/groups.hpp"

#include "commands/model/summary.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <queue>
#include <set>
#include <tuple>
#include <utility>

namespace vcost::commands {
namespace {

using model::Layer;
using model::NetworkCost;

constexpr std::size_t kDeepestModule = 12;
constexpr std::string_view kOutsideModules = "(no module)";

/// The groups of the layers that have equal keys. Among equal times, the network's order stands.
template <typename NameOf, typename KeyOf>
Groups gatherLayers(const NetworkCost& cost, const NameOf& nameOf, const KeyOf& keyOf) {
  std::map<decltype(keyOf(Layer())), std::size_t> places;
  std::vector<std::pair<std::uint64_t, Group>> timed;
  for (std::size_t index = 0; index != cost.layers.size(); ++index) {
    const Layer& layer = cost.layers[index];
    const auto [place, isNew] = places.try_emplace(keyOf(layer), timed.size());
    if (isNew) {
      timed.emplace_back(0, Group{std::invoke(nameOf, layer)});
    }
    timed[place->second].first += layer.cycles();
    timed[place->second].second.layers.push_back(index);
  }
  std::ranges::sort(timed, [](const auto& a, const auto& b) {
    return std::pair(b.first, a.second.layers.front()) <
           std::pair(a.first, b.second.layers.front());
  });
  Groups groups;
  groups.reserve(timed.size());
  for (auto& [cycles, group] : timed) {
    groups.push_back(std::move(group));
  }
  return groups;
}

/// "layers.*" for "layers.12". A number that is part of a word, as in "conv1", tells modules apart
/// and stays.
std::string withoutIndices(std::string_view part) {
  std::string name;
  for (std::size_t at = 0; at != part.size();) {
    const bool startsWord = at == 0 || part[at - 1] == '.' || part[at - 1] == '_';
    const std::size_t end = std::min(part.find_first_not_of("0123456789", at), part.size());
    const bool endsWord = end == part.size() || part[end] == '.' || part[end] == '_';
    const bool isIndex = startsWord && end != at && endsWord;
    const std::size_t next = std::max(end, at + 1);
    name += isIndex ? "*" : part.substr(at, next - at);
    at = next;
  }
  return name;
}

/// The modules that hold a layer, from the outermost.
std::vector<std::string> modulesOf(const Layer& layer) {
  const std::string& whole = layer.pattern.empty() ? layer.name : layer.pattern;
  const bool isDotted = whole.find('/') == std::string::npos;
  std::vector<std::string> path;
  for (const std::string_view part : split(whole, isDotted ? '.' : '/')) {
    std::string name = withoutIndices(part);
    if (isDotted && name == "*" && !path.empty()) {
      path.back() += ".*";
    } else if (!name.empty()) {
      path.push_back(std::move(name));
    }
  }
  // Exporters end a name with the node's operator, which is no module.
  const std::string op = layer.op.substr(layer.op.rfind('.') + 1);
  if (!path.empty() && (path.back() == op || path.back() == op + "_*")) {
    path.pop_back();
  }
  path.resize(std::min(path.size(), kDeepestModule));
  return path;
}

class ModuleTree {
public:
  explicit ModuleTree(const NetworkCost& cost) {
    for (std::size_t index = 0; index != cost.layers.size(); ++index) {
      // A product that was merged into another layer takes no time, but keeps its MACs.
      if (const Layer& layer = cost.layers[index]; layer.cycles() != 0 || layer.macs != 0) {
        add(modulesOf(layer), index, layer.cycles());
      }
    }
  }

  [[nodiscard]] Groups costliest(std::size_t most) const {
    Groups groups;
    if (isNested_) {
      list(0, choose(most), {}, groups);
    }
    return groups;
  }

private:
  struct Module {
    std::string name{};
    std::uint64_t cycles = 0;
    std::vector<std::size_t> layers{};
    std::map<std::string, std::size_t> parts{};
  };

  void add(std::vector<std::string> path, std::size_t layer, std::uint64_t cycles) {
    isNested_ = isNested_ || path.size() > 1;
    if (path.empty()) {
      path.emplace_back(kOutsideModules);
    }
    for (std::size_t at = 0; const std::string& part : path) {
      const std::size_t outer = at;
      at = modules_[outer].parts.try_emplace(part, modules_.size()).first->second;
      if (at == modules_.size()) {
        modules_.push_back({outer == 0 ? part : modules_[outer].name + '/' + part});
      }
      modules_[at].cycles += cycles;
      modules_[at].layers.push_back(layer);
    }
  }

  /// The modules directly inside one. A module that only wraps another gives way to it.
  [[nodiscard]] std::vector<std::size_t> partsOf(std::size_t outer) const {
    std::vector<std::size_t> parts;
    for (const auto& [name, first] : modules_[outer].parts) {
      std::size_t at = first;
      while (modules_[at].parts.size() == 1 &&
             modules_[modules_[at].parts.begin()->second].layers == modules_[at].layers) {
        at = modules_[at].parts.begin()->second;
      }
      parts.push_back(at);
    }
    std::ranges::sort(parts, [&](std::size_t a, std::size_t b) {
      return std::pair(modules_[b].cycles, a) < std::pair(modules_[a].cycles, b);
    });
    return parts;
  }

  /// No part costs more than its whole, so whatever holds a chosen module is chosen too.
  [[nodiscard]] std::set<std::size_t> choose(std::size_t most) const {
    std::set<std::size_t> chosen;
    std::priority_queue<std::pair<std::uint64_t, std::size_t>> waiting;
    for (waiting.emplace(0, 0); !waiting.empty() && chosen.size() <= most;) {
      const std::size_t next = *chosen.insert(waiting.top().second).first;
      waiting.pop();
      for (const std::size_t part : partsOf(next)) {
        waiting.emplace(modules_[part].cycles, part);
      }
    }
    return chosen;
  }

  /// `place` has the depth and the shared letters of the parts of `outer`.
  void list(std::size_t outer, const std::set<std::size_t>& chosen, const Group& place,
            Groups& groups) const {
    for (const std::size_t part : partsOf(outer)) {
      if (const Module& inner = modules_[part]; chosen.contains(part)) {
        groups.push_back({inner.name, inner.layers, place.depth, place.sharedLetters});
        list(part, chosen, {{}, {}, place.depth + 1, inner.name.size() + 1}, groups);
      }
    }
  }

  /// The first is the whole network.
  std::vector<Module> modules_{Module()};
  bool isNested_ = false;
};

} // namespace

GroupCost& GroupCost::operator+=(const GroupCost& other) {
  nodes += other.nodes;
  phases += other.phases;
  macs += other.macs;
  flops += other.flops;
  bytes += other.bytes;
  prefill = {prefill.cycles + other.prefill.cycles, prefill.flops + other.prefill.flops,
             prefill.bytes + other.prefill.bytes};
  return *this;
}

void GroupCost::writeMembers(io::JsonWriter& json, const NetworkCost& cost) const {
  json.member("nodes", nodes).member("cycles", cycles());
  json.member("seconds", secondsOf(cycles(), cost.target));
  if (cost.generation) {
    json.member("prefillSeconds", secondsOf(prefill.cycles, cost.target));
    json.member("decodingSeconds", secondsOf(decoding().cycles, cost.target));
  }
  json.member("macs", macsOf(macs, cost)).member("flops", flops).member("bytes", bytes);
}

GroupCost Group::costIn(const NetworkCost& cost) const {
  GroupCost total;
  for (const std::size_t index : layers) {
    const Layer& layer = cost.layers.at(index);
    total += {1,
              layer.phases,
              layer.macs,
              layer.flops,
              layer.status == Layer::Status::Free ? 0 : layer.bytes,
              layer.prefill};
  }
  return total;
}

Group wholeOf(const NetworkCost& cost) {
  Group all{{}, std::vector<std::size_t>(cost.layers.size())};
  std::iota(all.layers.begin(), all.layers.end(), 0);
  return all;
}

Groups byOperator(const NetworkCost& cost) { return gatherLayers(cost, operatorOf, operatorOf); }

Groups byRepeats(const NetworkCost& cost) {
  Groups groups = gatherLayers(cost, &Layer::name, [](const Layer& layer) {
    return std::tuple(layer.cycles(), layer.macs, layer.op, layer.outputShape);
  });
  std::erase_if(
      groups, [&](const Group& group) { return cost.layers[group.layers.front()].cycles() == 0; });
  return groups;
}

Groups byModule(const NetworkCost& cost, std::size_t most) {
  return ModuleTree(cost).costliest(most);
}

} // namespace vcost::commands
