// What `estimate`, `describe` and `sweep` give.

#include "commands/describe/description.hpp"
#include "commands/estimate.hpp"
#include "commands/sweep.hpp"
#include "grid.hpp"
#include "native.hpp"
#include "results.hpp"

namespace vcost::python {
namespace {

py::object estimateVertex(const Registry& registry, std::string_view vertex, const Target& target,
                          const NamedObjects& values, const NamedObjects& layouts, bool strict) {
  const io::Answer answer =
      io::answer(registry, {vertex, &target, toFields(values, layouts)}, strict);
  warnAbout(answer.vertex, answer.warnings, 2);
  return ResultMaker(answer.vertex)(answer.result, target);
}

std::string explainVertex(const Registry& registry, std::string_view vertex, const Target& target,
                          const NamedObjects& values, const NamedObjects& layouts, bool strict) {
  const io::Query query{vertex, &target, toFields(values, layouts)};
  return commands::estimateJson(io::answer(registry, query, strict), query, true);
}

std::string describeFamily(const Registry& registry, std::string_view name,
                           const std::optional<Target>& target) {
  return commands::descriptionJson(commands::describe(registry, name, target));
}

py::dict sweepVertex(const Registry& registry, const std::string& vertex,
                     const NamedObjects& layouts, const py::object& given) {
  const auto depthOf = [type = registry.resolve(vertex)](std::string_view field) -> std::size_t {
    const std::optional<FieldKind> kind = commands::declaredKind(type, field);
    if (kind == FieldKind::Rows) {
      return 2;
    }
    return kind == FieldKind::List || kind == FieldKind::Extent ? 1 : 0;
  };
  commands::SweepRequest request{vertex, toGrid(given, commands::Grid().mostPoints, depthOf),
                                 toFields({}, layouts), given.attr("strict").cast<bool>()};
  return sweepAsDict(given, commands::outlineSweep(registry, request), [&](const Poll& poll) {
    request.grid.progress = asProgress(poll);
    return commands::runSweep(registry, request);
  });
}

} // namespace

void defineQueries(py::class_<Registry>& registry) {
  registry.def("estimate", estimateVertex)
      .def("explain", explainVertex)
      .def("describe", describeFamily)
      .def("sweep", sweepVertex);
}

} // namespace vcost::python
