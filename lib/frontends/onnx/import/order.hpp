#pragma once

// What the nodes of a graph depend on, and an order in which they can run.

#include <vcost_onnx.pb.h>

#include <string>
#include <string_view>
#include <vector>

namespace vcost::model {

using StoredNodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

struct OrderedNode {
  const onnx::NodeProto* stored;
  /// Its own, or else its operator and position.
  std::string name;
  /// The values that its subgraphs take from outside them.
  std::vector<std::string_view> captures;
};

/// The file's order, except that a node is brought forward to before its first use. Throws BadInput
/// for a cycle.
[[nodiscard]] std::vector<OrderedNode> inRunningOrder(const StoredNodes& nodes);

} // namespace vcost::model
