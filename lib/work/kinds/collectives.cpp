// Exchanges between the devices along an axis of the mesh, and the request to split a tensor.

#include "core/text.hpp"
#include "work/kinds/kinds.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>

namespace vcost::model::kinds {
namespace {

using Exchange = work::Collective::Kind;

/// All those of the axis, unless "devices" or "members" says what a group has.
Count devicesOf(const Site& site) {
  const std::string axis = site.node->text("axis", "");
  const Mesh& mesh = site.network->mesh;
  const auto found = mesh.find(axis);
  if (found == mesh.end()) {
    std::vector<std::string> axes;
    std::ranges::transform(mesh, std::back_inserter(axes), &Mesh::value_type::first);
    rejectNode(fmt::format("the mesh has no axis {}{}", inQuotes(axis),
                           axes.empty() ? "" : "; " + suggest(axis, "axes", axes)));
  }
  if (site.node->has("members")) {
    const std::size_t members = extentsIn(*site.node, "members").size();
    requireOfNode(members != 0, "'members' must list the devices of one group");
    return members;
  }
  const std::int64_t devices = site.node->integer("devices", integerOf(found->second));
  requireOfNode(devices >= 1 && Count(devices) <= found->second,
                "'devices' must be from 1 to those of the axis");
  return devices;
}

std::size_t splitDimension(const Site& site) {
  return dimensionOf(site.node->integer("dimension", 0), site.input().extents().size());
}

void requireEvenSplit(const Site& site) {
  const std::uint64_t extent = site.input().extents()[splitDimension(site)];
  if (extent % devicesOf(site) != 0) {
    rejectNode(fmt::format("{} devices cannot share dimension {} of {} evenly",
                           devicesOf(site).value(), splitDimension(site),
                           listText(site.input().extents())));
  }
}

Typed inferCollective(const Site& site, Exchange kind) {
  Typed result = likeFirstInput(site);
  const Count devices = devicesOf(site);
  if (kind == Exchange::AllGather) {
    std::uint64_t& extent = result.shape[splitDimension(site)];
    extent = (extent * devices).value();
  } else if (kind == Exchange::ReduceScatter) {
    requireEvenSplit(site);
    result.shape[splitDimension(site)] /= devices.value();
  }
  return result;
}

Operator exchanging(const char* name, Exchange kind) {
  const auto lower = [kind](const Site& site) -> Work {
    if (devicesOf(site) == 1) {
      return {work::View{}};
    }
    constexpr std::array kRoutings{Exchange::Dispatch, Exchange::Combine};
    const bool routes = kind == Exchange::AllToAll && site.node->has("routing");
    return {work::Collective{
        routes ? kRoutings.at(choiceIn(*site.node, "routing", {"dispatch", "combine"})) : kind,
        max(site.input().bytes(), site.output().bytes()), devicesOf(site),
        site.node->text("axis", "")}};
  };
  return {.name = name,
          .shapes = inferring({1, std::numeric_limits<std::size_t>::max(),
                               "axis dimension devices members inOrder routing"},
                              [kind](const Site& site) { return inferCollective(site, kind); }),
          .lowering = lower,
          .shard = alignedIndices};
}

Typed inferShard(const Site& site) {
  requireEvenSplit(site);
  return likeFirstInput(site);
}

Typed inferUnshard(const Site& site) {
  static_cast<void>(devicesOf(site));
  return likeFirstInput(site);
}

} // namespace

void addCollectives(Table& table) {
  table.push_back(exchanging("all-reduce", Exchange::AllReduce));
  table.push_back(exchanging("all-gather", Exchange::AllGather));
  table.push_back(exchanging("reduce-scatter", Exchange::ReduceScatter));
  table.push_back(exchanging("all-to-all", Exchange::AllToAll));
  table.push_back(exchanging("send", Exchange::Send));
  table.push_back({.name = "wait",
                   .shapes = inferring({}, likeFirstInput),
                   .lowering = [](const Site& /*site*/) -> Work { return {work::Move{0}}; },
                   .shard = alignedIndices});
  const Lowering view = [](const Site& /*site*/) -> Work { return {work::View{}}; };
  table.push_back({.name = "shard",
                   .shapes = inferring({1, 1, "axis dimension"}, inferShard),
                   .lowering = view,
                   .shard = alignedIndices});
  table.push_back({.name = "unshard",
                   .shapes = inferring({1, 1, "axis"}, inferUnshard),
                   .lowering = view,
                   .shard = alignedIndices});
}

} // namespace vcost::model::kinds
