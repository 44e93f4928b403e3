#include "core/text.hpp"
#include "plugin/library_file.hpp"
#include "vcost/plugin.hpp"

#include <boost/dll/shared_library.hpp>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace vcost {
namespace {

namespace dll = boost::dll;
using detail::PluginInfo;

constexpr const char* kEntryPoint = "vcostPluginV1";
constexpr auto kNeverUnload = static_cast<dll::load_mode::type>(RTLD_NODELETE);

[[noreturn]] void rejectPlugin(ErrorCode code, const std::string& path, std::string_view problem) {
  throw Error(code, fmt::format("the plug-in {} {}", inQuotes(path), printable(problem)));
}

dll::shared_library openLibrary(const std::string& path, dll::load_mode::type mode = {}) {
  // Every symbol is bound now, since one found missing in a query would end the program.
  std::error_code failure;
  dll::shared_library library(std::filesystem::path(".") / path, failure,
                              mode | dll::load_mode::rtld_now | dll::load_mode::rtld_local);
  if (failure) {
    const char* cause = ::dlerror(); // NOLINT(concurrency-mt-unsafe): each thread has its own
    rejectPlugin(ErrorCode::BadInput, path,
                 fmt::format("cannot be loaded: {}", cause != nullptr ? cause : failure.message()));
  }
  return library;
}

PluginInfo readInfo(const dll::shared_library& library, const std::string& path) {
  if (!library.has(kEntryPoint)) {
    rejectPlugin(ErrorCode::BadInput, path,
                 fmt::format("has no entry point {}; write VCOST_MODULE(name, function) in its "
                             "source, and build it with vcost_add_module(NAME LOADABLE ...)",
                             kEntryPoint));
  }
  PluginInfo info{};
  library.get<void(PluginInfo*)>(kEntryPoint)(&info);
  return info;
}

void checkAbi(const PluginInfo& info, const std::string& path) {
  if (std::string_view(info.release) != detail::coreRelease()) {
    rejectPlugin(ErrorCode::BadInput, path,
                 fmt::format("was built for vcost {}, but this is {}; rebuild it against this one",
                             info.release, detail::coreRelease()));
  }
  if (std::string_view(info.standardLibrary) != detail::kStandardLibrary) {
    rejectPlugin(ErrorCode::BadInput, path,
                 fmt::format("was built on {}, but this program on {}; rebuild it to match",
                             info.standardLibrary, detail::kStandardLibrary));
  }
}

/// A family lists its vertices only once it is used. Doing so now lets a failure undo the plug-in.
void addAndList(const PluginInfo& info, Registry& registry) {
  const std::vector<std::string> before = registry.families();
  info.addEstimators(registry);
  for (const std::string& family : registry.families()) {
    if (std::find(before.begin(), before.end(), family) == before.end()) {
      static_cast<void>(registry.vertices(family));
    }
  }
}

} // namespace

void loadPlugin(Registry& registry, const std::string& path) {
  plugin::checkLibraryFile(path);
  const dll::shared_library library = openLibrary(path);
  const PluginInfo info = readInfo(library, path);
  checkAbi(info, path);

  // A reference count could not say when to unload it: its own code destroys the errors that it
  // throws, and the objects that would hold the references.
  openLibrary(path, kNeverUnload);
  try {
    registry.addModule(path, [&](Registry& module) { addAndList(info, module); });
  } catch (const Error& error) {
    throw error.within(fmt::format("the plug-in {}", inQuotes(path)));
  } catch (const std::exception& exception) {
    rejectPlugin(
        ErrorCode::EstimatorFailed, path,
        fmt::format("threw an exception while adding its estimators: {}", exception.what()));
  } catch (...) {
    rejectPlugin(ErrorCode::EstimatorFailed, path,
                 "threw something that is not a std::exception while adding its estimators");
  }
}

} // namespace vcost
