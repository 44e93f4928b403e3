#include "console.hpp"
#include "core/text.hpp"
#include "generated_tables.hpp"
#include "io/file.hpp"
#include "io/json_writer.hpp"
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

xla::ProfileFormat chosenFormat(const Invocation& invocation, const std::string& path) {
  return invocation.has("--to") ? xla::profileFormatNamed(invocation.one("--to"))
                                : xla::profileFormatOfPath(path);
}

/// Paths and their contents.
using ProfileFiles = std::vector<std::pair<std::string, std::string>>;

/// --json lists the files, unless one of them takes standard output.
void writeProfileFiles(const Invocation& invocation, const ProfileFiles& files) {
  std::vector<std::string> written;
  for (const auto& [path, contents] : files) {
    if (path == "-") {
      print(contents);
    } else {
      io::writeFile(path, contents);
      written.push_back(path);
    }
  }
  if (invocation.has("--json") && written.size() == files.size()) {
    print(io::jsonLine(
        [&](io::JsonWriter& json) { json.beginObject().array("files", written).endObject(); }));
  }
}

Exit convertProfileFile(const Invocation& invocation) {
  if (invocation.has("out") == invocation.has("--output")) {
    printMessage("usage", "vcost profiles convert IN OUT, or IN -o OUT");
    return Exit::BadUsage;
  }
  const std::string out = invocation.one("out", invocation.one("--output"));
  const xla::Conversion conversion =
      xla::convertProfiles(invocation.one("in"), chosenFormat(invocation, out));
  writeProfileFiles(invocation, {{out, conversion.contents}});
  printWarnings(conversion.warnings);
  return Exit::Success;
}

Exit generateTables(const Invocation& invocation) {
  if (!invocation.has("--matmuls") && !invocation.has("--collectives")) {
    printMessage("usage",
                 "vcost profiles generate needs --matmuls FILE, --collectives FILE or both");
    return Exit::BadUsage;
  }
  const Registry registry = chosenRegistry(invocation);
  const Target target = chosenTargets(invocation, registry, "gpu::Matmul").fallback();

  // Nothing is written until both tables are made.
  ProfileFiles files;
  const auto add = [&](const std::string& path, const GeneratedTable& table) {
    files.emplace_back(path, xla::writeProfiles(table.rows, chosenFormat(invocation, path)));
    reportDoubts(invocation, table.fidelity, table.warnings);
  };
  if (invocation.has("--matmuls")) {
    add(invocation.one("--matmuls"), matmulTable(registry, target, invocation.one("--type")));
  }
  if (invocation.has("--collectives")) {
    add(invocation.one("--collectives"), collectiveTable(registry, target));
  }
  writeProfileFiles(invocation, files);
  return Exit::Success;
}

} // namespace

Command profilesCommand() {
  const Options shown{
      {"files", Takes::Many, "FILE",
       "Profile files, as for --profiles; by default, the built-in op table", Role::Input},
      {"--only", Takes::Many, "WORDS", "Devices to show, and an opcode or type: sm_80,sm_90,f32"}};
  const Option format{"--to", Takes::One, "FORMAT",
                      "text, binary or csv, whatever the output is called"};
  const Options converted{
      {"in", Takes::OneRequired, "FILE", "A profile file of any kind", Role::Input},
      {"out", Takes::One, "FILE", "Ending in .txtpb, .binpb or .csv; - is standard output",
       Role::Output},
      {"-o,--output", Takes::One, "FILE", "The same", Role::Output},
      format};
  const Options generated{
      {"--matmuls", Takes::One, "FILE", "The table of matmuls, ending in .txtpb, .binpb or .csv",
       Role::Output},
      {"--collectives", Takes::One, "FILE", "The table of collectives, likewise", Role::Output},
      {"--type", Takes::One, "TYPE", "Of the matmuls (default bf16, or f16 on a card without it)"},
      format};
  const Command show{"show", "Compare devices side by side", shown + sharedOptions(), showProfiles};
  const Command convert{"convert", "Rewrite a profile file as text, binary or CSV",
                        converted + sharedOptions(), convertProfileFile};
  const Command generate{"generate", "Write tables for XLA's scheduler from a GPU's estimates",
                         generated + sharedOptions(), generateTables};
  return {.name = "profiles",
          .summary = "Show, convert or generate XLA's profile files",
          .subcommands = {show, convert, generate}};
}

} // namespace vcost::cli
