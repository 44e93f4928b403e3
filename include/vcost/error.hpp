#pragma once

#include "vcost/message.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace vcost {

/// What went wrong. The codes and their spellings are stable; messages are not.
enum class ErrorCode : std::uint8_t {
  BadName,         ///< The text is not a vertex name.
  UnknownVertex,   ///< No family has this name, or several do.
  BadArguments,    ///< The family has no vertex with these template arguments.
  BadField,        ///< A field is missing, unknown, wrongly shaped or inconsistent.
  BadTarget,       ///< A target, or one of its keys, is unknown or absurd.
  WrongTarget,     ///< The estimator is for another kind of machine.
  Overflow,        ///< A count left the range 0 to 2^64 - 1.
  BadJson,         ///< The text is not JSON, or repeats a key.
  BadInput,        ///< A query or file is well formed but does not say what it must.
  Io,              ///< A file cannot be read or written.
  DuplicateVertex, ///< A vertex is registered twice without being declared an override.
  BadDeclaration,  ///< A family's declaration contradicts itself.
  EstimatorFailed, ///< An estimator threw something other than an Error.
  Placeholder,     ///< A placeholder was refused.
  Limit,           ///< The input exceeds a documented limit.
  DoesNotFit,      ///< The query is well formed, but this machine cannot run it.
};

/// The code as JSON spells it, such as "bad-field".
[[nodiscard]] std::string_view spelling(ErrorCode code);

/// The one exception that vcost throws.
class Error : public std::runtime_error {
public:
  Error(ErrorCode code, const std::string& message, std::string_view field = {});
  /// For a message that names options. `what()` spells them as C++.
  Error(ErrorCode code, Message message, std::string_view field = {});

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  /// The field or key at fault; empty if no single one is.
  [[nodiscard]] const std::string& field() const noexcept { return field_; }
  /// `what()`, for a user of another interface.
  [[nodiscard]] std::string text(Speller speller) const { return spell(message_, speller); }
  /// This error, with "`context`: " in front of its message.
  [[nodiscard]] Error within(std::string_view context) const;

private:
  ErrorCode code_;
  std::string field_;
  Message message_;
};

} // namespace vcost
