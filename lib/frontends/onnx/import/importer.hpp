#pragma once

#include "vcost/network.hpp"

#include <vcost_onnx.pb.h>

namespace vcost::model {

/// Inlines the model's functions and known branches, and infers its shapes. Errors name the node.
[[nodiscard]] Network importModel(const onnx::ModelProto& model, const Bindings& bindings);

} // namespace vcost::model
