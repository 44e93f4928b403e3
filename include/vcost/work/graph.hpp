#pragma once

// Building, checking and storing a graph (docs/graphs.md). Link `vcost::work`.

#include "vcost/work/builder.hpp"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::model {

/// Builds a Network that is valid at every step.
class Graph final : public Builder {
public:
  explicit Graph(Mesh mesh = {});
  /// With the operators that the registry's modules have added so far.
  explicit Graph(const Registry& registry, Mesh mesh = {});
  /// Goes on from a network, which it verifies.
  Graph(Network network, const Registry& registry);

  TensorId input(Shape shape, Element element);
  /// Of one that is declared in a loop, each iteration has its own. So it is with a state.
  TensorId weight(Shape shape, Element element) override;
  TensorId state(Shape shape, Element element);
  void output(TensorId result);

  /// An operation whose results are stated. It is unmodelled unless a module has its operator.
  std::vector<TensorId> applyUnknown(std::string_view op, TensorIds inputs,
                                     std::vector<Tensor> results, Attributes attributes = {});

  /// Names the next operation, input, layer or loop.
  Graph& named(std::string_view name);

  // Each of these lasts until `end`.

  /// Puts "`name`/" before the names of the operations.
  void beginModule(std::string_view name);
  /// The operations run as exactly one kernel, whatever the runtime would fuse.
  void beginKernel();
  /// The operations are one layer of a report, whose operator is `op`.
  void beginLayer(std::string_view op);
  /// The operations run `count` times. It gives the carried values as an iteration sees them. If
  /// the loop is `named`, a report numbers its iterations from `first`.
  std::vector<TensorId> beginLoop(std::uint64_t count, const std::vector<TensorId>& carried,
                                  std::uint64_t first = 0);
  /// A loop takes the next value of each that it carries.
  void end(const std::vector<TensorId>& carried = {});

  /// These two begin, call `body` and end, and give what it gave.
  TensorId kernel(const std::function<TensorId()>& body);
  TensorId loop(std::uint64_t count, TensorId carried,
                const std::function<TensorId(TensorId)>& body);

  /// Throws BadInput if something has begun and not ended.
  [[nodiscard]] const Network& network() const&;
  [[nodiscard]] Network network() &&;

private:
  struct Scope {
    std::optional<Node> node; ///< Nothing for a module.
    std::size_t outerPrefix = 0;
  };

  std::string nameFor(std::string_view op) override;
  const Node& place(Node&& node, const Operator& rules) override;
  const Node& place(Node&& node);
  /// Ends what has just begun, also if `body` throws.
  TensorId ending(const std::vector<TensorId>& carried, const std::function<TensorId()>& body);
  void begin(std::optional<Node> node);
  TensorId addStored(Tensor&& tensor);
  void refuseInKernel(std::string_view what) const;

  std::vector<Scope> scopes_;
  std::string prefix_;
  std::string nextName_;
  std::size_t operations_ = 0;
};

/// Throws BadInput, and names the node, unless each tensor is made once, before it is read, in the
/// shape that its operator's rule gives. The registry may add operators.
void verify(const Network& network);
void verify(const Network& network, const Registry& registry);

/// A line for each operation, for people and for tests.
[[nodiscard]] std::string graphText(const Network& network, bool withNames = false);

/// The stored form (docs/formats.md).
[[nodiscard]] std::string graphJson(const Network& network);
void saveGraph(const Network& network, const std::string& path);
/// The network is verified, and named after the file.
[[nodiscard]] Network loadGraph(const std::string& path);

} // namespace vcost::model
