#include "commands/model/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::commands {
namespace {

/// Sets the member that the key of `value` names, which is one of ModelRequest::kCounts.
void setCount(io::Json value, model::Request& generation, model::CostOptions& options) {
  const std::array members{&generation.batch, &generation.prompt, &generation.generate,
                           &options.devices, &options.stages};
  for (std::size_t i = 0; i != members.size(); ++i) {
    if (ModelRequest::kCounts.at(i) == value.key()) {
      *members.at(i) = value.count();
    }
  }
}

} // namespace

const model::Network& Reporter::networkWith(const model::Bindings& bindings) {
  if (const auto* given = std::get_if<model::Network>(&subject_->contents)) {
    return *given;
  }
  if (!network_ || bindings.dims != bound_.dims) {
    const std::optional<std::string>& bytes = std::get<Subject::Onnx>(subject_->contents).bytes;
    network_ = bytes ? model::parseOnnx(*bytes, bindings, coster_->registry())
                     : model::loadOnnx(subject_->path, bindings, coster_->registry());
    bound_ = bindings;
  }
  return *network_;
}

NetworkReport Reporter::report(std::span<const Target> targets, std::span<const io::Json> values) {
  model::CostOptions options = request_->options;
  model::Bindings bindings = request_->bindings;
  bindings.speller = options.speller;
  for (const io::Json extent : values.first(request_->dims.size())) {
    bindings.dims[std::string(extent.key())] = extent.count();
  }
  model::Request generation{.weightType = request_->weightType, .cacheType = request_->cacheType};
  for (const io::Json count : values.subspan(request_->dims.size())) {
    setCount(count, generation, options);
  }

  const auto* language = std::get_if<model::LanguageModel>(&subject_->contents);
  NetworkReport report =
      language != nullptr ? reportOn(*language, generation) : reportOn(networkWith(bindings));
  report.listsLaunches = request_->listsLaunches;
  const auto* runtime = std::get_if<std::string>(&options.runtime);
  std::vector<model::NetworkCost> costs;
  costs.reserve(targets.size());
  for (const Target& target : targets) {
    const model::Coster coster = coster_->on(target);
    costs.push_back(language != nullptr ? coster.costOf(*language, generation, options)
                                        : coster.costOf(networkWith(bindings), options));
    if ((runtime == nullptr || !runtime->empty()) && costs.back().runtime.empty()) {
      report.warn(
          fmt::format("the runtime has no effect on {}, which runs no kernels", target.name()));
    }
  }
  const bool isForIpu = options.partialsType || options.keepsPrograms || !options.useBounds ||
                        options.memoryProportion != model::CostOptions().memoryProportion;
  if (isForIpu && std::ranges::none_of(costs, [](const auto& c) { return c.runtime.empty(); })) {
    report.warn("the options for partials, memory proportion, bounds and programs have an effect "
                "only on an IPU");
  }
  report.setCosts(std::move(costs));
  if (request_->strict) {
    requireEveryNodeModelled(report);
  }
  return report;
}

} // namespace vcost::commands
