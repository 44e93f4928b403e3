#pragma once

// Builds ONNX files. Nothing is checked, so that a test can build a faulty one.

#include "vcost/network.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace vcost::networks {

/// With ONNX's own numbers.
enum class Element : std::uint8_t {
  Float = 1,
  Uint8 = 2,
  Int8 = 3,
  Int32 = 6,
  Int64 = 7,
  Bool = 9,
  Half = 10
};

using Integers = std::vector<std::int64_t>;
using Names = std::vector<std::string>;
/// A length, or the name of one that the file leaves open.
using Dim = std::variant<std::int64_t, std::string>;
using Attributes = std::map<std::string, model::Attribute>;

struct Input {
  std::string name;
  std::vector<Dim> dims;
  Element element = Element::Float;
};

/// A weight has neither `integers` nor `reals`.
struct Initializer {
  std::string name;
  Integers dims;
  Element element = Element::Float;
  Integers integers{};
  std::vector<float> reals{};
};

/// A template only so that `subgraphs` can have a default before Graph is complete.
template <typename Subgraph> struct NodeOf {
  /// With its domain unless that is ONNX's own: "Conv", "com.microsoft.Attention".
  std::string op;
  Names inputs;
  Names outputs;
  Attributes attributes{};
  std::string name{};
  /// Each becomes the attribute that bears its name, such as "then_branch".
  std::vector<Subgraph> subgraphs{};
};

struct Graph;
using Node = NodeOf<Graph>;

/// Tensors go by name, and the functions that add one return it. Names that they make up start
/// with the graph's, so a subgraph needs a name of its own.
struct Graph {
  std::string name = "graph";
  std::vector<Input> inputs{};
  std::vector<Initializer> initializers{};
  std::vector<Node> nodes{};
  Names outputs{};

  std::string input(std::string tensor, std::vector<Dim> dims, Element element = Element::Float);
  std::string weight(Integers dims, Element element = Element::Float);
  /// A constant list of int64.
  std::string integers(Integers values);
  /// Constant scalars.
  std::string integer(std::int64_t value, Element element = Element::Int64);
  std::string real(float value);
  /// Adds a node with one output.
  std::string apply(std::string op, Names operands, Attributes attributes = {},
                    std::string nodeName = {});

private:
  [[nodiscard]] std::string freshName() const;
  std::string add(Initializer initializer);
};

struct Model {
  Graph graph{};
  std::int64_t opset = 17;
  /// Each is named as the operator that calls it, with a domain: "local.Gate". Their constants
  /// become Constant nodes.
  std::vector<Graph> functions{};

  /// The contents of the file.
  [[nodiscard]] std::string bytes() const;
};

} // namespace vcost::networks
