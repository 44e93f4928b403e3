#include "commands/model/request.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::commands {

NetworkReport runModel(const Registry& registry, const ModelRequest& request) {
  return reportOn(model::loadOnnx(request.path, request.bindings, registry), registry,
                  request.targets, request.options);
}

Type floatingTypeNamed(std::string_view option, std::string_view name) {
  const std::optional<Type> type = parseType(name);
  if (!type || !isFloating(*type)) {
    throw Error(ErrorCode::BadInput,
                fmt::format("{} is {}, but it must be a floating-point type, such as half or float",
                            option, inQuotes(name)));
  }
  return *type;
}

} // namespace vcost::commands
