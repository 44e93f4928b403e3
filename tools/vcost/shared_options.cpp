#include "shared_options.hpp"

#include "io/field_reader.hpp"
#include "targets/loader.hpp"
#include "vcost/builtin.hpp"

namespace vcost::cli {

using Takes = Option::Takes;

Options sharedOptions() {
  return {
      {"--target", Takes::One, "NAME|FILE", "The machine (default ipu2)"},
      {"--set", Takes::Many, "KEY=VALUE", "Change a key of the target; may be repeated"},
      {"--strict", Takes::Nothing, "", "Refuse a placeholder figure"},
      {"--json", Takes::Nothing, "", "Print JSON"},
  };
}

Registry chosenRegistry(const Invocation& /*invocation*/) { return builtinRegistry(); }

query::TargetChooser chosenTargets(const Invocation& invocation) {
  return query::TargetChooser(targets::loadByNameOrPath(invocation.one("--target", "ipu2")),
                              chosenSettings(invocation));
}

Settings chosenSettings(const Invocation& invocation) {
  Settings settings;
  for (const std::string& assignment : invocation.all("--set")) {
    settings.push_back(targets::parseSetting(assignment));
  }
  return settings;
}

Option layoutOption() {
  return {"--layout", Takes::Many, "FIELD=LAYOUT",
          "A field's pointer layout, or one for each level: A=Span,ShortSpan"};
}

void addLayouts(const Invocation& invocation, Fields& fields) {
  for (const std::string& assignment : invocation.all("--layout")) {
    const auto [name, layouts] = io::splitAssignment(assignment);
    io::setLayouts(fields, name, layouts);
  }
}

} // namespace vcost::cli
