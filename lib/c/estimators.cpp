#include "c/handles.hpp"
#include "c/values.hpp"
#include "core/text.hpp"

#include <memory>

struct VcostVertex {
  const vcost::Vertex& query;
  vcost::c::Lender lender{};
  bool warned = false;
};

namespace vcost::c {
namespace {

FieldKind fieldKindOf(int kind, std::string_view field) {
  static_assert(static_cast<int>(FieldKind::Rows) == VCOST_ROWS - VCOST_NUMBER);
  if (kind < VCOST_NUMBER || kind > VCOST_ROWS) {
    reject(field, "needs a kind from VCOST_NUMBER to VCOST_ROWS");
  }
  return static_cast<FieldKind>(kind - VCOST_NUMBER);
}

FieldSpec specOf(const VcostFieldSpec& given) {
  const std::string name = textOf(given.name, "name");
  FieldSpec spec(fieldKindOf(given.kind, name), name,
                 given.meaning != nullptr ? given.meaning : "");
  spec.minimum = given.least;
  spec.maximum = given.most != 0 ? given.most : spec.maximum;
  if (given.byDefault.kind != VCOST_ABSENT) {
    return std::move(spec).byDefault(valueOf(given.byDefault, name));
  }
  spec.required = !given.optional;
  return spec;
}

/// The enumerator, up to `last`, that is spelled so; nothing for null.
template <typename Enum>
std::optional<Enum> enumeratorOf(const char* text, Enum last, std::string_view what) {
  if (text == nullptr) {
    return std::nullopt;
  }
  std::vector<std::string> spellings;
  for (int index = 0; index <= static_cast<int>(last); ++index) {
    if (spellings.emplace_back(spelling(static_cast<Enum>(index))) == text) {
      return static_cast<Enum>(index);
    }
  }
  reject(what, "must be one of " + join(spellings, ", "));
}

Estimator estimatorOf(VcostCallback callback, std::shared_ptr<void> data) {
  if (callback == nullptr) {
    reject("callback", "is null");
  }
  return [callback, data = std::move(data)](const Vertex& v, const Target& target) {
    VcostVertex vertex{v};
    VcostEstimate estimate{};
    if (VcostError* error = callback(data.get(), &vertex, handleOf(target), &estimate)) {
      throwAndFree(error);
    }
    return Estimate{.cycles = estimate.cycles,
                    .flops = estimate.flops,
                    .doubtful = vertex.warned ? std::optional(true) : std::nullopt};
  };
}

void addCallback(VcostRegistry* handle, const VcostEstimator& given, bool overrides) {
  // Ownership is taken first, so that every failure destroys the data.
  const std::shared_ptr<void> data(given.data, [destroy = given.destroy](void* owned) {
    if (destroy != nullptr) {
      destroy(owned);
    }
  });
  Registry& registry = need(handle, "registry");
  const std::string typed = textOf(given.vertex, "vertex");
  const VertexName name = VertexName::parse(overrides ? registry.resolve(typed).name() : typed);
  Family family =
      detail::entry(name.family, estimatorOf(given.callback, data), Combinations({name.arguments}));
  family.runsOn = enumeratorOf(given.runsOn, RunsOn::Device, "runsOn");
  family.fidelity =
      enumeratorOf(given.fidelity, Fidelity::Placeholder, "fidelity").value_or(family.fidelity);
  FieldSpecs specs;
  for (const VcostFieldSpec& spec : spanOf(given.fields, given.fieldCount, "fields")) {
    specs.push_back(specOf(spec));
  }
  if (!specs.empty()) {
    family.fields = std::move(specs);
  }
  // A declaration is checked only as it is resolved, and a module is undone if that fails.
  registry.addModule("user", [&](Registry& same) {
    overrides ? same.addOverride(family) : same.add(family);
    static_cast<void>(same.resolve(name.text()));
  });
}

VcostValue readField(VcostVertex& vertex, std::string_view field, FieldKind kind) {
  const Vertex& v = vertex.query;
  VcostValue value = vertex.lender.lend(v.value(field));
  const char* layouts = value.layouts;
  switch (kind) {
  case FieldKind::Signed:
    value = vcostSigned(v.signedNumber(field));
    break;
  case FieldKind::Real:
    value = vcostReal(v.real(field));
    break;
  case FieldKind::Boolean:
    value = vcostBoolean(v.boolean(field));
    break;
  case FieldKind::List:
    value = vertex.lender.lend(v.list(field));
    break;
  case FieldKind::Rows:
    value = vertex.lender.lend(v.rows(field));
    break;
  default:
    value = vcostNumber(v.number(field).value());
  }
  value.layouts = layouts;
  return value;
}

} // namespace
} // namespace vcost::c

using namespace vcost::c;

VcostError* vcostRegistryAdd(VcostRegistry* registry, const VcostEstimator* estimator) {
  return guarded([&] { addCallback(registry, need(estimator, "estimator"), false); });
}

VcostError* vcostRegistryOverride(VcostRegistry* registry, const VcostEstimator* estimator) {
  return guarded([&] { addCallback(registry, need(estimator, "estimator"), true); });
}

bool vcostVertexHas(const VcostVertex* vertex, const char* field) {
  return vertex != nullptr && field != nullptr && vertex->query.has(std::string_view(field));
}

VcostError* vcostVertexNumber(const VcostVertex* vertex, const char* field, uint64_t* number) {
  return guarded([&] {
    const std::string_view name = &need(field, "field");
    need(number, "number") = need(vertex, "vertex").query.number(name).value();
  });
}

VcostError* vcostVertexField(VcostVertex* vertex, const char* field, int kind, VcostValue* value) {
  return guarded([&] {
    const std::string_view name = &need(field, "field");
    need(value, "value") = readField(need(vertex, "vertex"), name, fieldKindOf(kind, name));
  });
}

VcostError* vcostVertexReplaced(VcostVertex* vertex, const VcostTarget* target,
                                VcostResult* result) {
  return guarded([&] {
    store(need(vertex, "vertex").query.replaced(targetOf(target)), need(result, "result"));
  });
}

VcostError* vcostVertexInfeasible(VcostVertex* vertex, const char* field, const char* problem) {
  return guarded([&] {
    static_cast<void>(
        need(vertex, "vertex")
            .query.infeasible(field != nullptr ? field : "", &need(problem, "problem")));
  });
}

VcostError* vcostVertexWarn(VcostVertex* vertex, const char* warning) {
  return guarded([&] {
    const std::string_view text = &need(warning, "warning");
    need(vertex, "vertex").warned = true;
    if (vcost::Explanation* explanation = vertex->query.explanation()) {
      explanation->warnings.emplace_back(text);
    }
  });
}
