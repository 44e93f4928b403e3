#include "command.hpp"

#include "core/text.hpp"
#include "io/json.hpp"

namespace vcost::cli {

std::uint64_t Invocation::count(const std::string& name, std::uint64_t fallback) const {
  const std::optional<ValueView> number = has(name) ? io::parseNumber(one(name)) : fallback;
  if (!number || number->kind() != ValueView::Kind::Unsigned) {
    throw Error(ErrorCode::BadInput,
                name + " is " + inQuotes(one(name)) + ", but it must be a whole number");
  }
  return number->size();
}

} // namespace vcost::cli
