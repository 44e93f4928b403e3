#include "commands/model/model_file.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::commands {
namespace {

/// Sets the member that the key of `value` names, which is one of ModelRequest::kCounts.
void setCount(io::Json value, model::GenerationRequest& generation,
              model::Parallelism& parallelism) {
  const std::array members{&generation.batch, &generation.prompt, &generation.generate,
                           &parallelism.devices, &parallelism.stages};
  for (std::size_t i = 0; i != members.size(); ++i) {
    if (ModelRequest::kCounts.at(i) == value.key()) {
      *members.at(i) = value.count();
    }
  }
}

} // namespace

ModelFile::ModelFile(const ModelRequest& request, std::string path, MachinePool& machines)
    : request_(&request), path_(std::move(path)), machines_(&machines) {
  if (model::transformer::isConfig(path_)) {
    architecture_ = model::transformer::readConfig(path_);
  }
}

const model::Network& ModelFile::networkWith(const model::Bindings& bindings) {
  if (!network_ || bindings.dims != bound_.dims) {
    network_ = model::loadOnnx(path_, bindings, machines_->registry());
    bound_ = bindings;
  }
  return *network_;
}

NetworkReport ModelFile::report(std::span<const Target> targets, std::span<const io::Json> values) {
  const model::CostOptions& options = request_->options;
  model::Bindings bindings = request_->bindings;
  for (const io::Json extent : values.first(request_->dims.size())) {
    bindings.dims[std::string(extent.key())] = extent.count();
  }
  model::GenerationRequest generation{.weights = request_->weightType,
                                      .cache = request_->cacheType};
  model::Parallelism parallelism;
  for (const io::Json count : values.subspan(request_->dims.size())) {
    setCount(count, generation, parallelism);
  }

  NetworkReport report =
      architecture_ ? reportOn(*architecture_, generation) : reportOn(networkWith(bindings));
  std::vector<model::Costing> costings;
  costings.reserve(targets.size());
  for (const Target& target : targets) {
    model::Machine& machine = machines_->machineFor(target);
    costings.push_back(
        architecture_
            ? model::costGeneration(*architecture_, generation, machine, options, parallelism)
            : model::costNetwork(networkWith(bindings), machine, options, parallelism));
    if (!options.runtime.empty() && costings.back().runtime.empty()) {
      report.warn(
          fmt::format("the runtime has no effect on {}, which runs no kernels", target.name()));
    }
  }
  report.setCostings(std::move(costings));
  if (request_->strict) {
    requireEveryNodeModelled(report);
  }
  return report;
}

} // namespace vcost::commands
