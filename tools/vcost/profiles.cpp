#include "console.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "profile_report.hpp"
#include "shared_options.hpp"
#include "xla/op_table.hpp"
#include "xla/profiles/conversion.hpp"

namespace vcost::cli {
namespace {

Exit showProfiles(const Invocation& invocation) {
  std::vector<std::string> paths = invocation.all("--profiles");
  for (const std::string& path : invocation.all("files")) {
    paths.push_back(path);
  }
  std::vector<std::string> only;
  for (const std::string& given : invocation.all("--only")) {
    for (const std::string_view word : split(given, ',')) {
      only.emplace_back(trimmed(word));
    }
  }
  const xla::Tables tables = paths.empty() ? xla::Tables{xla::builtinOpRows(), {}, {}}
                                           : *xla::Tables::of(loadProfiles(paths));
  print(invocation.has("--json") ? profilesJson(tables, only) : profilesText(tables, only));
  return Exit::Success;
}

Exit convertProfileFile(const Invocation& invocation) {
  if (invocation.has("out") == invocation.has("--output")) {
    printMessage("usage", "vcost profiles convert IN OUT, or IN -o OUT");
    return Exit::BadUsage;
  }
  const std::string out = invocation.one("out", invocation.one("--output"));
  const xla::ProfileFormat format = invocation.has("--to")
                                        ? xla::profileFormatNamed(invocation.one("--to"))
                                        : xla::profileFormatOfPath(out);
  const xla::Conversion conversion = xla::convertProfiles(invocation.one("in"), format);
  if (out == "-") {
    print(conversion.contents);
  } else {
    io::writeFile(out, conversion.contents);
  }
  for (const std::string& warning : conversion.warnings) {
    printMessage("warning", warning);
  }
  return Exit::Success;
}

} // namespace

Command profilesCommand() {
  const Options shown{
      {"files", Takes::Many, "FILE",
       "Profile files, as for --profiles; by default, the built-in op table", Role::Input},
      {"--only", Takes::Many, "WORDS", "Devices to show, and an opcode or type: sm_80,sm_90,f32"}};
  const Options converted{
      {"in", Takes::OneRequired, "FILE", "A profile file of any kind", Role::Input},
      {"out", Takes::One, "FILE", "Ending in .txtpb, .binpb or .csv; - is standard output",
       Role::Output},
      {"-o,--output", Takes::One, "FILE", "The same", Role::Output},
      {"--to", Takes::One, "FORMAT", "text, binary or csv, whatever the output is called"}};
  const Command show{"show", "Compare devices side by side", shown + sharedOptions(), showProfiles};
  const Command convert{"convert", "Rewrite a profile file as text, binary or CSV",
                        converted + sharedOptions(), convertProfileFile};
  return {.name = "profiles",
          .summary = "Show or convert XLA's profile files",
          .subcommands = {show, convert}};
}

} // namespace vcost::cli
