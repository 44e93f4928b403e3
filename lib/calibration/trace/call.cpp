#include "calibration/trace/call.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <string>
#include <utility>

namespace vcost::calibration::trace {
namespace {

/// How each name begins. Operators use C++'s names, and collectives PyTorch's.
constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, Element>>({
    {"bfloat16", Element::Bf16},
    {"half", Element::F16},
    {"float8", Element::F8},
    {"float4", Element::F4},
    {"float", Element::F32},
    {"double", Element::F64},
    {"bool", Element::Bool},
    {"signed char", Element::S8},
    {"unsigned char", Element::S8},
    {"char", Element::S8},
    {"byte", Element::S8},
    {"short", Element::S16},
    {"int", Element::S32},
    {"long", Element::S64},
});

Extents extentsIn(std::optional<io::Json> list) {
  Extents extents;
  if (list) {
    for (const io::Json extent : list->array()) {
      extents.push_back(extent.count());
    }
  }
  return extents;
}

std::string_view argumentsOf(const Event& event) {
  if (event.arguments == nullptr) {
    leaveOut("it has no shapes");
  }
  return *event.arguments;
}

} // namespace

void leaveOut(std::string_view reason) { throw Error(ErrorCode::BadInput, std::string(reason)); }

Element elementNamed(std::string_view name) {
  const std::string word = lowercase(unqualified(name));
  for (const auto& [start, element] : kTypeNames) {
    if (word.starts_with(start)) {
      return element;
    }
  }
  leaveOut(fmt::format("its type is {}", inQuotes(name)));
}

Call::Call(const Event& event) : root_(parser_.parse(argumentsOf(event))) {}

std::optional<io::Json> Call::entry(std::string_view key, std::size_t position) const {
  if (const std::optional<io::Json> list = root_.find(key)) {
    for (const io::Json each : list->array()) {
      if (position == 0) {
        return each;
      }
      --position;
    }
  }
  return std::nullopt;
}

Extents Call::shape(std::size_t position) const { return extentsIn(entry("Input Dims", position)); }

Extents Call::shape(std::size_t position, std::size_t rank) const {
  Extents extents = shape(position);
  if (extents.size() != rank) {
    leaveOut(fmt::format("an operand has {} dimensions, and not {}", extents.size(), rank));
  }
  return extents;
}

Element Call::type(std::size_t position) const {
  const std::optional<io::Json> name = entry("Input type", position);
  return elementNamed(name ? name->string() : "");
}

Count Call::storedBytes(std::size_t position) const {
  Extents extents = shape(position);
  if (extents.empty()) {
    return 0;
  }
  const Extents strides = extentsIn(entry("Input Strides", position));
  for (std::size_t i = 0; i < extents.size() && i < strides.size(); ++i) {
    extents[i] = strides[i] == 0 ? 1 : extents[i];
  }
  return bytesOf(volumeOf(extents), type(position));
}

std::vector<std::int64_t> Call::values(std::size_t position) const {
  const std::optional<io::Json> written = entry("Concrete Inputs", position);
  std::string_view text = written ? written->string() : "";
  if (text == "True" || text == "False") {
    return {text == "True" ? 1 : 0};
  }
  if (text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
  }
  std::vector<std::int64_t> numbers;
  if (text.empty()) {
    return numbers;
  }
  for (const std::string_view part : split(text, ',')) {
    const std::string_view digits = trimmed(part);
    if (const auto read =
            std::from_chars(digits.data(), digits.data() + digits.size(), numbers.emplace_back());
        read.ec != std::errc() || read.ptr != digits.data() + digits.size()) {
      leaveOut(fmt::format("its argument {} is not a whole number", inQuotes(digits)));
    }
  }
  return numbers;
}

std::int64_t Call::value(std::size_t position) const {
  const std::vector<std::int64_t> numbers = values(position);
  if (numbers.size() != 1) {
    leaveOut("the trace lacks its scalar arguments");
  }
  return numbers.front();
}

} // namespace vcost::calibration::trace
