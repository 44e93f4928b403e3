#include "vcost/bound_estimator.hpp"

#include "core/binding.hpp"
#include "vcost/error.hpp"
#include "vcost/registry.hpp"

#include <algorithm>

namespace vcost {

BoundEstimator VertexType::bind(const Target& target, const std::vector<std::string>& varying,
                                const Fields& fixed) const {
  try {
    return BoundEstimator(std::make_shared<const FullBinding>(instance_, target, varying, fixed));
  } catch (const Error& error) {
    throw error.within(name());
  }
}

Result BoundEstimator::apply(std::span<const ValueView> values) const {
  return applyIn(binding_->frame, values);
}

Result BoundEstimator::applyIn(const detail::Frame& frame,
                               std::span<const ValueView> values) const {
  const detail::Binding& binding = *binding_;
  detail::Query query(frame, binding.table, nullptr, binding.varying);
  bool plainlyValid = values.size() == binding.quickArity;
  for (std::size_t i = 0; i != std::min(values.size(), binding.arity); ++i) {
    plainlyValid &= give(binding.parameters[i], values[i], query);
  }
  if (!plainlyValid) {
    checkInFull(query, values.size());
  }
  return binding.estimator.run(query, binding.target);
}

void BoundEstimator::checkInFull(const detail::Query& query, std::size_t values) const {
  const auto& binding = static_cast<const FullBinding&>(*binding_);
  binding.checkArity(values);
  binding.check(query);
}

} // namespace vcost
