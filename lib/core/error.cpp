#include "vcost/error.hpp"

#include "vcost/count.hpp"
#include "vcost/list.hpp"

#include <fmt/core.h>

namespace vcost {

std::string_view spelling(ErrorCode code) {
  switch (code) {
  case ErrorCode::BadName:
    return "bad-name";
  case ErrorCode::UnknownVertex:
    return "unknown-vertex";
  case ErrorCode::BadArguments:
    return "bad-arguments";
  case ErrorCode::BadField:
    return "bad-field";
  case ErrorCode::BadTarget:
    return "bad-target";
  case ErrorCode::WrongTarget:
    return "wrong-target";
  case ErrorCode::Overflow:
    return "overflow";
  case ErrorCode::BadJson:
    return "bad-json";
  case ErrorCode::BadInput:
    return "bad-input";
  case ErrorCode::Io:
    return "io";
  case ErrorCode::DuplicateVertex:
    return "duplicate-vertex";
  case ErrorCode::BadDeclaration:
    return "bad-declaration";
  case ErrorCode::EstimatorFailed:
    return "estimator-failed";
  case ErrorCode::Placeholder:
    return "placeholder";
  case ErrorCode::Limit:
    return "limit";
  case ErrorCode::DoesNotFit:
    return "does-not-fit";
  }
  return "unknown";
}

Error::Error(ErrorCode code, const std::string& message, std::string_view field)
    : Error(code, Message{message}, field) {}

Error::Error(ErrorCode code, Message message, std::string_view field)
    : std::runtime_error(spell(message, spellAsCpp)), code_(code), field_(field),
      message_(std::move(message)) {}

Error Error::within(std::string_view context) const {
  Message longer{fmt::format("{}: ", context)};
  longer.insert(longer.end(), message_.begin(), message_.end());
  return {code_, std::move(longer), field_};
}

namespace detail {

void throwCountTooLarge() { throw Error(ErrorCode::Overflow, "a count does not fit in 64 bits"); }

void throwCountNegative() { throw Error(ErrorCode::Overflow, "a count went below zero"); }

void throwDivisionByZero() { throw Error(ErrorCode::Overflow, "a count was divided by zero"); }

void throwPastEnd(std::uint64_t index, std::size_t size) {
  throw Error(ErrorCode::BadField,
              fmt::format("element {} was read from a list of {} elements", index, size));
}

} // namespace detail
} // namespace vcost
