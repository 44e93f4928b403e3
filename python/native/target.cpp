#include "calibration/trace/cards.hpp"
#include "core/text.hpp"
#include "io/target_chooser.hpp"
#include "io/target_file.hpp"
#include "native.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::python {

namespace {

void addSetting(Settings& settings, const std::string& key, py::handle value) {
  if (py::isinstance<py::str>(value)) { // As `--set` takes it, so "8" from argv is a number.
    settings.push_back(io::parseSetting(key + '=' + textOf(value)));
    return;
  }
  io::readSetting(toDocument(key, value).root(), settings);
}

} // namespace

void defineTarget(py::module_& module) {
  module.def("usual_target", &io::usualTarget);
  module.def("builtin_card", [](std::string name, std::uint64_t sms, std::uint64_t memoryBytes) {
    return calibration::trace::builtinCard({std::move(name), sms, memoryBytes}).value_or("");
  });
  py::class_<Target>(module, "Target")
      .def("changed",
           [](const Target& target, const NamedObjects& changes) {
             Settings settings;
             for (const auto& [key, value] : changes) {
               addSetting(settings, key, value);
             }
             return target.with(settings);
           })
      .def("json",
           [](const Target& target) {
             std::string text;
             io::JsonWriter json(text);
             io::writeTarget(json, target);
             return text;
           })
      .def("vector_width", [](const Target& target, std::string_view name) {
        const Argument type(name);
        if (type.kind() != Argument::Kind::Type) {
          throw Error(ErrorCode::BadArguments,
                      fmt::format("{} is not a type, such as half or float", inQuotes(name)));
        }
        return target.ipu().vectorWidth(type.as<Type>()).value();
      });
}

} // namespace vcost::python
