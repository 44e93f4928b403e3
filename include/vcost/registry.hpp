#pragma once

#include "vcost/bound_estimator.hpp"
#include "vcost/estimate.hpp"
#include "vcost/family.hpp"
#include "vcost/kind.hpp"
#include "vcost/target.hpp"
#include "vcost/value.hpp"

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

namespace detail {
struct CatalogueAccess;
class Declarations;
} // namespace detail

namespace model {
struct Operator;
struct Pass;
struct Substitute;
} // namespace model

namespace planner {
struct Method;
} // namespace planner

/// A vertex name, resolved to the estimator that answers for it. It may outlive its registry, and
/// later overrides do not change it.
class VertexType {
public:
  /// The canonical spelling.
  [[nodiscard]] const std::string& name() const noexcept;
  [[nodiscard]] const Arguments& arguments() const noexcept;
  [[nodiscard]] const Family& family() const noexcept;
  /// The module that registered the estimator; "user" outside any module.
  [[nodiscard]] const std::string& module() const noexcept;
  [[nodiscard]] RunsOn runsOn() const noexcept;
  /// The fields of this vertex; null if its family declares none and takes any.
  [[nodiscard]] const FieldSpecs* fields() const noexcept;

  [[nodiscard]] Result estimate(const Fields& fields, const Target& target,
                                Explanation* explanation = nullptr) const;
  [[nodiscard]] Result estimate(std::initializer_list<Field> fields, const Target& target,
                                Explanation* explanation = nullptr) const;

  /// The same, and fills `parts` with the launch and memory cycles that the estimator states.
  [[nodiscard]] Result estimate(const Fields& fields, const Target& target, Parts& parts) const;

  /// Each call supplies the fields named in `varying`. `fixed` holds the values that stay the same,
  /// and the layouts of any field.
  [[nodiscard]] BoundEstimator bind(const Target& target, const std::vector<std::string>& varying,
                                    const Fields& fixed = {}) const;

private:
  friend class Registry;
  friend struct detail::Instance;

  explicit VertexType(std::shared_ptr<const detail::Instance> instance)
      : instance_(std::move(instance)) {}

  std::shared_ptr<const detail::Instance> instance_;
};

/// Numbers the releases of a library of modules, from 1. A family that is named without its
/// namespace is that of the earliest generation, so a new module never takes a short name from an
/// older one. A user's own modules are of generation 0.
enum class Generation : std::uint8_t {};

/// Maps vertex names to estimators. Its const functions may be called from many threads at once.
class Registry {
public:
  Registry();
  Registry(const Registry& other);
  Registry(Registry&& other) noexcept;
  Registry& operator=(const Registry& other);
  Registry& operator=(Registry&& other) noexcept;
  ~Registry();

  /// Throws DuplicateVertex if one of its vertices has an estimator already. A family may be added
  /// in several parts, each with other template arguments.
  void add(Family family);

  /// Adds a family whose vertices all have estimators already, and replaces those. It keeps their
  /// fields, and can call them through `Vertex::replaced`.
  void addOverride(Family family);

  /// Runs `addFamilies`, crediting what it adds to the module `name`. If it throws, the registry is
  /// left as it was.
  void addModule(std::string_view name, const std::function<void(Registry&)>& addFamilies);
  void addModule(std::string_view name, Generation generation,
                 const std::function<void(Registry&)>& addFamilies);

  /// Offers a family's vertices to the planner ("vcost/method.hpp"). Throws if there is no such
  /// family, if it does not take the method's fields, or if the method's name is taken.
  void addMethod(planner::Method method);

  /// Declares a kind of machine. Throws BadDeclaration if its name is taken, or a key is absurd.
  void addKind(MachineKind kind);
  /// Adds the machine that `settings` describe, under the `name` among them. Throws BadDeclaration.
  void addTarget(const Settings& settings);
  /// Teaches networks an operator (vcost/operator.hpp). Throws BadDeclaration if a module has added
  /// one of this name already.
  void addOperator(model::Operator op);
  /// Adds a pass that rewrites networks (vcost/work/rewriter.hpp). They run in the order added.
  void addPass(model::Pass pass);
  /// Offers networks another family's vertices for the matmuls of a kind (vcost/substitute.hpp).
  void addSubstitute(model::Substitute substitute);

  /// A built-in target, one that a module has added, or a target file, whose `kind` and `base` may
  /// be a module's. A text with a dot or a slash in it is a path.
  [[nodiscard]] Target target(const std::string& nameOrPath) const;
  /// The names that `target` takes.
  [[nodiscard]] std::vector<std::string> targets() const;

  /// Throws BadName, UnknownVertex or BadArguments, with the nearest valid names.
  [[nodiscard]] VertexType resolve(std::string_view vertex) const;
  /// Nothing for an unknown or ambiguous vertex. A text that is no vertex name throws BadName.
  [[nodiscard]] std::optional<VertexType> find(std::string_view vertex) const;
  [[nodiscard]] bool contains(std::string_view vertex) const;

  /// As `resolve(vertex).estimate(...)`.
  [[nodiscard]] Result estimate(std::string_view vertex, const Fields& fields, const Target& target,
                                Explanation* explanation = nullptr) const;
  [[nodiscard]] Result estimate(std::string_view vertex, std::initializer_list<Field> fields,
                                const Target& target, Explanation* explanation = nullptr) const;
  /// As `resolve(vertex).bind(...)`.
  [[nodiscard]] BoundEstimator bind(std::string_view vertex, const Target& target,
                                    const std::vector<std::string>& varying,
                                    const Fields& fixed = {}) const;

  /// The names of all families, in alphabetical order.
  [[nodiscard]] std::vector<std::string> families() const;
  /// The canonical names of a family's listed vertices, in the order of their declaration.
  [[nodiscard]] std::vector<std::string> vertices(std::string_view family) const;

private:
  friend struct detail::CatalogueAccess;
  friend class detail::Declarations;
  struct State;

  std::unique_ptr<State> state_;
};

} // namespace vcost
