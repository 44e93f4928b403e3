#include "core/field_checks.hpp"
#include "poplar/VertexIntrospector.hpp"

#include <fmt/core.h>

#include <cmath>

namespace poplar {
namespace {

using ValueKind = vcost::ValueView::Kind;

std::uint64_t allOnes(int bits) { return std::numeric_limits<std::uint64_t>::max() >> (64 - bits); }

} // namespace

FieldData VertexIntrospector::getFieldInfo(std::string_view name) const {
  if (!vertex_->has(name)) {
    for (const vcost::Field& field : implied_) {
      if (field.name() == name) {
        return {*vertex_, name, field.view()};
      }
    }
  }
  return {*vertex_, name};
}

const vcost::ValueView& FieldData::valueAs(vcost::FieldKind kind) const {
  if (!vcost::hasKind(value_, kind)) {
    vcost::rejectKind(name_, value_, kind);
  }
  return value_;
}

std::size_t FieldData::size() const {
  if (value_.kind() == ValueKind::Absent) {
    vertex_->reject(name_, "is missing; it must be a number of elements, or a list of row sizes");
  }
  return (value_.kind() == ValueKind::Rows ? value_ : valueAs(vcost::FieldKind::Extent)).size();
}

std::size_t FieldData::getSizeAtIndex(std::size_t row) const {
  const bool holdsValues = value_.kind() == ValueKind::Rows;
  const vcost::ValueView& value = holdsValues ? value_ : valueAs(vcost::FieldKind::List);
  const std::size_t rows = value.size();
  if (row >= rows) {
    vertex_->reject(name_, fmt::format("has a length of {}, but its estimator needs at least {}",
                                       rows, row + 1));
  }
  return holdsValues ? value.rows()[row].size() : value.list()[row].value();
}

std::uint64_t FieldData::scalarBits(Width width) const {
  if (value_.kind() == ValueKind::Unsigned || value_.kind() == ValueKind::Boolean) {
    checkStored(value_.size(), width, "is");
    return value_.size();
  }
  if (!width.isSigned) {
    vcost::rejectKind(name_, value_, vcost::FieldKind::Number);
  }
  const std::int64_t least = -static_cast<std::int64_t>(allOnes(width.bits) / 2) - 1;
  if (const auto number = static_cast<std::int64_t>(valueAs(vcost::FieldKind::Signed).size());
      number < least) {
    vertex_->reject(name_, fmt::format("is {}, but its estimator reads {} bits, so the least is {}",
                                       number, width.bits, least));
  }
  return value_.size();
}

double FieldData::realUpTo(double most) const {
  const double real = valueAs(vcost::FieldKind::Real).real();
  if (std::abs(real) > most) {
    vertex_->reject(name_, fmt::format("is {}, but the type that its estimator reads ends at {:g}",
                                       real, most));
  }
  return real;
}

void FieldData::checkStored(std::uint64_t stored, Width width, std::string_view verb) const {
  const std::uint64_t most = allOnes(width.bits);
  if (stored > most) {
    vertex_->reject(name_,
                    fmt::format("{} {}, but its estimator reads {} {}, so the most is {}", verb,
                                stored, width.bits, width.bits == 1 ? "bit" : "bits", most));
  }
  // Lists cannot hold a negative in any other way, so this is no error.
  if (width.isSigned && stored > most / 2 && vertex_->explanation() != nullptr) {
    vertex_->explanation()->notes.push_back(
        fmt::format("field '{}' {} {}, which is -{} in {} signed bits", name_, verb, stored,
                    most - stored + 1, width.bits));
  }
}

} // namespace poplar
