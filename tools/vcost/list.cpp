#include "commands/list.hpp"
#include "console.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit list(const Invocation& invocation) {
  const std::vector<std::string> names = commands::findVertices(
      chosenRegistry(invocation), invocation.one("pattern"), invocation.has("--families"));
  const auto write = [&](io::JsonWriter& json) {
    json.beginObject().array("names", names).endObject();
  };
  print(invocation.has("--json") ? io::jsonLine(write) : join(names, "\n") + '\n');
  return Exit::Success;
}

} // namespace

Command listCommand() {
  const Options own{
      {"pattern", Takes::One, "", "A part of the name, in any case; * and ? are wildcards"},
      {"--families", Takes::Nothing, "", "Leave out the template arguments"},
  };
  return {"list", "List the vertex names", own + sharedOptions(), list};
}

} // namespace vcost::cli
