#include "support/testing.hpp"

#include "io/file.hpp"
#include "vcost/builtin.hpp"

#include <cstdlib>
#include <filesystem>

namespace vcost::testing {

const Registry& builtins() {
  static const Registry registry = builtinRegistry();
  return registry;
}

const Target& ipu2() {
  static const Target target = Target::named("ipu2");
  return target;
}

Error errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    UNSCOPED_INFO(error.what());
    return error;
  }
  throw std::logic_error("an error was expected, but there was none");
}

Error errorOf(std::string_view vertex, const Fields& fields, const Target& target) {
  return errorOf([&] { static_cast<void>(builtins().estimate(vertex, fields, target)); });
}

bool mentions(const Error& error, std::string_view text) {
  return std::string_view(error.what()).find(text) != std::string_view::npos;
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / "vcost-XXXXXX") {
  REQUIRE(::mkdtemp(path_.data()) != nullptr);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::path(std::string_view name) const {
  return path_ + '/' + std::string(name);
}

std::string TemporaryFolder::file(std::string_view name, std::string_view contents) const {
  io::writeFile(path(name), contents);
  return path(name);
}

} // namespace vcost::testing
