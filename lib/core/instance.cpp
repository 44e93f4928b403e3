#include "core/instance.hpp"

#include "vcost/error.hpp"
#include "vcost/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace vcost {
namespace {

using detail::ArgumentNeed;

bool satisfies(const Argument& argument, ArgumentNeed need) {
  switch (need) {
  case ArgumentNeed::Integer:
    return argument.kind() == Argument::Kind::Integer;
  case ArgumentNeed::Boolean:
    return argument.kind() == Argument::Kind::Boolean;
  case ArgumentNeed::Type:
    return argument.kind() == Argument::Kind::Type;
  case ArgumentNeed::Enumerator:
    return argument.kind() == Argument::Kind::Enumerator;
  case ArgumentNeed::Any:
    break;
  }
  return true;
}

/// An override takes the fields of what it replaces, and any others that it declares. An override
/// of a family that takes any fields does so too.
std::shared_ptr<const Schema> inherit(const std::shared_ptr<const Schema>& replaced,
                                      const std::shared_ptr<const Schema>& own) {
  if (!replaced || !own) {
    return replaced;
  }
  FieldSpecs specs = replaced->specs();
  for (const FieldSpec& spec : own->specs()) {
    if (!replaced->table().contains(detail::hashFieldName(spec.name))) {
      specs.push_back(spec);
    }
  }
  return std::make_shared<const Schema>(std::move(specs));
}

} // namespace

namespace detail {

Instance::Instance(std::shared_ptr<const Registration> source, Arguments canonical,
                   std::shared_ptr<const Instance> previous)
    : registration(std::move(source)), arguments(std::move(canonical)),
      replaced(std::move(previous)),
      name(replaced ? replaced->name : VertexName{registration->family().name, arguments}.text()) {
  estimator = registration->family().estimator;
  try {
    checkArguments();
    ownedSchema_ = registration->schemaFor(arguments);
    if (replaced) {
      ownedSchema_ = inherit(replaced->ownedSchema_, ownedSchema_);
    }
    schema = ownedSchema_.get();
  } catch (const Error& error) {
    throw error.within(name);
  }
  const Family& family = registration->family();
  const MachineNeed need = estimator.machineNeed_;
  const RunsOn usual =
      need == MachineNeed::Gpu || need == MachineNeed::View ? RunsOn::Device : RunsOn::Tile;
  frame = {.runsOn = family.runsOn.value_or(replaced ? replaced->frame.runsOn : usual),
           .fidelity = family.fidelity,
           .doubtful = family.fidelity == Fidelity::Placeholder,
           .takesAnyUnit = !family.runsOn &&
                           (replaced ? replaced->frame.takesAnyUnit : need == MachineNeed::Any),
           .occupies = family.occupies.value_or(replaced ? replaced->frame.occupies
                                                         : Occupies::WhatItRunsOn),
           .arguments = arguments.data(),
           .instance = this};
  for (std::size_t i = 0; i != std::min(arguments.size(), kNumberedArguments); ++i) {
    frame.numbers[i] = arguments[i].as<std::int64_t>();
  }
}

const Instance& Instance::of(const VertexType& vertex) { return *vertex.instance_; }

void Instance::checkArguments() const {
  const auto needs = estimator.argumentNeeds_;
  if (needs.size() > arguments.size()) {
    throw Error(ErrorCode::BadDeclaration,
                fmt::format("its estimator takes {} template arguments, but it has only {}",
                            needs.size(), arguments.size()));
  }
  for (std::size_t i = 0; i != needs.size(); ++i) {
    if (!satisfies(arguments[i], needs[i])) {
      throw Error(ErrorCode::BadDeclaration,
                  fmt::format("argument {} ({}) is not of the type that its estimator takes", i + 1,
                              arguments[i].text()));
    }
  }
}

void Instance::checkTarget(const Target& target) const {
  if (estimator.machineNeed_ == MachineNeed::Ipu) {
    static_cast<void>(target.ipu());
  } else if (estimator.machineNeed_ == MachineNeed::Gpu) {
    static_cast<void>(target.gpu());
  }
}

Result Dispatch::estimateUndeclared(std::span<const Field> fields, const Target& target,
                                    Explanation* explanation, Parts* parts) const {
  const FieldTable table = tableOfUndeclared(fields);
  Query query(frame, table, explanation);
  query.parts = parts;
  return run(query, target);
}

void Dispatch::explainDefaults(std::span<const Field> fields, Explanation& explanation) const {
  const auto given = [&](const std::string& wanted) {
    const auto found = std::find_if(fields.begin(), fields.end(),
                                    [&](const Field& field) { return field.name() == wanted; });
    return found == fields.end() ? ValueView() : found->view();
  };
  const auto hasValue = [&](const std::string& wanted) {
    return given(wanted).kind() != ValueView::Kind::Absent;
  };
  for (const FieldSpec& spec : schema->specs()) {
    const bool superseded =
        std::any_of(schema->specs().begin(), schema->specs().end(), [&](const FieldSpec& other) {
          return hasValue(other.name) &&
                 std::count(other.replaces.begin(), other.replaces.end(), spec.name) != 0;
        });
    const bool applies =
        !superseded && (spec.accompanies.empty() ||
                        std::any_of(spec.accompanies.begin(), spec.accompanies.end(), hasValue));
    const ValueView fallback = spec.defaultValue.view();
    if (applies && !hasValue(spec.name) && fallback.kind() != ValueView::Kind::Absent) {
      explanation.defaults.push_back(fmt::format("{}={}", spec.name, fallback.text()));
    }
    if (spec.layoutUse != LayoutUse::Ignored && given(spec.name).layouts().depth() == 0) {
      const Layout layout =
          spec.layoutUse == LayoutUse::Pointer ? Layout::OnePtr : Layout::DeltaNElements;
      explanation.defaults.push_back(fmt::format("layout of {}={}", spec.name, spelling(layout)));
    }
  }
}

void Dispatch::rethrowNamed() const {
  try {
    throw;
  } catch (const Error& error) {
    throw error.within(frame.instance->name);
  }
}

} // namespace detail

const std::string& VertexType::name() const noexcept { return instance_->name; }

const Arguments& VertexType::arguments() const noexcept { return instance_->arguments; }

const Family& VertexType::family() const noexcept { return instance_->registration->family(); }

const std::string& VertexType::module() const noexcept { return instance_->registration->module(); }

RunsOn VertexType::runsOn() const noexcept { return instance_->frame.runsOn; }

const FieldSpecs* VertexType::fields() const noexcept {
  return instance_->schema != nullptr ? &instance_->schema->specs() : nullptr;
}

Result VertexType::estimate(const Fields& fields, const Target& target,
                            Explanation* explanation) const {
  return instance_->estimate(fields, target, explanation);
}

Result VertexType::estimate(const Fields& fields, const Target& target, Parts& parts) const {
  return instance_->estimate(fields, target, nullptr, &parts);
}

Result VertexType::estimate(std::initializer_list<Field> fields, const Target& target,
                            Explanation* explanation) const {
  return instance_->estimate(fields, target, explanation);
}

} // namespace vcost
