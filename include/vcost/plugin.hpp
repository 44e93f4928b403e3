#pragma once

#include "vcost/vcost.hpp"

#include <string>

namespace vcost {

/// Adds the estimators of a library that `vcost_add_module(... LOADABLE ...)` built. That runs its
/// code, so load only what you trust. A relative path starts in the current folder, and no other is
/// searched. On any failure it throws an Error and leaves the registry as it was.
///
/// The library stays loaded until the program ends, so whatever came from it may outlive
/// `registry`. Link `vcost::plugin`.
void loadPlugin(Registry& registry, const std::string& path);

namespace detail {

/// The release, with a digest of the sources that lay out a registry in memory.
[[nodiscard]] const char* coreRelease() noexcept;

/// The standard library, with the options that change the layout of its types.
constexpr const char* kStandardLibrary =
#if defined(_LIBCPP_ABI_VERSION)
    _LIBCPP_ABI_VERSION == 1 ? "libc++" : "libc++ with its unstable ABI"
#elif defined(__GLIBCXX__)
    "libstdc++"
#if !_GLIBCXX_USE_CXX11_ABI
    " with _GLIBCXX_USE_CXX11_ABI=0"
#endif
#ifdef _GLIBCXX_DEBUG
    " with _GLIBCXX_DEBUG"
#endif
#else
    "an unknown standard library"
#endif
    ;

/// What the entry point fills in. Any release and compiler can read it; a change to it needs a new
/// entry point.
struct PluginInfo {
  const char* release;
  const char* standardLibrary;
  void (*addEstimators)(Registry&);
};

} // namespace detail
} // namespace vcost

/// Makes `function`, a `void(vcost::Registry&)`, the module `name`. Write it once, outside any
/// namespace. It defines `void name::addEstimators(vcost::Registry&)`, for a program that links the
/// module, and in a loadable one the entry point too.
#define VCOST_MODULE(name, function)                                                               \
  namespace name {                                                                                 \
  void addEstimators(::vcost::Registry& registry);                                                 \
  }                                                                                                \
  void name::addEstimators(::vcost::Registry& registry) { registry.addModule(#name, ::function); } \
  VCOST_DETAIL_ENTRY_POINT(name)

// A static module has no entry point, so that a program can link several.
#ifdef VCOST_LOADABLE_MODULE
#define VCOST_DETAIL_ENTRY_POINT(name)                                                             \
  extern "C" [[gnu::visibility("default")]] void vcostPluginV1(                                    \
      ::vcost::detail::PluginInfo* info) noexcept {                                                \
    *info = {::vcost::detail::coreRelease(), ::vcost::detail::kStandardLibrary,                    \
             name::addEstimators};                                                                 \
  }
#else
#define VCOST_DETAIL_ENTRY_POINT(name)
#endif
