#pragma once

#include "vcost/element.hpp"
#include "vcost/network.hpp"

namespace vcost::model {

/// The type in which the file holds the tensor. One that is no number counts as an integer.
[[nodiscard]] Element storedElement(const Tensor& tensor);

void setElement(Tensor& tensor, Element element);

} // namespace vcost::model
