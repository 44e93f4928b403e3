#pragma once

// What a pass sees and edits (docs/graphs.md). Link `vcost::work`.

#include "vcost/work/builder.hpp"

#include <array>
#include <functional>
#include <list>
#include <memory_resource>
#include <span>
#include <string>
#include <vector>

namespace vcost::model {

/// A node under a pass. Those of a body follow the node that holds them, and name it as `parent`.
struct Operation : Node {
  const Operator* rules = nullptr; ///< Null if its operator is unknown.
  Operation* parent = nullptr;
  /// The layers of the report that it stands for. The first pays for it.
  std::vector<std::size_t> sources{};
  /// It grows along the graph. An added operation shares that of the one that it precedes.
  std::size_t position = 0;
  bool isErased = false;

  using Node::is;
  [[nodiscard]] bool is(Trait trait) const { return rules != nullptr && rules->trait == trait; }
};

/// A graph with the producer and the consumers of each tensor, which its edits keep true.
/// References to its operations and tensors stay valid throughout a pass.
class Rewriter final : public Builder {
public:
  /// It starts with the tensors of `network`, and none of its nodes.
  Rewriter(const Network& network, FindRules findRules);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  ~Rewriter() override = default;

  /// In order, as they were when the pass began. The pass may since have erased some.
  [[nodiscard]] std::span<Operation* const> operations() const { return order_; }
  [[nodiscard]] Site site(const Node& node) const { return {&data(), &node}; }
  /// Null for an input, a weight or a state, unless a loop has it as an output.
  [[nodiscard]] Operation* producer(TensorId id) const { return uses_.at(id).producer; }
  /// Once for each use, in no order.
  [[nodiscard]] std::span<Operation* const> consumers(TensorId id) const {
    return uses_.at(id).consumers;
  }
  /// Null unless one operation has all the uses, and the tensor is no output of the graph.
  [[nodiscard]] Operation* soleConsumer(TensorId id) const;
  [[nodiscard]] bool isOutput(TensorId id) const { return uses_.at(id).isOutput; }
  [[nodiscard]] std::size_t tensorCount() const { return uses_.size(); }
  /// Whether a layer lost its operations because nothing needed their results any more.
  [[nodiscard]] bool isUnused(std::size_t source) const;
  /// The graph as it now stands.
  [[nodiscard]] Network network() const;

  /// What is built next goes before or after this operation, and stands for its first source.
  Rewriter& before(Operation& operation);
  Rewriter& after(Operation& operation);
  /// Adds a node whose outputs exist already: where the last two said, or else at the end.
  Operation& insert(Node&& node, const Operator* rules);
  TensorId add(Tensor&& tensor) override;
  /// In a loop, each iteration has its own.
  TensorId weight(Shape shape, Element element) override;

  /// Has the consumers of `root`'s first output take `result`, and erases `root` and `merged`. The
  /// producer of `result` then stands for their sources too.
  void replace(Operation& root, TensorId result, std::span<Operation* const> merged = {});
  void replaceUses(TensorId from, TensorId to);
  /// The same, but only as an output of the graph.
  void replaceOutput(TensorId from, TensorId to);
  void setInput(Operation& operation, std::size_t index, std::optional<TensorId> id);
  /// Its outputs must have no consumers left.
  void erase(Operation& operation);
  /// Erases what only served to make `id`, if nothing uses that now. Products stay.
  void eraseIfUnused(TensorId id);
  /// Has `heir` stand for the sources of `other`.
  static void moveSources(Operation& other, Operation& heir);
  /// Moves an operation to where the next one would be built.
  void move(Operation& operation);
  /// Moves operations, in this order, into a new "kernel" at the place of the last.
  void fuse(std::span<Operation* const> members);
  [[nodiscard]] Tensor& edit(TensorId id) { return data().tensors.at(id); }
  void addAxis(std::string axis, std::uint64_t devices) {
    data().mesh.emplace_back(std::move(axis), devices);
  }

  /// Ends a pass: `operations` is brought up to date. Throws if an erased result is still needed.
  void commit();

private:
  struct Slot : Operation {
    explicit Slot(Node&& node) : Operation{std::move(node)} {}

    std::pmr::list<Slot>::iterator self{};
  };
  struct Uses {
    std::pmr::vector<Operation*> consumers;
    Operation* producer = nullptr;
    bool isOutput = false;
  };

  std::string nameFor(std::string_view /*op*/) override {
    return anchor_ == nullptr ? "" : anchor_->name;
  }
  const Node& place(Node&& node, const Operator& rules) override;
  void forgetUse(TensorId id, const Operation& consumer);

  /// Room for a small graph, of which a search costs many.
  std::array<std::byte, 4096> buffer_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::list<Slot> slots_;
  std::pmr::vector<Uses> uses_;
  std::pmr::vector<Operation*> order_;
  /// Earlier copies of the tensors, to which a rule may still refer.
  std::vector<std::vector<Tensor>> outgrown_;
  std::vector<bool> isUnused_;
  std::pmr::list<Slot>::iterator next_;
  const Operation* anchor_ = nullptr;
  bool isChanged_ = false;
};

/// For `Registry::addPass`. It runs after the passes that recognise functions and attention, and
/// before sharding and fusion. The graph is verified after it.
struct Pass {
  std::string name;
  std::function<void(Rewriter&)> run;
};

} // namespace vcost::model
