#include "vcost/registry.hpp"

#include "core/catalogue.hpp"
#include "core/name_cache.hpp"

#include <utility>

namespace vcost {

struct Registry::State {
  void add(Family family, bool overrides) {
    auto registration = std::make_shared<const Registration>(std::move(family), origin, overrides);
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

  [[nodiscard, gnu::noinline]] NameCache::Found resolveAndRemember(std::string_view vertex) const {
    NameCache::Found instance = catalogue.resolve(vertex);
    cache.insert(vertex, instance);
    return instance;
  }

  Registration::Origin origin{nullptr, "user"};
  std::vector<std::shared_ptr<const Registration>> added;
  Catalogue catalogue;
  mutable NameCache cache;
};

Registry::Registry() : state_(std::make_unique<State>()) {}

Registry::Registry(const Registry& other) : Registry() {
  state_->added = other.state_->added;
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

void Registry::addModule(std::string_view name, const std::function<void(Registry&)>& addFamilies,
                         std::shared_ptr<const void> keepAlive) {
  const std::size_t before = state_->added.size();
  const Registration::Origin outer = state_->origin;
  // A module inside a loaded one is in the same library.
  if (keepAlive) {
    state_->origin.keepAlive = std::move(keepAlive);
  }
  state_->origin.module = name;
  try {
    addFamilies(*this);
  } catch (...) {
    state_->rollBack(before);
    state_->origin = outer;
    throw;
  }
  state_->origin = outer;
}

VertexType Registry::resolve(std::string_view vertex) const {
  const NameCache::Found* known = state_->cache.find(vertex);
  return VertexType(known != nullptr ? *known : state_->resolveAndRemember(vertex));
}

bool Registry::contains(std::string_view vertex) const {
  return state_->catalogue.contains(vertex);
}

[[gnu::flatten]] Result Registry::estimate(std::string_view vertex, const Fields& fields,
                                           const Target& target, Explanation* explanation) const {
  // Not through `resolve`: threads would contend for the instance's reference count.
  const NameCache::Found* known = state_->cache.find(vertex);
  if (known == nullptr) [[unlikely]] {
    return VertexType(state_->resolveAndRemember(vertex)).estimate(fields, target, explanation);
  }
  return (*known)->estimate(fields, target, explanation);
}

BoundEstimator Registry::bind(std::string_view vertex, const Target& target,
                              const std::vector<std::string>& varying, const Fields& fixed) const {
  return resolve(vertex).bind(target, varying, fixed);
}

std::vector<std::string> Registry::families() const { return state_->catalogue.families(); }

std::vector<std::string> Registry::vertices(std::string_view family) const {
  return state_->catalogue.vertices(family);
}

} // namespace vcost
