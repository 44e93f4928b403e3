#pragma once

#include "commands/model/request.hpp"

#include <functional>
#include <string>
#include <vector>

namespace vcost::commands {

/// A report, a comparison or a sweep. Each form is written only when it is asked for.
struct ModelResult {
  using Form = std::function<std::string()>;

  std::vector<std::string> warnings;
  Form text;
  Form json;
  Form csv;
  /// A page that needs no other file.
  Form html;
  /// Only a sweep has a plot.
  Form svg{};
  /// These are empty unless the request's options keep launches, and graphs.
  Form trace{};
  Form graphs{};
  /// Only a report on one target has it.
  Form xlaProfile{};
};

[[nodiscard]] ModelResult runModel(const model::Coster& coster, const ModelRequest& request);

} // namespace vcost::commands
