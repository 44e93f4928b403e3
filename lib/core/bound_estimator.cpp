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

using detail::Instance;

class FullBinding : public detail::Binding {
public:
  FullBinding(std::shared_ptr<const Instance> bound, const Target& boundTarget,
              std::vector<std::string> names, Fields fixed)
      : Binding{.frame = bound->frame, .estimator = bound->estimator, .target = boundTarget},
        instance_(std::move(bound)), varyingNames_(std::move(names)),
        fixedFields_(std::move(fixed)) {
    instance_->checkTarget(target);
    if (instance_->schema != nullptr) {
      placeDeclared(*instance_->schema);
    } else {
      placeUndeclared();
    }
    arity = varyingNames_.size();
    for (std::size_t i = 0; i != arity; ++i) {
      const std::size_t bucket = table.bucketOf(detail::hashFieldName(varyingNames_[i]));
      if ((varying & detail::bucketAt(bucket)) != 0) {
        rejectField(varyingNames_[i], "is given twice");
      }
      varying |= detail::bucketAt(bucket);
      parameters[i].bucket = static_cast<std::uint32_t>(bucket);
      parameters[i].layouts = table.standing(bucket).layouts();
    }
  }

  void check(const detail::Query& query, std::size_t values) const try {
    if (values != arity) {
      throw Error(ErrorCode::BadField,
                  fmt::format("it is bound to {} fields ({}), but was given {} values", arity,
                              join(varyingNames_, ", "), values));
    }
    for (std::size_t i = 0; i != varyingSpecs_.size(); ++i) {
      checkValue(*varyingSpecs_[i], query.valueIn(parameters[i].bucket));
    }
    if (mirrors_ != 0) {
      instance_->schema->checkMirrors(mirrors_, query);
    }
  } catch (const Error& error) {
    throw error.within(instance_->name);
  }

private:
  void placeUndeclared() {
    for (const std::string& name : varyingNames_) {
      const auto holdsLayouts = [&](const Field& field) {
        return field.name() == name && field.view().kind() == ValueView::Kind::Absent;
      };
      if (std::none_of(fixedFields_.begin(), fixedFields_.end(), holdsLayouts)) {
        fixedFields_.emplace_back(name, Value());
      }
    }
    table = tableOfUndeclared(fixedFields_);
    for (Parameter& parameter : parameters) {
      parameter.check = {ValueView::Kind::Unsigned, 0, std::numeric_limits<std::uint64_t>::max()};
    }
  }

  void placeDeclared(const Schema& schema) {
    detail::Query fixed(frame, schema.table(), nullptr);
    FieldSet given = schema.place(fixedFields_, fixed);
    table = schema.table();
    for (const Field& field : fixedFields_) {
      table.set(detail::hashOf(field), fixed.value(detail::hashOf(field)));
    }
    for (const std::string& name : varyingNames_) {
      const std::size_t slot = schema.slotOf(name);
      if ((given & fieldAt(slot)) != 0) {
        rejectField(name, "is given twice");
      }
      given |= fieldAt(slot);
      parameters[varyingSpecs_.size()].check = schema.quickCheck(slot);
      varyingSpecs_.push_back(&schema.specs()[slot]);
    }
    schema.checkPresence(given);
    mirrors_ = schema.mirrorsAmong(given);
    if (varyingNames_.empty()) {
      schema.checkMirrors(mirrors_, fixed);
    } else if (mirrors_ != 0) {
      parameters[0].check = {}; // No quick check covers two fields.
    }
  }

  std::shared_ptr<const Instance> instance_;
  std::vector<std::string> varyingNames_;
  std::vector<const FieldSpec*> varyingSpecs_;
  FieldSet mirrors_ = 0;
  Fields fixedFields_; ///< They own the lists that the table refers to.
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
  const detail::Binding& binding = *binding_;
  detail::Query query(binding.frame, binding.table, nullptr, binding.varying);
  bool plainlyValid = values.size() == binding.arity;
  for (std::size_t i = 0; i != std::min(values.size(), binding.arity); ++i) {
    plainlyValid &= give(binding.parameters[i], values[i], query);
  }
  if (!plainlyValid) {
    checkInFull(query, values.size());
  }
  return binding.estimator.run(query, binding.target);
}

void BoundEstimator::checkInFull(const detail::Query& query, std::size_t values) const {
  static_cast<const FullBinding&>(*binding_).check(query, values);
}

} // namespace vcost
