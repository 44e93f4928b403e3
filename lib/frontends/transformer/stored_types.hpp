#pragma once

#include "frontends/transformer/architecture.hpp"

namespace vcost::model::transformer {

/// Stores the layers' matrices in this type, unless the checkpoint has them so already.
void storeWeightsAs(Architecture& model, Element type);

/// Has the layers' products multiply in a narrow type, as published checkpoints do. It widens no
/// matrix, and in a model with experts, fp4 leaves attention's matrices as they are.
void multiplyIn(Architecture& model, Element type);

} // namespace vcost::model::transformer
