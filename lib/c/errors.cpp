#include "c/errors.hpp"

#include <fmt/core.h>

#include <memory>
#include <new>

struct VcostError {
  int code;
  std::string message;
  std::string field;
};

namespace vcost::c {
namespace {

constexpr int codeOf(ErrorCode code) { return static_cast<int>(code) + 1; }
static_assert(codeOf(ErrorCode::BadName) == VCOST_BAD_NAME &&
              codeOf(ErrorCode::BadInput) == VCOST_BAD_INPUT &&
              codeOf(ErrorCode::DoesNotFit) == VCOST_DOES_NOT_FIT);

/// It is shared and never changed, since there may be no memory for another. Its texts are short
/// enough to need none either.
VcostError* outOfMemory() noexcept {
  static const VcostError error{VCOST_LIMIT, "out of memory", {}};
  return const_cast<VcostError*>(&error);
}

VcostError* translateCurrent() {
  try {
    throw;
  } catch (const Error& error) {
    return new VcostError{codeOf(error.code()), error.text(spellAsC), error.field()};
  } catch (const std::bad_alloc&) {
    return outOfMemory();
  } catch (const std::length_error&) {
    return outOfMemory();
  } catch (const std::exception& exception) {
    return new VcostError{VCOST_ESTIMATOR_FAILED, exception.what(), {}};
  } catch (...) {
    return new VcostError{VCOST_ESTIMATOR_FAILED, "something other than an error was thrown", {}};
  }
}

} // namespace

VcostError* currentError() noexcept {
  try {
    return translateCurrent();
  } catch (...) {
    return outOfMemory();
  }
}

void throwAndFree(VcostError* error) {
  const std::unique_ptr<VcostError, void (*)(VcostError*)> owned(error, vcostErrorFree);
  throw Error(static_cast<ErrorCode>(error->code - 1), error->message, error->field);
}

void reject(std::string_view what, std::string_view problem) {
  throw Error(ErrorCode::BadInput, fmt::format("'{}' {}", what, problem));
}

std::string spellAsC(std::span<const Hint> hints) {
  std::string text;
  for (const Hint& hint : hints) {
    text += text.empty() ? "" : ", ";
    if (hint.option == "settings") {
      text += "vcostTargetWith";
      for (const Hint::Entry& entry : hint.entries) {
        text += fmt::format(" and the key \"{}\"", entry.key);
      }
    } else {
      text += spellAsCpp({&hint, 1}); // Designated initialisers read the same.
    }
  }
  return text;
}

} // namespace vcost::c

VcostError* vcostErrorCreate(int code, const char* message, const char* field) {
  try {
    const bool isKnown = code > VCOST_OK && code <= VCOST_DOES_NOT_FIT;
    return new VcostError{isKnown ? code : VCOST_ESTIMATOR_FAILED,
                          message != nullptr ? message : "the estimator failed",
                          field != nullptr ? field : ""};
  } catch (...) {
    return vcost::c::outOfMemory();
  }
}

void vcostErrorFree(VcostError* error) {
  if (error != vcost::c::outOfMemory()) {
    delete error;
  }
}

int vcostErrorCode(const VcostError* error) { return error != nullptr ? error->code : VCOST_OK; }

const char* vcostErrorMessage(const VcostError* error) {
  return error != nullptr ? error->message.c_str() : "";
}

const char* vcostErrorField(const VcostError* error) {
  return error != nullptr ? error->field.c_str() : "";
}
