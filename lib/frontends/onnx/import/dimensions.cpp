#include "frontends/onnx/import/dimensions.hpp"

#include "core/text.hpp"
#include "frontends/onnx/import/expression.hpp"
#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace vcost::model {
namespace {

using StoredDimension = onnx::TensorShapeProto::Dimension;

const auto& dimensionsOf(const onnx::ValueInfoProto& declared) {
  return declared.type().tensor_type().shape().dim();
}

/// Some exporters write -1 for an open dimension.
std::optional<std::uint64_t> fixedExtent(const StoredDimension& dimension) {
  if (dimension.has_dim_value() && dimension.dim_value() >= 0) {
    return static_cast<std::uint64_t>(dimension.dim_value());
  }
  return std::nullopt;
}

std::string declaredText(const onnx::ValueInfoProto& declared) {
  if (!declared.type().tensor_type().has_shape()) {
    return "no shape";
  }
  std::vector<std::string> parts;
  for (const StoredDimension& dimension : dimensionsOf(declared)) {
    if (dimension.has_dim_value()) {
      parts.push_back(std::to_string(dimension.dim_value()));
    } else {
      parts.push_back(dimension.dim_param().empty() ? "?" : printable(dimension.dim_param()));
    }
  }
  return fmt::format("the shape [{}]", join(parts, ", "));
}

std::set<std::string> symbolsOf(const onnx::GraphProto& graph) {
  std::set<std::string> symbols;
  for (const auto* list : {&graph.input(), &graph.value_info(), &graph.output()}) {
    for (const onnx::ValueInfoProto& declared : *list) {
      for (const StoredDimension& dimension : dimensionsOf(declared)) {
        symbols.insert(dimension.dim_param());
      }
    }
  }
  symbols.erase("");
  return symbols;
}

std::set<std::string> withTerms(const std::set<std::string>& symbols) {
  std::set<std::string> all = symbols;
  for (const std::string& symbol : symbols) {
    const std::vector<std::string> terms = termsOf(symbol);
    all.insert(terms.begin(), terms.end());
  }
  return all;
}

/// Up to IR version 3, every weight is listed as an input too.
std::vector<const onnx::ValueInfoProto*> fedInputs(const onnx::GraphProto& graph) {
  std::set<std::string_view> weights;
  for (const onnx::TensorProto& weight : graph.initializer()) {
    weights.insert(weight.name());
  }
  for (const onnx::SparseTensorProto& weight : graph.sparse_initializer()) {
    weights.insert(weight.values().name());
  }
  std::vector<const onnx::ValueInfoProto*> inputs;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!weights.contains(input.name())) {
      inputs.push_back(&input);
    }
  }
  return inputs;
}

template <typename Value>
void refuseStrayBindings(const std::map<std::string, Value>& bound,
                         const std::set<std::string>& names, std::string_view what) {
  for (const auto& [name, value] : bound) {
    if (!names.contains(name)) {
      const std::string advice =
          names.empty() ? "it has none, so leave the binding out"
                        : suggest(name, fmt::format("{}s", what), {names.begin(), names.end()});
      throw Error(
          ErrorCode::BadInput,
          fmt::format("the network has no {} {}; {}", what, inQuotes(name), printable(advice)),
          name);
    }
  }
}

void checkAgainstDeclared(const onnx::ValueInfoProto& input, const Shape& shape) {
  if (!input.type().tensor_type().has_shape()) {
    return;
  }
  const auto refuse = [&](const std::string& problem) {
    throw Error(ErrorCode::BadInput,
                Message{fmt::format("the input {} has {}, but ", inQuotes(input.name()),
                                    declaredText(input)),
                        Hint{"inputs"}, " gives it " + problem},
                input.name());
  };
  if (std::ssize(shape) != dimensionsOf(input).size()) {
    refuse(fmt::format("the rank {}", shape.size()));
  }
  for (std::size_t axis = 0; const StoredDimension& dimension : dimensionsOf(input)) {
    if (fixedExtent(dimension).value_or(shape[axis]) != shape[axis]) {
      refuse(fmt::format("{} on axis {}", shape[axis], axis));
    }
    ++axis;
  }
}

