#pragma once

#include "commands/model/network_report.hpp"
#include "commands/model/request.hpp"
#include "network/request_series.hpp"

#include <optional>
#include <span>

namespace vcost::commands {

/// Costs one subject of a request, at any point of its grid.
class Reporter {
public:
  /// It refers to all three for as long as it lives.
  Reporter(const ModelRequest& request, const Subject& subject, const model::Coster& coster)
      : request_(&request), subject_(&subject), coster_(&coster) {}

  /// `values` has one for each axis of the request's grid. Under `strict`, a report with an
  /// unmodelled node or a placeholder is refused. A `series` for the subject and the one target
  /// takes the coster's place.
  [[nodiscard]] NetworkReport report(std::span<const Target> targets,
                                     std::span<const io::Json> values,
                                     model::RequestSeries* series = nullptr);

private:
  const model::Network& networkWith(const model::Bindings& bindings);

  const ModelRequest* request_;
  const Subject* subject_;
  const model::Coster* coster_;
  /// An ONNX network as it was last read, and with which dimensions.
  std::optional<model::Network> network_;
  model::Bindings bound_;
};

} // namespace vcost::commands
