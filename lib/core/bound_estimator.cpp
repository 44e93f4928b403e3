#include "vcost/bound_estimator.hpp"

#include "core/field_checks.hpp"
#include "core/instance.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"
#include "vcost/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace vcost {
namespace {

using detail::FieldIndex;
using detail::Instance;

/// A base of its own, so that the code of a loaded estimator outlives the Binding that refers to
/// it.
struct InstanceOwner {
  std::shared_ptr<const Instance> instance;
};

class FullBinding : InstanceOwner, public detail::Binding {
public:
  FullBinding(std::shared_ptr<const Instance> bound, const Target& boundTarget,
              std::vector<std::string> varying, Fields fixed)
      : InstanceOwner{std::move(bound)},
        Binding{.frame = instance->frame, .estimator = instance->estimator, .target = boundTarget},
        varying_(std::move(varying)), fixedFields_(std::move(fixed)) {
    instance->checkTarget(target);
    const FieldIndex byName = instance->schema ? placeDeclared() : placeUndeclared();
    arity = varying_.size();
    for (std::size_t i = 0; i != arity; ++i) {
      const std::uint64_t hash = FieldKey(varying_[i]).hash();
      if (index_.find(hash) < FieldIndex::kFirstFixed) {
        rejectField(varying_[i], "is given twice");
      }
      index_.set(hash, static_cast<std::uint8_t>(i));
      parameters[i].layouts = fixedValues_[byName.find(hash)].layouts();
    }
    frame.index = &index_;
    frame.fixed = fixedValues_.data();
  }

  void check(std::span<const ValueView> values) const try {
    if (values.size() != arity) {
      throw Error(ErrorCode::BadField,
                  fmt::format("it is bound to {} fields ({}), but was given {} values", arity,
                              join(varying_, ", "), values.size()));
    }
    for (std::size_t i = 0; i != varyingSpecs_.size(); ++i) {
      checkValue(*varyingSpecs_[i], values[i]);
    }
    const Vertex vertex(frame, values.data(), nullptr);
    for (const Mirror& mirror : mirrors_) {
      checkMirror(*mirror.spec, vertex.value(mirror.copy), vertex.value(mirror.original));
    }
  } catch (const Error& error) {
    throw error.within(instance->name);
  }

private:
  struct Mirror {
    const FieldSpec* spec;
    FieldKey copy;
    FieldKey original;
  };

  void indexAsFixed(const std::string& name, std::size_t slot) {
    index_.set(FieldKey(name).hash(), static_cast<std::uint8_t>(FieldIndex::kFirstFixed + slot));
  }

  FieldIndex placeUndeclared() {
    for (const std::string& name : varying_) {
      const auto holdsLayouts = [&](const Field& field) {
        return field.name() == name && field.view().kind() == ValueView::Kind::Absent;
      };
      if (std::none_of(fixedFields_.begin(), fixedFields_.end(), holdsLayouts)) {
        fixedFields_.emplace_back(name, Value());
      }
    }
    const FieldIndex byName = indexUndeclared(fixedFields_, fixedValues_.data());
    for (std::size_t slot = 0; slot != fixedFields_.size(); ++slot) {
      indexAsFixed(fixedFields_[slot].name(), slot);
    }
    for (Parameter& parameter : parameters) {
      parameter.check = {0, std::numeric_limits<std::uint64_t>::max(), ValueView::Kind::Unsigned};
    }
    return byName;
  }

  FieldIndex placeDeclared() {
    const Schema& schema = *instance->schema;

    FieldSet given = schema.place(fixedFields_, fixedValues_.data());
    for (const std::string& name : varying_) {
      const std::size_t slot = schema.slotOf(name);
      if ((given & fieldAt(slot)) != 0) {
        rejectField(name, "is given twice");
      }
      given |= fieldAt(slot);
      parameters[varyingSpecs_.size()].check = schema.quickCheck(slot);
      varyingSpecs_.push_back(&schema.specs()[slot]);
    }
    schema.checkPresence(given);
    for (std::size_t slot = 0; slot != schema.specs().size(); ++slot) {
      const FieldSpec& spec = schema.specs()[slot];
      indexAsFixed(spec.name, slot);
      if (schema.mirrorsAmong(given & fieldAt(slot)) == 0) {
        continue;
      }
      mirrors_.push_back({&spec, spec.name, spec.mirrors});
      parameters[0].check = {}; // No quick check covers two fields.
      if (varying_.empty()) {
        checkMirror(spec, fixedValues_[slot], fixedValues_[schema.slotOf(spec.mirrors)]);
      }
    }
    return schema.index();
  }

  std::vector<std::string> varying_;
  std::vector<const FieldSpec*> varyingSpecs_;
  std::vector<Mirror> mirrors_;
  Fields fixedFields_;
  std::array<ValueView, detail::kMaxFields> fixedValues_;
  FieldIndex index_;
};

} // namespace

BoundEstimator VertexType::bind(const Target& target, const std::vector<std::string>& varying,
                                const Fields& fixed) const {
  try {
    return BoundEstimator(std::make_shared<const FullBinding>(instance_, target, varying, fixed));
  } catch (const Error& error) {
    throw error.within(name());
  }
}

Result BoundEstimator::apply(std::span<const ValueView> values) const {
  checkInFull(values);
  std::array<ValueView, detail::kMaxFields> withLayouts;
  for (std::size_t i = 0; i != values.size(); ++i) {
    withLayouts[i] = values[i];
    withLayouts[i].setLayouts(binding_->parameters[i].layouts);
  }
  return binding_->estimator(Vertex(binding_->frame, withLayouts.data(), nullptr), target());
}

void BoundEstimator::checkInFull(std::span<const ValueView> values) const {
  static_cast<const FullBinding&>(*binding_).check(values);
}

} // namespace vcost
