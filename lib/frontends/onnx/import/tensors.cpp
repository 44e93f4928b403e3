#include "frontends/onnx/import/tensors.hpp"

#include "core/text.hpp"
#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>

namespace vcost::model {
namespace {

using onnx::AttributeProto;
using onnx::TensorProto;

constexpr std::uint64_t kMostElementsRead = 1024;

Tensor constantOfType(std::int64_t type,
                      const google::protobuf::RepeatedField<std::int64_t>& dims) {
  Shape shape;
  for (const std::int64_t extent : dims) {
    if (extent < 0) {
      throw Error(ErrorCode::BadInput, fmt::format("it has a negative dimension, {}", extent));
    }
    shape.push_back(static_cast<std::uint64_t>(extent));
  }
  checkShapeLimits(shape);
  Tensor tensor{.name = {}, .shape = std::move(shape), .constant = true};
  setElementType(tensor, type);
  return tensor;
}

double halfFromBits(std::uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10U) & 0x1fU);
  const auto fraction = static_cast<double>(bits & 0x3ffU);
  double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 0x1f) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity()
                              : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

double realFromBits(std::uint64_t bits, std::int32_t type) {
  switch (type) {
  case TensorProto::FLOAT16:
    return halfFromBits(bits);
  case TensorProto::BFLOAT16:
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16U));
  case TensorProto::FLOAT:
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  default:
    return std::bit_cast<double>(bits);
  }
}

/// The bit patterns of the elements, from whichever field holds them; none if the data is absent.
std::vector<std::uint64_t> storedBits(const TensorProto& stored, std::size_t width,
                                      std::size_t count) {
  std::vector<std::uint64_t> words;
  if (const std::string& raw = stored.raw_data(); !raw.empty()) {
    if (raw.size() != count * width) {
      throw Error(ErrorCode::BadInput, fmt::format("it holds {} bytes, but its shape needs {}",
                                                   raw.size(), count * width));
    }
    words.resize(count);
    for (std::size_t i = 0; i < raw.size(); ++i) {
      words[i / width] |= std::uint64_t{static_cast<unsigned char>(raw[i])} << (8 * (i % width));
    }
    return words;
  }
  words.assign(stored.uint64_data().begin(), stored.uint64_data().end());
  words.insert(words.end(), stored.int64_data().begin(), stored.int64_data().end());
  words.insert(words.end(), stored.int32_data().begin(), stored.int32_data().end());
  for (const float real : stored.float_data()) {
    words.push_back(std::bit_cast<std::uint32_t>(real));
  }
  for (const double real : stored.double_data()) {
    words.push_back(std::bit_cast<std::uint64_t>(real));
  }
  if (!words.empty() && words.size() != count) {
    throw Error(ErrorCode::BadInput,
                fmt::format("it holds {} elements, but its shape needs {}", words.size(), count));
  }
  return words;
}

void readElements(const TensorProto& stored, Tensor& tensor) {
  const std::uint64_t count = tensor.elements().value();
  const bool isReal = isFloating(tensor.element);
  const unsigned bits = bitsOf(tensor.element);
  const std::int32_t type = stored.data_type();
  const bool holdsNumbers = type > TensorProto::UNDEFINED && type <= TensorProto::BFLOAT16 &&
                            type != TensorProto::STRING && type != TensorProto::COMPLEX64 &&
                            type != TensorProto::COMPLEX128;
  // Packed and 8-bit floating types never take part in shape arithmetic.
  if (count > kMostElementsRead || !holdsNumbers) {
    return;
  }
  const std::vector<std::uint64_t> words = storedBits(stored, bits / 8, count);
  if (words.size() != count) {
    tensor.whyUnknown = fmt::format(
        "the data of {} is {}", stored.name().empty() ? "a constant" : inQuotes(stored.name()),
        stored.data_location() == TensorProto::EXTERNAL
            ? "in an external file, which vcost does not open; save small tensors in the model"
            : "not in the file");
    return;
  }
  if (isReal) {
    auto& reals = tensor.reals.emplace();
    for (const std::uint64_t word : words) {
      reals.push_back(realFromBits(word, stored.data_type()));
    }
    return;
  }
  const unsigned spare = shapes::isSigned(tensor) ? 64 - bits : 0;
  auto& integers = tensor.integers.emplace();
  for (const std::uint64_t word : words) {
    integers.push_back(static_cast<std::int64_t>(word << spare) >> spare);
  }
}

