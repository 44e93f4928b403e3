#include "command.hpp"

#include "commands/outputs.hpp"
#include "core/text.hpp"
#include "io/json.hpp"

#include <unistd.h>

namespace vcost::cli {

std::uint64_t Invocation::count(const std::string& name, std::uint64_t fallback) const {
  const std::optional<ValueView> number = has(name) ? io::parseNumber(one(name)) : fallback;
  if (!number || number->kind() != ValueView::Kind::Unsigned) {
    throw Error(ErrorCode::BadInput,
                name + " is " + inQuotes(one(name)) + ", but it must be a whole number");
  }
  return number->size();
}

std::vector<std::string> listedNames(const Invocation& invocation, const std::string& option) {
  std::vector<std::string> names;
  for (const std::string& given : invocation.all(option)) {
    const bool isFile = ::access(given.c_str(), F_OK) == 0;
    for (const std::string_view name : split(given, isFile ? '\0' : ',')) {
      names.emplace_back(name);
    }
  }
  return names;
}

void checkPaths(const Options& options, const Invocation& invocation) {
  const auto pathsOf = [&](Role role) {
    std::vector<commands::NamedPath> paths;
    for (const Option& option : options) {
      const std::string name = option.name.substr(option.name.find(',') + 1);
      if (option.role == role) {
        for (const std::string& path :
             role == Role::NameOrInput ? listedNames(invocation, name) : invocation.all(name)) {
          paths.push_back({name, path, option.replaces});
        }
      }
    }
    return paths;
  };
  const std::vector<commands::NamedPath> outputs = pathsOf(Role::Output);
  if (outputs.empty()) {
    return;
  }
  std::vector<commands::NamedPath> inputs = pathsOf(Role::Input);
  for (const commands::NamedPath& named : pathsOf(Role::NameOrInput)) {
    for (const std::string& file : commands::filesBehind(named.path)) {
      inputs.push_back({named.option, file});
    }
  }
  commands::checkOutputs(inputs, outputs);
}

} // namespace vcost::cli
