#include "vcost/type.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>

namespace vcost {
namespace {

/// In the order of Type, each with Poplar's spelling first.
constexpr std::array<std::array<std::string_view, 6>, kTypeCount> kTypeNames{{
    {"bool", "pred", "boolean"},
    {"char"},
    {"signed char", "s8", "i8", "int8", "schar"},
    {"unsigned char", "u8", "uint8", "uchar"},
    {"short", "s16", "i16", "int16", "signed short", "short int"},
    {"unsigned short", "u16", "uint16", "ushort", "unsigned short int"},
    {"int", "s32", "i32", "int32", "signed", "signed int"},
    {"unsigned int", "u32", "uint32", "uint", "unsigned"},
    {"long long", "s64", "i64", "int64", "longlong", "signed long long"},
    {"unsigned long long", "u64", "uint64", "ulonglong", "unsigned longlong"},
    {"quarter", "f8", "fp8", "float8"},
    {"half", "f16", "fp16", "float16"},
    {"float", "f32", "fp32", "float32"},
}};

} // namespace

std::string_view spelling(Type type) {
  return kTypeNames.at(static_cast<std::size_t>(type)).front();
}

std::optional<Type> parseType(std::string_view text) {
  // Poplar's constants (poplar::UNSIGNED_INT) and C's names (uint32_t) are spellings too.
  std::string name = lowercase(trimmed(text));
  for (const std::string_view prefix : {"poplar::", "std::"}) {
    if (name.starts_with(prefix)) {
      name.erase(0, prefix.size());
    }
  }
  if (name.ends_with("_t")) {
    name.resize(name.size() - 2);
  }
  std::ranges::replace(name, '_', ' ');
  for (std::size_t i = 0; i != kTypeCount && !name.empty(); ++i) {
    if (std::ranges::count(kTypeNames[i], name) != 0) {
      return static_cast<Type>(i);
    }
  }
  return std::nullopt;
}

} // namespace vcost