/// Gives the input its elements if they are bound, and otherwise says how to bind them.
void bindValues(Tensor& input, const Bindings& bindings) {
  const auto given = bindings.values.find(input.name);
  if (given == bindings.values.end()) {
    // Anything longer than a shape is data.
    if (!input.shape) {
      input.whyUnknown = fmt::format("the input {} is not a tensor", inQuotes(input.name));
    } else if (input.shape->size() <= 1 && input.elements() <= kMostDimensions) {
      input.whyUnknown = spell(
          {fmt::format("the input {} has no value; give it one, as in ", inQuotes(input.name)),
           Hint{"values", {{input.name, Shape{1}}}}},
          bindings.speller);
    }
    return;
  }
  const auto refuse = [&](std::string_view problem) {
    throw Error(ErrorCode::BadInput,
                Message{Hint{"values"}, fmt::format(" does not suit the input {}: {}",
                                                    inQuotes(input.name), problem)},
                input.name);
  };
  if (!shapes::foldable(input)) {
    refuse("only a small tensor of numbers can be given one");
  }
  std::vector<double> values = given->second;
  const std::size_t count = input.elements().value();
  if (values.size() != 1 && values.size() != count) {
    refuse(fmt::format("it has {} elements, not {}", count, values.size()));
  }
  values.resize(count, values.empty() ? 0 : values.front());
  shapes::storeReals(input, values);
  if (!isFloating(input.element) && shapes::numbersOf(input) != values) {
    refuse(input.element == Element::Bool ? "it is true or false"
                                          : "it holds whole numbers, within the range of its type");
  }
}

/// Its open terms, if they are dimensions themselves, and otherwise the whole: "batch-size" is one.
std::vector<std::string> symbolsToBind(const std::string& symbol,
                                       const std::set<std::string>& symbols,
                                       const ExtentByName& valueOf) {
  if (symbol.empty() || valueOf(symbol)) {
    return {};
  }
  std::vector<std::string> terms = termsOf(symbol);
  std::erase_if(terms, [&](const std::string& term) { return valueOf(term).has_value(); });
  const bool areSymbols =
      std::ranges::all_of(terms, [&](const std::string& term) { return symbols.contains(term); });
  return areSymbols && !terms.empty() ? terms : std::vector{symbol};
}

/// Names every binding that is missing at once, so that one more try is enough.
[[noreturn]] void refuseOpenInputs(const std::vector<const onnx::ValueInfoProto*>& open,
                                   const std::set<std::string>& symbols,
                                   const ExtentByName& valueOf) {
  Hint dims{"dims"};
  Hint inputs{"inputs"};
  std::set<std::string> named;
  for (const onnx::ValueInfoProto* input : open) {
    bool needsWholeShape = !input->type().tensor_type().has_shape();
    Shape shape;
    for (const StoredDimension& dimension : dimensionsOf(*input)) {
      shape.push_back(fixedExtent(dimension).value_or(valueOf(dimension.dim_param()).value_or(1)));
      needsWholeShape =
          needsWholeShape || (dimension.dim_param().empty() && !fixedExtent(dimension));
      for (const std::string& symbol : symbolsToBind(dimension.dim_param(), symbols, valueOf)) {
        if (named.insert(symbol).second) {
          dims.entries.push_back({symbol, 1.0});
        }
      }
    }
    if (needsWholeShape) {
      inputs.entries.push_back({input->name(), shape.empty() ? Shape{1} : shape});
    }
  }
  const onnx::ValueInfoProto& first = *open.front();
  Message message{fmt::format("the input {} has {}; bind what is open, as in ",
                              inQuotes(first.name()), declaredText(first))};
  for (const Hint& hint : {dims, inputs}) {
    if (!hint.entries.empty()) {
      message.emplace_back(hint);
    }
  }
  throw Error(ErrorCode::BadInput, std::move(message), first.name());
}

} // namespace

