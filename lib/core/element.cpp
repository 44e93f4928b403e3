#include "vcost/element.hpp"

#include "core/element_names.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <array>

namespace vcost {
namespace {

/// In the order of Element, each with its own spelling first.
constexpr auto kElementNames = std::to_array<std::array<std::string_view, 8>>({
    {"bool", "pred", "boolean"},
    {"s2", "i2", "int2"},
    {"s4", "i4", "int4"},
    {"s8", "i8", "int8", "signed char"},
    {"s16", "i16", "int16", "short"},
    {"s32", "i32", "int32", "int"},
    {"s64", "i64", "int64", "long long"},
    {"f4", "fp4", "float4", "nvfp4", "mxfp4", "f4e2m1fn"},
    {"f8", "fp8", "float8", "quarter", "f8e4m3fn", "f8e5m2", "e4m3", "e5m2"},
    {"f16", "fp16", "float16", "half"},
    {"bf16", "bfloat16"},
    {"tf32", "tensorfloat32"},
    {"f32", "fp32", "float32", "float"},
    {"f64", "fp64", "float64", "double"},
});
static_assert(kElementNames.size() == static_cast<std::size_t>(Element::F64) + 1);

/// Those of the names above that stand for one format among several.
constexpr auto kFormatNames = std::to_array<std::string_view>(
    {"nvfp4", "mxfp4", "f4e2m1fn", "f8e4m3fn", "f8e5m2", "e4m3", "e5m2"});

} // namespace

bool namesOneFormat(std::string_view text) {
  return std::ranges::count(kFormatNames, lowercase(text)) != 0;
}

std::string_view spelling(Element element) {
  return kElementNames.at(static_cast<std::size_t>(element)).front();
}

std::optional<Element> parseElement(std::string_view text) {
  const std::string name = lowercase(trimmed(text));
  for (std::size_t i = 0; i != kElementNames.size() && !name.empty(); ++i) {
    if (std::ranges::count(kElementNames[i], name) != 0) {
      return static_cast<Element>(i);
    }
  }
  return std::nullopt;
}

} // namespace vcost
