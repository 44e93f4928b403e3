#pragma once

#include "commands/model/machine_pool.hpp"
#include "commands/model/network_report.hpp"
#include "commands/model/request.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace vcost::commands {

/// One file of a request: an ONNX network, or the config of a language model.
class ModelFile {
public:
  /// It refers to `request` and `machines` for as long as it lives.
  ModelFile(const ModelRequest& request, std::string path, MachinePool& machines);

  /// `values` has one for each axis of the request's grid. Under `strict`, a report with an
  /// unmodelled node or a placeholder is refused.
  [[nodiscard]] NetworkReport report(std::span<const Target> targets,
                                     std::span<const io::Json> values);

private:
  const model::Network& networkWith(const model::Bindings& bindings);

  const ModelRequest* request_;
  std::string path_;
  MachinePool* machines_;
  std::optional<model::transformer::Architecture> architecture_;
  /// As it was last read, and with which dimensions.
  std::optional<model::Network> network_;
  model::Bindings bound_;
};

} // namespace vcost::commands
