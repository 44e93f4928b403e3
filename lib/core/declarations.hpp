#pragma once

#include "vcost/registry.hpp"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost {

/// A sort of thing that modules declare besides estimators, whose values are of the type `T`:
///
///     constexpr Category<Method> kMethods{"planner method"};
///
/// Messages use its name. It is also what tells categories apart, since a plug-in's copy of
/// the core shares no address and no type information with the program's.
template <typename T> struct Category {
  std::string_view name;
};

template <typename T> struct Declared {
  std::string name;
  std::string module;
  std::shared_ptr<const T> value;
};

namespace detail {

/// A registry's declarations, oldest first. They are copied and rolled back with its estimators.
class Declarations {
public:
  struct Entry {
    std::string category;
    Declared<void> declared;
  };

  [[nodiscard]] static const std::vector<Entry>& of(const Registry& registry);
  /// The module that `addModule` is adding; "user" outside any.
  [[nodiscard]] static const std::string& currentModule(const Registry& registry);
  static void add(Registry& registry, std::string_view category, std::string name,
                  std::shared_ptr<const void> value);
};

} // namespace detail

/// Credits `value` to the current module. Throws BadDeclaration, naming both modules, if the
/// category has this name already.
template <typename T>
void declare(Registry& registry, Category<T> category, std::string name, T value) {
  detail::Declarations::add(registry, category.name, std::move(name),
                            std::make_shared<const T>(std::move(value)));
}

template <typename T>
[[nodiscard]] std::optional<Declared<T>> declaredAs(const Registry& registry, Category<T> category,
                                                    std::string_view name) {
  for (const auto& [itsCategory, declared] : detail::Declarations::of(registry)) {
    if (declared.name == name && itsCategory == category.name) {
      return Declared<T>{declared.name, declared.module,
                         std::static_pointer_cast<const T>(declared.value)};
    }
  }
  return std::nullopt;
}

/// All of a category, oldest first.
template <typename T>
[[nodiscard]] std::vector<Declared<T>> declaredIn(const Registry& registry, Category<T> category) {
  std::vector<Declared<T>> found;
  for (const auto& [itsCategory, declared] : detail::Declarations::of(registry)) {
    if (itsCategory == category.name) {
      found.push_back(
          {declared.name, declared.module, std::static_pointer_cast<const T>(declared.value)});
    }
  }
  return found;
}

} // namespace vcost
