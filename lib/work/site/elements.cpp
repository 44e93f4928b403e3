#include "work/site/elements.hpp"

#include <initializer_list>
#include <iterator>

namespace vcost::model {
namespace {

/// The first of these that has so many bits, or else the last.
Element holding(unsigned bits, std::initializer_list<Element> ascending) {
  for (const Element element : ascending) {
    if (bits <= bitsOf(element)) {
      return element;
    }
  }
  return *std::rbegin(ascending);
}

} // namespace

Element storedElement(const Tensor& tensor) {
  using enum Element;
  if (tensor.kind == Tensor::Kind::Float) {
    return holding(tensor.bits, {F4, F8, tensor.bfloat ? Bf16 : F16, F32, F64});
  }
  return tensor.kind == Tensor::Kind::Bool ? Bool
                                           : holding(tensor.bits, {S2, S4, S8, S16, S32, S64});
}

void setElement(Tensor& tensor, Element element) {
  const Tensor::Kind whole = element == Element::Bool ? Tensor::Kind::Bool : Tensor::Kind::Signed;
  tensor.kind = isFloating(element) ? Tensor::Kind::Float : whole;
  tensor.bits = bitsOf(element);
  tensor.bfloat = element == Element::Bf16;
}

} // namespace vcost::model