void readTensorAttribute(const std::string& name, const TensorProto& stored, Node& node) {
  const Tensor tensor = readTensor(stored);
  const bool isFill = node.op == "ConstantOfShape" && name == "value";
  if (isFill) {
    if (tensor.elements() != 1) {
      throw Error(ErrorCode::BadInput, "the attribute 'value' must have one element", "value");
    }
    node.attributes["to"] = std::int64_t{stored.data_type()};
  }
  if (tensor.integers) {
    node.attributes[name] = isFill ? Attribute(tensor.integers->front()) : *tensor.integers;
  } else if (tensor.reals) {
    node.attributes[name] = isFill ? Attribute(tensor.reals->front()) : *tensor.reals;
  }
}

} // namespace

Tensor readTensor(const TensorProto& stored) {
  Tensor tensor = constantOfType(stored.data_type(), stored.dims());
  readElements(stored, tensor);
  return tensor;
}

Tensor readTensor(const onnx::SparseTensorProto& stored) {
  return constantOfType(stored.values().data_type(), stored.dims());
}

Tensor readConstant(const StoredAttributes& attributes) {
  if (attributes.size() != 1) {
    throw Error(
        ErrorCode::BadInput,
        fmt::format("it must have one attribute, its value, but has {}", attributes.size()));
  }
  const auto& [name, value] = *attributes.begin();
  if (name == "value" && value->has_t()) {
    return readTensor(value->t());
  }
  if (name == "sparse_value" && value->has_sparse_tensor()) {
    return readTensor(value->sparse_tensor());
  }
  TensorProto stored;
  if (name == "value_int") {
    stored.set_data_type(TensorProto::INT64);
    stored.add_int64_data(value->i());
  } else if (name == "value_ints") {
    stored.set_data_type(TensorProto::INT64);
    stored.add_dims(value->ints_size());
    *stored.mutable_int64_data() = value->ints();
  } else if (name == "value_float") {
    stored.set_data_type(TensorProto::FLOAT);
    stored.add_float_data(value->f());
  } else if (name == "value_floats") {
    stored.set_data_type(TensorProto::FLOAT);
    stored.add_dims(value->floats_size());
    *stored.mutable_float_data() = value->floats();
  } else if (name == "value_string") {
    stored.set_data_type(TensorProto::STRING);
  } else if (name == "value_strings") {
    stored.set_data_type(TensorProto::STRING);
    stored.add_dims(value->strings_size());
  } else {
    throw Error(ErrorCode::BadInput,
                fmt::format("the attribute {} holds no value", inQuotes(name)));
  }
  return readTensor(stored);
}

void readAttributes(const StoredAttributes& attributes, Node& node) {
  for (const auto& [key, stored] : attributes) {
    const std::string name(key);
    // A writer may leave out either the type, or a value that is zero or empty.
    const AttributeProto::AttributeType type = stored->type();
    if (type == AttributeProto::INT || (!stored->has_type() && stored->has_i())) {
      node.attributes[name] = stored->i();
    } else if (type == AttributeProto::FLOAT || (!stored->has_type() && stored->has_f())) {
      node.attributes[name] = double{stored->f()};
    } else if (type == AttributeProto::STRING || (!stored->has_type() && stored->has_s())) {
      node.attributes[name] = stored->s();
    } else if (type == AttributeProto::INTS || stored->ints_size() != 0) {
      node.attributes[name] = std::vector(stored->ints().begin(), stored->ints().end());
    } else if (type == AttributeProto::FLOATS || stored->floats_size() != 0) {
      node.attributes[name] = std::vector<double>(stored->floats().begin(), stored->floats().end());
    } else if (stored->strings_size() != 0) {
      node.attributes[name] = join({stored->strings().begin(), stored->strings().end()}, ",");
    } else if (stored->has_t()) {
      readTensorAttribute(name, stored->t(), node);
    }
  }
}

} // namespace vcost::model
