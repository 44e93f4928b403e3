// The steps of vcost.work, as the library's.

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "native.hpp"
#include "vcost/work/graph.hpp"
#include "work/graph_file.hpp"
#include "work/kinds/kinds.hpp"

#include <algorithm>
#include <iterator>
#include <map>

namespace vcost::python {
namespace {

namespace work = model::work;
using io::Json;

template <typename Value> using Choices = std::map<std::string, Value, std::less<>>;

template <typename Value> Value chosen(Json json, const Choices<Value>& choices) {
  if (const auto found = choices.find(json.string()); found != choices.end()) {
    return found->second;
  }
  std::vector<std::string> names;
  for (const auto& choice : choices) {
    names.push_back(choice.first);
  }
  json.reject("one of " + join(names, ", "));
}

/// One step, as Python gave it for a node.
struct GivenStep {
  Json json;
  const model::Site* site;

  [[nodiscard]] Count count(std::string_view key) const { return json.at(key).count(); }
  [[nodiscard]] bool flag(std::string_view key) const { return json.at(key).boolean(); }

  [[nodiscard]] std::uint64_t positive(std::string_view key) const {
    if (count(key) == 0) {
      json.at(key).reject("at least 1");
    }
    return count(key).value();
  }

  [[nodiscard]] std::uint64_t positiveOr(std::string_view key, std::uint64_t fallback) const {
    return json.find(key) ? positive(key) : fallback;
  }

  [[nodiscard]] model::Shape extents(std::string_view key, std::size_t axes,
                                     std::uint64_t least) const {
    const model::Shape given = planner::readExtents(json.at(key), axes);
    if (given.size() != axes ||
        std::ranges::any_of(given, [&](std::uint64_t each) { return each < least; })) {
      json.at(key).reject("a number of at least " + std::to_string(least) +
                          " for each axis of the field");
    }
    return given;
  }

  [[nodiscard]] Element type(std::string_view key = "type") const {
    const std::optional<Json> name = json.find(key);
    return name ? model::readElement(*name) : site->output().element;
  }
};

work::Step matmulStep(const GivenStep& step) {
  if (step.count("weight_bits") > 8) {
    step.json.at("weight_bits").reject("at most 8");
  }
  work::Product product =
      model::matmulProduct(step.type(), step.positive("groups"), step.positive("m"),
                           step.positive("k"), step.positive("n"));
  product.weightBits = static_cast<unsigned>(step.count("weight_bits").value());
  return product;
}

/// That of the graph's kind "conv", for operands of these sizes.
work::Step convolutionStep(const GivenStep& step) {
  const std::size_t axes = step.json.at("field").array().size();
  const std::uint64_t channels = step.positive("in_channels");
  if (channels % step.positive("groups") != 0) {
    step.json.at("groups").reject("a divisor of the channels");
  }
  model::Graph graph;
  const auto operand = [&](model::Shape shape, std::string_view key) {
    std::ranges::copy(step.extents(key, axes, 1), std::back_inserter(shape));
    return graph.input(std::move(shape), step.type());
  };
  const model::Shape padding = step.extents("padding", axes, 0);
  graph.conv(
      operand({step.positive("batch"), channels}, "field"),
      operand({step.positive("out_channels"), channels / step.positive("groups")}, "kernel"),
      {step.extents("stride", axes, 1), padding, padding, step.extents("dilation", axes, 1)});
  const model::Network& network = graph.network();
  return model::workOf({&network, &network.nodes.front()}, graph.rulesOf("conv")).at(0);
}

work::Step attentionStep(const GivenStep& step) {
  return work::Attention{.type = step.type(),
                         .batch = step.positive("batch"),
                         .queries = step.positive("queries"),
                         .keys = step.positive("keys"),
                         .heads = step.positive("heads"),
                         .kvHeads = step.positiveOr("kv_heads", step.positive("heads")),
                         .headSize = step.positive("head_size"),
                         .valueSize = step.positiveOr("value_size", 0),
                         .causal = step.flag("causal"),
                         .window = step.positiveOr("window", 0)};
}

work::Step mapStep(const GivenStep& step) {
  const Json name = step.json.at("op");
  const std::optional<work::Op> op = model::kinds::functionNamed(name.string());
  if (!op) {
    std::vector<std::string> names = model::kinds::names();
    std::erase_if(names,
                  [](const std::string& kind) { return !model::kinds::functionNamed(kind); });
    name.reject("one of " + join(names, ", "));
  }
  return work::Map{*op, step.type(), step.positive("elements"), step.positive("operand")};
}

work::Step castStep(const GivenStep& step) {
  return work::Cast{step.type("source"), step.type(), step.positive("elements")};
}

work::Step rowsStep(const GivenStep& step) {
  using enum work::Rows::Kind;
  static const Choices<work::Rows::Kind> kKinds{
      {"softmax", Softmax}, {"layer_norm", LayerNorm}, {"rms_norm", RmsNorm}};
  return work::Rows{chosen(step.json.at("kind"), kKinds),
                    step.type(),
                    step.positive("rows"),
                    step.positive("columns"),
                    step.flag("scaled"),
                    step.flag("shifted")};
}

work::Step reduceStep(const GivenStep& step) {
  using Kind = work::Reduce::Kind;
  static const Choices<Kind> kKinds{{"sum", Kind::Sum},
                                    {"sum_of_squares", Kind::SumOfSquares},
                                    {"product", Kind::Product},
                                    {"extreme", Kind::Extreme},
                                    {"index_of_extreme", Kind::IndexOfExtreme}};
  return work::Reduce{chosen(step.json.at("kind"), kKinds), step.type(), step.positive("results"),
                      step.positive("length")};
}

work::Step gatherStep(const GivenStep& step) {
  return work::Gather{step.type(), step.positive("slices"), step.positive("slice_elements")};
}

work::Step moveStep(const GivenStep& step) {
  return work::Move{bytesOf(step.count("elements"), step.type()),
                    step.flag("transposed") ? graph::CopyPattern::Transpose
                                            : graph::CopyPattern::Contiguous};
}

work::Step vertexStep(const GivenStep& step) {
  work::Vertex vertex{.name = std::string(step.json.at("name").string()),
                      .tiles = step.positive("tiles"),
                      .macs = step.count("macs")};
  io::readFields(step.json.find("fields"), std::nullopt, vertex.fields);
  return vertex;
}

work::Step viewStep(const GivenStep& /*step*/) { return work::View{}; }

work::Step repeatStep(const GivenStep& step) {
  return work::Repeat{step.count("count"), readWork(step.json.at("body"), *step.site)};
}

} // namespace

model::Work readWork(Json steps, const model::Site& site) {
  static const Choices<work::Step (*)(const GivenStep&)> kReaders{
      {"Attention", attentionStep}, {"Cast", castStep},     {"Convolution", convolutionStep},
      {"Gather", gatherStep},       {"Map", mapStep},       {"Matmul", matmulStep},
      {"Move", moveStep},           {"Reduce", reduceStep}, {"Repeat", repeatStep},
      {"Rows", rowsStep},           {"Vertex", vertexStep}, {"View", viewStep}};
  model::Work all;
  for (const Json step : steps) {
    const auto read = chosen(step.at("class"), kReaders);
    try {
      all.push_back(read({step, &site}));
    } catch (const Error& error) {
      throw error.within(step.at("class").string());
    }
  }
  return all;
}

} // namespace vcost::python
