#include "vcost/vertex.hpp"

#include "core/field_checks.hpp"
#include "core/instance.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <new>

namespace vcost {
namespace detail {

/// An estimator's error with the name of its vertex in front. An override is given the `cause`, so
/// that the name is said once however many overrides the error passes through.
struct NamedError : Error {
  NamedError(const Error& unnamed, std::string_view vertex)
      : Error(unnamed.within(vertex)), cause(unnamed) {}

  Error cause;
};

} // namespace detail

namespace {

Count largest(List list) {
  Count most;
  for (const Count element : list) {
    most = max(most, element);
  }
  return most;
}

Count magnitude(const ValueView& value) {
  Count most = value.kind() == ValueView::Kind::Unsigned ? value.size() : largest(value.list());
  for (const List row : value.rows()) {
    most = max(most, largest(row));
  }
  return most;
}

/// Arithmetic does not know which field it was given, so the largest one takes the blame.
Error blameLargestField(const Error& overflow, const Vertex& vertex, const Schema* schema) {
  std::string_view culprit;
  Count most;
  if (schema != nullptr) {
    for (const FieldSpec& spec : schema->specs()) {
      if (const Count size = magnitude(vertex.value(spec.name)); size > most) {
        most = size;
        culprit = spec.name;
      }
    }
  }
  if (culprit.empty()) {
    return overflow;
  }
  return {ErrorCode::Overflow,
          fmt::format("{}; the largest field is '{}', which reaches {}", overflow.what(), culprit,
                      most.value()),
          culprit};
}

} // namespace

const std::string& Vertex::name() const { return query_->frame->instance->name; }

const Arguments& Vertex::arguments() const { return query_->frame->instance->arguments; }

std::int64_t Vertex::signedNumber(FieldKey key) const {
  const ValueView& found = value(key);
  if (!hasKind(found, FieldKind::Signed)) {
    rejectKind(key.name(), found, FieldKind::Signed);
  }
  return static_cast<std::int64_t>(found.size());
}

double Vertex::real(FieldKey key) const {
  const ValueView& found = value(key);
  if (!hasKind(found, FieldKind::Real)) {
    rejectKind(key.name(), found, FieldKind::Real);
  }
  return found.real();
}

// A member, so that an estimator needs nothing but its vertex.
// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void Vertex::reject(std::string_view field, std::string_view problem) const {
  rejectField(field, problem);
}

Result Vertex::replaced(const Target& target) const {
  const detail::Instance* previous = query_->frame->instance->replaced.get();
  if (previous == nullptr) {
    throw Error(ErrorCode::BadDeclaration,
                "its estimator calls the one it replaces, but was not added with addOverride");
  }
  try {
    const Result result = previous->run(detail::Query(previous->frame, *query_), target);
    replacedDoubts_ = replacedDoubts_ || result.doubtful;
    return result;
  } catch (const detail::NamedError& error) {
    throw Error(error.cause);
  }
}

void Vertex::checkAs(std::string_view field, FieldKind kind) const {
  if (!hasKind(value(field), kind)) {
    throwMisread(field, kind);
  }
}

void Vertex::throwMisread(std::string_view field, FieldKind kind) const {
  rejectKind(field, value(field), kind);
}

void Vertex::throwInfeasible(std::string_view field, std::string_view problem) {
  throw Error(ErrorCode::DoesNotFit, std::string(problem), field);
}

void Vertex::recordPart(std::string_view label, Count cycles) const {
  explanation()->breakdown.push_back({std::string(label), cycles.real(), "cycles"});
}

void Vertex::rethrow() const {
  const detail::Instance& instance = *query_->frame->instance;
  const auto failure = [&](std::string_view what) {
    return detail::NamedError(
        {ErrorCode::EstimatorFailed, fmt::format("the estimator of module '{}' threw {}",
                                                 instance.registration->module(), what)},
        name());
  };
  try {
    throw;
  } catch (const Error& error) {
    const bool blameless = error.code() == ErrorCode::Overflow && error.field().empty();
    throw detail::NamedError(blameless ? blameLargestField(error, *this, instance.schema) : error,
                             name());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& exception) {
    throw failure(fmt::format("an exception: {}", exception.what()));
  } catch (...) {
    throw failure("something that is not an exception");
  }
}

} // namespace vcost