BoundDimensions::BoundDimensions(const onnx::GraphProto& graph, const Bindings& bindings) {
  const std::vector<const onnx::ValueInfoProto*> fed = fedInputs(graph);
  std::set<std::string> names;
  for (const onnx::ValueInfoProto* input : fed) {
    names.insert(input->name());
    if (const auto given = bindings.inputs.find(input->name()); given != bindings.inputs.end()) {
      checkAgainstDeclared(*input, given->second);
      learnFrom(*input, given->second);
    }
  }
  refuseStrayBindings(bindings.inputs, names, "input");
  refuseStrayBindings(bindings.values, names, "input");
  const std::set<std::string> symbols = symbolsOf(graph);
  refuseStrayBindings(bindings.dims, withTerms(symbols), "symbolic dimension");
  for (const auto& [symbol, value] : bindings.dims) {
    values_[symbol] = value;
  }

  std::vector<const onnx::ValueInfoProto*> open;
  for (const onnx::ValueInfoProto* input : fed) {
    Tensor& tensor = inputs_.emplace_back(Tensor{.name = input->name()});
    takeDeclaredType(*input, tensor);
    const auto given = bindings.inputs.find(input->name());
    tensor.shape = given != bindings.inputs.end() ? given->second : shapeOf(*input);
    const bool isContainer = input->type().value_case() != onnx::TypeProto::VALUE_NOT_SET &&
                             !input->type().has_tensor_type();
    if (tensor.shape) {
      try {
        checkShapeLimits(*tensor.shape);
      } catch (const Error& error) {
        throw error.within(fmt::format("the input {}", inQuotes(tensor.name)));
      }
    } else if (!isContainer) {
      open.push_back(input);
    }
  }
  if (!open.empty()) {
    refuseOpenInputs(open, symbols, [&](const std::string& symbol) { return extentOf(symbol); });
  }
  for (Tensor& input : inputs_) {
    bindValues(input, bindings);
  }
}

void BoundDimensions::learnFrom(const onnx::ValueInfoProto& input, const Shape& shape) {
  for (std::size_t axis = 0; const StoredDimension& dimension : dimensionsOf(input)) {
    const std::uint64_t extent = shape[axis++];
    if (!dimension.dim_param().empty()) {
      auto& value = values_.try_emplace(dimension.dim_param(), extent).first->second;
      if (value != extent) {
        value.reset();
      }
    }
  }
}

std::optional<std::uint64_t> BoundDimensions::extentOf(const std::string& symbol) const {
  const auto boundTo = [&](const std::string& name) {
    const auto bound = values_.find(name);
    return bound == values_.end() ? std::nullopt : bound->second;
  };
  return values_.contains(symbol) ? boundTo(symbol) : evaluateExtent(symbol, boundTo);
}

std::optional<Shape> BoundDimensions::shapeOf(const onnx::ValueInfoProto& declared) const {
  if (!declared.type().tensor_type().has_shape()) {
    return std::nullopt;
  }
  Shape shape;
  for (const StoredDimension& dimension : dimensionsOf(declared)) {
    const auto extent =
        dimension.dim_param().empty() ? fixedExtent(dimension) : extentOf(dimension.dim_param());
    if (!extent) {
      return std::nullopt;
    }
    shape.push_back(*extent);
  }
  return shape;
}

void takeDeclaredType(const onnx::ValueInfoProto& declared, Tensor& tensor) {
  const onnx::TypeProto& type = declared.type();
  if (type.tensor_type().elem_type() != onnx::TensorProto::UNDEFINED) {
    setElementType(tensor, type.tensor_type().elem_type());
  }
}

} // namespace vcost::model
