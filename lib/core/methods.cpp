#include "core/methods.hpp"

#include "core/catalogue.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost {
namespace {

void checkMethodFields(const planner::Method& method, const Schema& schema) {
  FieldSet given = 0;
  for (const planner::Method::BlockField& field : method.fields) {
    given |= fieldAt(schema.slotOf(field.name));
  }
  for (const Field& field : method.fixedFields) {
    given |= fieldAt(schema.slotOf(field.name()));
  }
  schema.checkPresence(given);
}

/// It instantiates no vertex, which would slow every start. So fields that depend on the template
/// arguments are checked only by the planner.
void checkMethod(const planner::Method& method, const Catalogue& catalogue) {
  if (!method.variants) {
    throw Error(ErrorCode::BadDeclaration, "it has no 'variants'", "variants");
  }
  if (method.fields.size() > detail::kMaxFields) {
    throw Error(ErrorCode::BadDeclaration,
                fmt::format("it may have at most {} fields", detail::kMaxFields), "fields");
  }
  for (const auto& [name, value] : method.fields) {
    if (!value) {
      throw Error(ErrorCode::BadDeclaration, fmt::format("field {} has no value", inQuotes(name)),
                  name);
    }
  }
  const auto& parts = catalogue.partsOf(method.family).all();
  const Registration& first = *parts.front();
  const bool sharesFields = std::all_of(parts.begin(), parts.end(), [&](const auto& part) {
    return !part->family().fieldsFor &&
           (part->overrides() || part->family().fields == first.family().fields);
  });
  if (const auto schema = sharesFields ? first.schemaFor({}) : nullptr) {
    checkMethodFields(method, *schema);
  }
}

} // namespace

std::string methodContext(std::string_view name, std::string_view module) {
  return fmt::format("planner method {} of module {}", inQuotes(name), inQuotes(module));
}

void Registry::addMethod(planner::Method method) {
  std::string name = method.name.empty() ? method.family : method.name;
  try {
    checkMethod(method, Catalogue::of(*this));
  } catch (const Error& error) {
    throw error.within(methodContext(name, detail::Declarations::currentModule(*this)));
  }
  declare(*this, kPlannerMethods, std::move(name), std::move(method));
}

std::vector<std::string> blockFieldNames(const planner::Method& method) {
  std::vector<std::string> names;
  names.reserve(method.fields.size());
  for (const planner::Method::BlockField& field : method.fields) {
    names.push_back(field.name);
  }
  return names;
}

} // namespace vcost
