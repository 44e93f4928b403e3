#include "commands/model/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::commands {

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

NetworkReport Reporter::report(std::span<const Target> targets, std::span<const io::Json> values,
                               model::RequestSeries* series) {
  const auto [generation, options] = request_->at(values.subspan(request_->dims.size()));
  model::Bindings bindings = request_->bindings;
  bindings.speller = options.speller;
  for (const io::Json extent : values.first(request_->dims.size())) {
    bindings.dims[std::string(extent.key())] = extent.count();
  }

  const auto* language = std::get_if<model::LanguageModel>(&subject_->contents);
  NetworkReport report = language != nullptr ? reportOn(*language, generation, request_->trains)
                                             : reportOn(networkWith(bindings));
  report.listsLaunches = request_->listsLaunches;
  const auto* runtime = std::get_if<std::string>(&options.runtime);
  std::vector<model::NetworkCost> costs;
  costs.reserve(targets.size());
  for (const Target& target : targets) {
    if (series != nullptr) {
      costs.push_back(series->costOf(generation, options));
    } else {
      const model::Coster coster = coster_->on(target);
      costs.push_back(language != nullptr ? coster.costOf(*language, generation, options)
                                          : coster.costOf(networkWith(bindings), options));
    }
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
