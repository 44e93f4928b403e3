#pragma once

#include "vcost/model.hpp"

#include <memory>

namespace vcost::model {

class DecoderPasses;
class Machine;

/// Costs requests to one language model on one target, for the rows of a sweep. They may differ
/// only in their sizes and their counts of devices. A cost that does not fit has no warning of
/// that, since the advice in it takes far longer than the cost.
class RequestSeries {
public:
  /// It refers to the model and the registry.
  RequestSeries(const LanguageModel& model, const Registry& registry, const Target& target);
  RequestSeries(const RequestSeries&) = delete;
  RequestSeries& operator=(const RequestSeries&) = delete;
  ~RequestSeries();

  [[nodiscard]] NetworkCost costOf(const Request& request, const CostOptions& options);

private:
  const LanguageModel* model_;
  std::unique_ptr<Machine> machine_;
  std::unique_ptr<DecoderPasses> passes_;
};

} // namespace vcost::model
