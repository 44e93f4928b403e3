#include "command.hpp"
#include "commands/spellers.hpp"
#include "console.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "io/query.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <csignal>
#include <new>
#include <sstream>

namespace vcost::cli {
namespace {

void declare(CLI::App& app, const Option& option) {
  if (option.takes == Takes::Nothing) {
    app.add_flag(option.name, option.help)->disable_flag_override();
    return;
  }
  CLI::Option* declared = app.add_option(option.name, option.help)->type_name(option.placeholder);
  declared->required(option.takes == Takes::OneRequired || option.takes == Takes::ManyRequired);
  if (option.takes == Takes::Many || option.takes == Takes::ManyRequired) {
    declared->take_all();
    if (declared->get_positional()) {
      declared->expected(1, -1)->allow_extra_args();
    }
  }
}

void declare(CLI::App& parent, const Command& command) {
  CLI::App& app = *parent.add_subcommand(command.name, command.summary);
  for (const Option& option : command.options) {
    declare(app, option);
  }
  for (const Command& subcommand : command.subcommands) {
    declare(app, subcommand);
    app.require_subcommand(1);
  }
}

Exit fail(const Error& error, bool asJson) {
  printMessage("error", error.text(commands::spellAsFlags));
  if (asJson && error.code() != ErrorCode::Io) {
    print(io::jsonLine([&](io::JsonWriter& json) {
      io::writeError(json.beginObject(), error, 0, commands::spellAsFlags);
      json.endObject();
    }));
  }
  return Exit::BadInput;
}

Invocation givenTo(const CLI::App& app) {
  Invocation invocation;
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() != 0) {
      invocation.set(option->get_name(), option->results());
    }
  }
  return invocation;
}

Exit run(const CLI::App& parent, const std::vector<Command>& commands) {
  const CLI::App& app = *parent.get_subcommands().front();
  const Command& command =
      *std::find_if(commands.begin(), commands.end(),
                    [&](const Command& each) { return each.name == app.get_name(); });
  if (!command.subcommands.empty()) {
    return run(app, command.subcommands);
  }
  const Invocation invocation = givenTo(app);
  try {
    checkPaths(command.options, invocation);
    return command.run(invocation);
  } catch (const Error& error) {
    return fail(error, invocation.has("--json"));
  } catch (const std::bad_alloc&) {
    return fail({ErrorCode::Limit, "out of memory; give a smaller input, or raise ulimit -v"},
                invocation.has("--json"));
  }
}

/// Advice on `word`, which the command `app`, typed as `path`, does not take.
std::string adviseOnStray(const CLI::App& app, const std::string& path, const std::string& word) {
  const std::string flag = word.substr(0, word.find('='));
  std::vector<std::string> flags;
  bool takesAssignments = false;
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_positional()) {
      flags.push_back(option->get_name());
    } else if (option->get_type_name().find('=') != std::string::npos) {
      takesAssignments = true;
    }
  }
  const std::string problem = path + " does not take " + inQuotes(word);
  if (!nearest(flag, flags, 1).empty()) {
    return problem + "; " + suggest(flag, "flags", flags);
  }
  const bool mayBeKey = takesAssignments && flag.starts_with("--");
  return problem + (mayBeKey ? "; give a field or key as NAME=VALUE, or see " : "; see ") + path +
         " --help";
}

std::string adviseOnUsage(const CLI::App& app, const std::string& path,
                          const CLI::ParseError& error) {
  const std::vector<std::string> strays = app.remaining();
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    commands.push_back(command->get_name());
  }
  if (commands.empty()) {
    return strays.empty() ? error.what() + ("; see " + path + " --help")
                          : adviseOnStray(app, path, strays.front());
  }
  const std::string typed = strays.empty() ? "" : strays.front();
  if (typed == "help") {
    return path + " --help, or " + path + " COMMAND --help";
  }
  if (app.get_subcommands().empty()) {
    return path + " COMMAND ...; " + suggest(typed, "commands", commands);
  }
  const CLI::App& chosen = *app.get_subcommands().front();
  const std::string chosenPath = path + ' ' + chosen.get_name();
  return strays.empty() ? adviseOnUsage(chosen, chosenPath, error)
                        : inQuotes(typed) + " must come after " + chosenPath;
}

Exit parseAndRun(int argc, char** argv) {
  const std::vector<Command> commands{
      estimateCommand(), batchCommand(),    listCommand(),  describeCommand(),  targetsCommand(),
      sweepCommand(),    profilesCommand(), fitCommand(),   calibrateCommand(), validateCommand(),
      graphCommand(),    planCommand(),     modelCommand(), searchCommand()};
  CLI::App app("Estimates the cycles of accelerator kernels, with no vendor SDK and no hardware.",
               "vcost");
  app.set_version_flag("--version", "vcost " VCOST_VERSION)->description("Print the version");
  app.require_subcommand(1);
  for (const Command& command : commands) {
    declare(app, command);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      std::ostringstream help;
      app.exit(error, help);
      print(help.str());
      return Exit::Success;
    }
    printMessage("usage", adviseOnUsage(app, "vcost", error));
    return Exit::BadUsage;
  }
  return run(app, commands);
}

} // namespace

Invocation invocationOf(const Command& command, std::vector<std::string> words) {
  CLI::App app;
  std::ranges::for_each(command.options, [&](const Option& option) { declare(app, option); });
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorCode::BadInput, adviseOnUsage(app, "vcost " + command.name, error));
  }
  return givenTo(app);
}

} // namespace vcost::cli

int main(int argc, char** argv) {
  using namespace vcost::cli;
  std::signal(SIGXFSZ, SIG_IGN); // Past `ulimit -f`, a write then fails as on a full disk.
  try {
    try {
      return static_cast<int>(parseAndRun(argc, argv));
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& exception) {
      printMessage("error", exception.what());
    }
  } catch (...) {
    printVerbatim("error", "out of memory");
  }
  return static_cast<int>(Exit::BadInput);
}
