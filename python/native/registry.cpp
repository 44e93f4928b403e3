#include "commands/outputs.hpp"
#include "io/file.hpp"
#include "native.hpp"
#include "vcost/builtin.hpp"
#include "vcost/fit.hpp"
#include "vcost/plugin.hpp"

#include <map>

namespace vcost::python {
namespace {

template <auto Load> Registry withFile(Registry registry, const std::string& path) {
  Load(registry, path);
  return registry;
}

/// `targets` are names or paths, and `outputs` are paths by their keywords.
void checkOutputPaths(std::vector<std::string> files, const std::vector<std::string>& targets,
                      const std::map<std::string, std::string>& outputs) {
  for (const std::string& target : targets) {
    const std::vector<std::string> behind = commands::filesBehind(target);
    files.insert(files.end(), behind.begin(), behind.end());
  }
  std::vector<commands::NamedPath> read;
  std::vector<commands::NamedPath> written;
  read.reserve(files.size());
  written.reserve(outputs.size());
  for (const std::string& file : files) {
    read.push_back({"input", file});
  }
  for (const auto& [keyword, path] : outputs) {
    written.push_back({keyword, path});
  }
  commands::checkOutputs(read, written);
}

} // namespace

void defineRegistry(py::class_<Registry>& registry, py::module_& module) {
  registry.def("with_plugin", withFile<loadPlugin>)
      .def("with_estimators", withFile<fit::loadEstimators>)
      .def("families", &Registry::families)
      .def("vertices", &Registry::vertices);
  module.def("read_text", [](const std::string& path) { return io::readText(path); });
  module.def("check_outputs", checkOutputPaths);
  module.def("builtin_registry", [](const std::vector<std::string>& paths) {
    xla::Profiles profiles;
    std::vector<std::string> warnings;
    for (const std::string& path : paths) {
      const std::vector<std::string> more = profiles.load(path);
      warnings.insert(warnings.end(), more.begin(), more.end());
    }
    return std::pair(builtinRegistry(profiles), warnings);
  });
}

} // namespace vcost::python
