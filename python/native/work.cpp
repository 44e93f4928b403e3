// The steps of vcost.work, as the library's.

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "native.hpp"
#include "work/site/elements.hpp"

#include <algorithm>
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

  /// As the node's tensors are held, so that the type asked for the whole network applies.
  [[nodiscard]] Type type(std::string_view key = "type") const {
    model::Tensor like = site->output();
    if (const std::optional<Json> name = json.find(key)) {
      model::setElement(like, readElement(*name));
    }
    return site->typeOf(like);
  }
};

work::Step matmulStep(const GivenStep& step) {
  const planner::Matmul matmul{step.positive("m"), step.positive("k"), step.positive("n"),
                               step.positive("groups")};
  if (step.count("weight_bits") > 8) {
    step.json.at("weight_bits").reject("at most 8");
  }
  return work::Product{matmul, step.type(), Count(matmul.groups) * matmul.m * matmul.k * matmul.n,
                       static_cast<unsigned>(step.count("weight_bits").value())};
}

work::Step convolutionStep(const GivenStep& step) {
  const std::size_t axes = step.json.at("field").array().size();
  const planner::Convolution conv{.batch = step.positive("batch"),
                                  .field = step.extents("field", axes, 1),
                                  .kernel = step.extents("kernel", axes, 1),
                                  .stride = step.extents("stride", axes, 1),
                                  .paddingLower = step.extents("padding", axes, 0),
                                  .paddingUpper = step.extents("padding", axes, 0),
                                  .dilation = step.extents("dilation", axes, 1),
                                  .groups = step.positive("groups"),
                                  .inChannels = step.positive("in_channels"),
                                  .outChannels = step.positive("out_channels")};
  if (conv.inChannels % conv.groups != 0 || conv.outChannels % conv.groups != 0) {
    step.json.at("groups").reject("a divisor of the channels");
  }
  Count macs = Count(conv.batch) * (conv.inChannels / conv.groups) * conv.outChannels;
  for (std::size_t axis = 0; axis != axes; ++axis) {
    const Count padded = 2 * Count(conv.paddingLower[axis]) + conv.field[axis];
    const Count reach = Count(conv.kernel[axis] - 1) * conv.dilation[axis] + 1;
    if (reach > padded) {
      step.json.at("kernel").reject("no larger than the padded field");
    }
    macs *= ((padded - reach) / conv.stride[axis] + 1) * conv.kernel[axis];
  }
  return work::Product{conv, step.type(), macs};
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
  using enum work::Op;
  static const Choices<work::Op> kOps{{"abs", Abs},
                                      {"add", Add},
                                      {"asin", Asin},
                                      {"atan2", Atan2},
                                      {"bitwise", Bitwise},
                                      {"compare", Compare},
                                      {"cos", Cos},
                                      {"divide", Divide},
                                      {"erf", Erf},
                                      {"exp", Exp},
                                      {"gelu", Gelu},
                                      {"gelu_tanh", GeluTanh},
                                      {"is_finite", IsFinite},
                                      {"log", Log},
                                      {"logical", Logical},
                                      {"maximum", Maximum},
                                      {"minimum", Minimum},
                                      {"multiply", Multiply},
                                      {"negate", Negate},
                                      {"not", Not},
                                      {"power", Power},
                                      {"reciprocal", Reciprocal},
                                      {"relu", Relu},
                                      {"remainder", Remainder},
                                      {"round", Round},
                                      {"rsqrt", Rsqrt},
                                      {"select", Select},
                                      {"shift", Shift},
                                      {"sigmoid", Sigmoid},
                                      {"sign", Sign},
                                      {"sin", Sin},
                                      {"sqrt", Sqrt},
                                      {"square", Square},
                                      {"subtract", Subtract},
                                      {"swish", Swish},
                                      {"tan", Tan},
                                      {"tanh", Tanh}};
  return work::Map{chosen(step.json.at("op"), kOps), step.type(), step.positive("elements"),
                   step.positive("operand")};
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
  return work::Move{step.count("elements") * sizeOf(step.type()),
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

Element readElement(Json json) {
  const std::optional<Element> element = parseElement(json.string());
  if (!element) {
    json.reject("a type such as f32, bf16 or int8");
  }
  return *element;
}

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
