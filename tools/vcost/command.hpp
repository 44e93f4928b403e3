#pragma once

// A subcommand describes its options as data, so that only main.cpp compiles the option parser.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::cli {

enum class Exit : std::uint8_t { Success = 0, BadInput = 1, BadUsage = 2 };

struct Option {
  enum class Takes : std::uint8_t { Nothing, One, OneRequired, Many, ManyRequired };
  /// Whether the value is a path. A command is refused if an output would overwrite another path.
  enum class Role : std::uint8_t { Plain, Input, NameOrInput, Output };

  /// "--flag" or "-o,--flag"; a name without dashes is positional.
  std::string name;
  Takes takes;
  /// What the help calls the value.
  std::string placeholder;
  std::string help;
  Role role = Role::Plain;
  /// Of an output: the name of the one input that it may take the place of.
  std::string replaces{};
};

using Takes = Option::Takes;
using Role = Option::Role;
using Options = std::vector<Option>;

[[nodiscard]] inline Options operator+(Options left, const Options& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

/// What the user gave for each option, by its long name.
class Invocation {
public:
  void set(const std::string& name, std::vector<std::string> values) {
    given_[name] = std::move(values);
  }

  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const {
    return has(name) ? given_.at(name) : std::vector<std::string>();
  }
  [[nodiscard]] std::string one(const std::string& name, const std::string& fallback = {}) const {
    return has(name) ? given_.at(name).back() : fallback;
  }

  /// Throws BadInput if the value is not a whole number.
  [[nodiscard]] std::uint64_t count(const std::string& name, std::uint64_t fallback) const;

private:
  std::map<std::string, std::vector<std::string>> given_;
};

/// Each value of an option that takes names with commas between them. A file's name may hold one.
[[nodiscard]] std::vector<std::string> listedNames(const Invocation& invocation,
                                                   const std::string& option);

/// Throws BadInput if an output would overwrite an input or another output.
void checkPaths(const Options& options, const Invocation& invocation);

struct Command {
  std::string name;
  std::string summary;
  Options options{};
  std::function<Exit(const Invocation&)> run{};
  std::vector<Command> subcommands{};
};

/// What the command would be given for these words. Throws BadInput if it does not take them.
[[nodiscard]] Invocation invocationOf(const Command& command, std::vector<std::string> words);

[[nodiscard]] Command estimateCommand();
[[nodiscard]] Command batchCommand();
[[nodiscard]] Command listCommand();
[[nodiscard]] Command describeCommand();
[[nodiscard]] Command targetsCommand();
[[nodiscard]] Command sweepCommand();
[[nodiscard]] Command profilesCommand();
[[nodiscard]] Command fitCommand();
[[nodiscard]] Command calibrateCommand();
[[nodiscard]] Command validateCommand();
[[nodiscard]] Command graphCommand();
[[nodiscard]] Command planCommand();
[[nodiscard]] Command modelCommand();
[[nodiscard]] Command searchCommand();

} // namespace vcost::cli
