#include "machines/kernels/fields.hpp"

#include "vcost/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace vcost::model {
namespace {

constexpr std::array kExtraFields{std::pair(std::string_view("extraBytes"), &Extra::bytes),
                                  std::pair(std::string_view("extraFlops"), &Extra::flops),
                                  std::pair(std::string_view("extraFunctions"), &Extra::functions)};

} // namespace

bool isTaken(const VertexType& vertex, const Fields& fields, std::string_view name,
             const Target& target) {
  if (vertex.fields() != nullptr) {
    return std::ranges::find(*vertex.fields(), name, &FieldSpec::name) != vertex.fields()->end();
  }
  Fields probe = fields;
  std::erase_if(probe, [&](const Field& field) { return field.name() == name; });
  probe.emplace_back(name, true);
  try {
    static_cast<void>(vertex.estimate(probe, target));
    return false;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::BadField) {
      throw;
    }
    return true;
  }
}

void keepTaken(const VertexType& vertex, Fields& fields, const Target& target) {
  for (auto field = fields.begin(); field != fields.end();) {
    const std::string_view name = field->name();
    const bool isInQuestion =
        vertex.fields() != nullptr || name.ends_with("Bits") || name.starts_with("extra");
    field =
        isInQuestion && !isTaken(vertex, fields, name, target) ? fields.erase(field) : field + 1;
  }
}

bool tellOfChip(const VertexType& vertex, Fields& fields, Count resident, const Target& target) {
  if (isTaken(vertex, fields, "residentBytes", target)) {
    fields.emplace_back("residentBytes", resident);
    return true;
  }
  const auto bytes = std::ranges::find(fields, "bytes", &Field::name);
  if (bytes == fields.end() || !isTaken(vertex, fields, "bytes", target)) {
    return false;
  }
  *bytes = Field("bytes", max(1, minusOrZero(bytes->view().size(), resident)));
  return true;
}

void addExtraFields(Fields& fields, const Extra& extra) {
  for (const auto& [name, amount] : kExtraFields) {
    if (extra.*amount != 0) {
      fields.emplace_back(name, extra.*amount);
    }
  }
}

Untold::Untold(const Kernel& kernel, const Fields& fields) : extra(kernel.extra) {
  const auto isGiven = [&](std::string_view name) {
    return std::ranges::count(fields, name, &Field::name) != 0;
  };
  for (const auto& [name, amount] : kExtraFields) {
    extra.*amount = extra.*amount == 0 || isGiven(name) ? 0 : extra.*amount;
  }
  assumedBytes = bytes = minusOrZero(kernel.bytes, extra.bytes);
  for (const auto& [name, elements, bits, usual] : kernel.widths) {
    if (bits != usual && !isGiven(name)) {
      const Count eights = ceilDiv(elements, 8);
      assumedBytes = minusOrZero(assumedBytes + eights * usual, eights * bits);
      missing.push_back(name);
    }
  }
}

std::string planOf(const std::string& vertex, const Fields& fields) {
  constexpr std::size_t kUsualField = 16;
  std::string plan;
  plan.reserve(vertex.size() + (kUsualField * (fields.size() + 1)));
  plan += vertex;
  for (const Field& field : fields) {
    const ValueView& value = field.view();
    if (value.kind() == ValueView::Kind::Boolean && value.size() == 0) {
      continue;
    }
    plan += ' ';
    plan += field.name();
    plan += '=';
    if (value.kind() == ValueView::Kind::Unsigned) {
      const fmt::format_int number(value.size());
      plan.append(number.data(), number.size());
    } else {
      plan += value.text();
    }
  }
  return plan;
}

} // namespace vcost::model
