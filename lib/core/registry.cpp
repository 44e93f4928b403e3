#include "vcost/registry.hpp"

#include "core/catalogue.hpp"
#include "core/declarations.hpp"
#include "core/name_cache.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <tuple>
#include <utility>

namespace vcost {

struct Registry::State {
  void add(Family family, bool overrides) {
    auto registration =
        std::make_shared<const Registration>(std::move(family), module, generation, overrides);
    catalogue.add(registration);
    added.push_back(std::move(registration));
    cache.clear();
  }

  /// Forgets all but the first `count` registrations.
  void rollBack(std::size_t count) {
    added.resize(count);
    cache.clear();
    catalogue = {};
    for (const auto& registration : added) {
      catalogue.add(registration);
    }
  }

  [[nodiscard, gnu::noinline]] std::shared_ptr<const detail::Instance>
  resolveAndRemember(std::string_view vertex) const {
    std::shared_ptr<const detail::Instance> instance = catalogue.resolve(vertex);
    cache.insert(vertex, instance);
    return instance;
  }

  [[nodiscard, gnu::flatten]] Result estimate(std::string_view vertex,
                                              std::span<const Field> fields, const Target& target,
                                              Explanation* explanation) const {
    // Not through `resolve`: threads would contend for the instance's reference count.
    const NameCache::Entry* known = cache.find(vertex);
    if (known == nullptr) [[unlikely]] {
      return estimateFirst(vertex, fields, target, explanation);
    }
    return known->dispatch.estimate(fields, target, explanation);
  }

  [[nodiscard, gnu::noinline]] Result estimateFirst(std::string_view vertex,
                                                    std::span<const Field> fields,
                                                    const Target& target,
                                                    Explanation* explanation) const {
    return resolveAndRemember(vertex)->estimate(fields, target, explanation);
  }

  std::string module = "user";
  Generation generation{};
  std::vector<std::shared_ptr<const Registration>> added;
  std::vector<detail::Declarations::Entry> declarations;
  Catalogue catalogue;
  mutable NameCache cache;
};

Registry::Registry() : state_(std::make_unique<State>()) {}

Registry::Registry(const Registry& other) : Registry() {
  state_->added = other.state_->added;
  state_->declarations = other.state_->declarations;
  state_->catalogue = other.state_->catalogue;
}

Registry::Registry(Registry&& other) noexcept = default;

Registry& Registry::operator=(const Registry& other) {
  *this = Registry(other);
  return *this;
}

Registry& Registry::operator=(Registry&& other) noexcept = default;

Registry::~Registry() = default;

void Registry::add(Family family) { state_->add(std::move(family), false); }

void Registry::addOverride(Family family) { state_->add(std::move(family), true); }

void Registry::addModule(std::string_view name, const std::function<void(Registry&)>& addFamilies) {
  addModule(name, Generation{}, addFamilies);
}

void Registry::addModule(std::string_view name, Generation generation,
                         const std::function<void(Registry&)>& addFamilies) {
  const std::size_t before = state_->added.size();
  const std::size_t declaredBefore = state_->declarations.size();
  const auto outer = std::pair(state_->module, state_->generation);
  const auto current = [&] { return std::tie(state_->module, state_->generation); };
  current() = std::pair(std::string(name), generation);
  try {
    addFamilies(*this);
  } catch (...) {
    state_->rollBack(before);
    state_->declarations.resize(declaredBefore);
    current() = outer;
    throw;
  }
  current() = outer;
}

VertexType Registry::resolve(std::string_view vertex) const {
  const NameCache::Entry* known = state_->cache.find(vertex);
  return VertexType(known != nullptr ? known->instance : state_->resolveAndRemember(vertex));
}

std::optional<VertexType> Registry::find(std::string_view vertex) const {
  if (const NameCache::Entry* known = state_->cache.find(vertex)) {
    return VertexType(known->instance);
  }
  return contains(vertex) ? std::optional(resolve(vertex)) : std::nullopt;
}

bool Registry::contains(std::string_view vertex) const {
  return state_->catalogue.contains(vertex);
}

Result Registry::estimate(std::string_view vertex, const Fields& fields, const Target& target,
                          Explanation* explanation) const {
  return state_->estimate(vertex, fields, target, explanation);
}

Result Registry::estimate(std::string_view vertex, std::initializer_list<Field> fields,
                          const Target& target, Explanation* explanation) const {
  return state_->estimate(vertex, fields, target, explanation);
}

BoundEstimator Registry::bind(std::string_view vertex, const Target& target,
                              const std::vector<std::string>& varying, const Fields& fixed) const {
  return resolve(vertex).bind(target, varying, fixed);
}

std::vector<std::string> Registry::families() const { return state_->catalogue.families(); }

std::vector<std::string> Registry::vertices(std::string_view family) const {
  return state_->catalogue.vertices(family);
}

struct detail::CatalogueAccess {
  static const Catalogue& of(const Registry& registry) { return registry.state_->catalogue; }
};

const Catalogue& Catalogue::of(const Registry& registry) {
  return detail::CatalogueAccess::of(registry);
}

namespace detail {

const std::vector<Declarations::Entry>& Declarations::of(const Registry& registry) {
  return registry.state_->declarations;
}

const std::string& Declarations::currentModule(const Registry& registry) {
  return registry.state_->module;
}

void Declarations::add(Registry& registry, std::string_view category, std::string name,
                       std::shared_ptr<const void> value) {
  const std::string& module = currentModule(registry);
  for (const Entry& earlier : of(registry)) {
    if (earlier.category == category && earlier.declared.name == name) {
      throw Error(ErrorCode::BadDeclaration,
                  fmt::format("module {} declares the {} {}, which module {} has declared already",
                              inQuotes(module), category, inQuotes(name),
                              inQuotes(earlier.declared.module)));
    }
  }
  registry.state_->declarations.push_back(
      {std::string(category), {std::move(name), module, std::move(value)}});
}

} // namespace detail
} // namespace vcost
