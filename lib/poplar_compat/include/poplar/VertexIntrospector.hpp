#pragma once

#include "poplar/Target.hpp"
#include "poplar/VectorLayout.hpp"
#include "vcost/vertex.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace poplar {

/// One field of the query. Nothing is checked until it is read; then a value that is missing, of
/// another shape, or too wide for the type asked for throws BadField.
class FieldData {
public:
  /// One row of a 2-D field.
  class Row {
  public:
    explicit Row(std::size_t size) : size_(size) {}
    [[nodiscard]] std::size_t size() const { return size_; }

  private:
    std::size_t size_;
  };

  FieldData(const vcost::Vertex& vertex, std::string_view name)
      : FieldData(vertex, name, vertex.value(name)) {}
  /// The field has `value`, whatever the query gives.
  FieldData(const vcost::Vertex& vertex, std::string_view name, const vcost::ValueView& value)
      : vertex_(&vertex), name_(name), value_(value) {}

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The elements of an edge, or the rows of a 2-D one.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t getSizeAtIndex(std::size_t row) const;
  [[nodiscard]] Row operator[](std::size_t row) const { return Row(getSizeAtIndex(row)); }

  [[nodiscard]] layout::Vector getProfilerVectorLayout(std::size_t level) const;
  [[nodiscard]] layout::VectorList getProfilerVectorListLayout() const;

  template <typename T> [[nodiscard]] T getInitialValue(const Target& /*target*/) const {
    if constexpr (std::is_same_v<T, bool>) {
      return valueAs(vcost::FieldKind::Boolean).size() != 0;
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(realUpTo(static_cast<double>(std::numeric_limits<T>::max())));
    } else {
      return static_cast<T>(scalarBits(widthOf<T>()));
    }
  }

  /// `T` is the type of an element, or a std::vector of it for a 2-D field.
  template <typename T>
  [[nodiscard]] std::vector<T> getInitialValues(const Target& /*target*/) const {
    if constexpr (std::is_class_v<T>) {
      std::vector<T> rows;
      for (const vcost::List row : valueAs(vcost::FieldKind::Rows).rows()) {
        rows.push_back(elementsOf<typename T::value_type>(row));
      }
      return rows;
    } else {
      return elementsOf<T>(valueAs(vcost::FieldKind::List).list());
    }
  }

private:
  struct Width {
    int bits;
    bool isSigned;
  };

  template <typename T> static constexpr Width widthOf() {
    if constexpr (std::is_enum_v<T>) {
      return widthOf<std::underlying_type_t<T>>();
    } else {
      static_assert(std::is_integral_v<T>, "a field holds numbers, booleans or enumerators");
      return {std::numeric_limits<T>::digits + (std::is_signed_v<T> ? 1 : 0), std::is_signed_v<T>};
    }
  }

  template <typename T> [[nodiscard]] std::vector<T> elementsOf(vcost::List list) const {
    std::vector<T> elements;
    elements.reserve(list.size());
    for (const std::uint64_t element : list.stored()) {
      if constexpr (!std::is_floating_point_v<T>) {
        checkStored(element, widthOf<T>(), "holds");
      }
      elements.push_back(static_cast<T>(element));
    }
    return elements;
  }

  [[nodiscard]] const vcost::ValueView& valueAs(vcost::FieldKind kind) const;
  /// An integer that fits `width`, in two's complement.
  [[nodiscard]] std::uint64_t scalarBits(Width width) const;
  [[nodiscard]] double realUpTo(double most) const;
  void checkStored(std::uint64_t stored, Width width, std::string_view verb) const;

  const vcost::Vertex* vertex_;
  std::string name_;
  vcost::ValueView value_;
};

/// The vertex under estimation. It, and each of its fields, is valid only during that call.
class VertexIntrospector {
public:
  /// `implied` stands in for fields that the query leaves out.
  explicit VertexIntrospector(const vcost::Vertex& vertex,
                              std::span<const vcost::Field> implied = {})
      : vertex_(&vertex), implied_(implied) {}

  [[nodiscard]] FieldData getFieldInfo(std::string_view name) const;

private:
  const vcost::Vertex* vertex_;
  std::span<const vcost::Field> implied_;
};

} // namespace poplar
