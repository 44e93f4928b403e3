#include "c/handles.hpp"
#include "c/values.hpp"

#include <algorithm>
#include <array>

struct VcostBound : vcost::BoundEstimator {};

namespace vcost::c {
namespace {

static_assert(VCOST_INFEASIBLE == kInfeasible);

char* newLines(const std::vector<std::string>& lines) {
  std::string all;
  for (const std::string& line : lines) {
    all.append(line) += '\n';
  }
  char* text = new char[all.size() + 1];
  std::copy_n(all.c_str(), all.size() + 1, text);
  return text;
}

/// Gives `bound` a view of each value, without allocating.
template <typename Each, typename View>
Result applyTo(const BoundEstimator& bound, std::span<const Each> values, const View& view) {
  if (values.size() > detail::kMaxFields) {
    reject("count", "is more than the fields that a vertex can have");
  }
  // Left uninitialised: clearing it would cost more than a typical formula.
  union Storage {
    Storage() {} // NOLINT(modernize-use-equals-default): that would be deleted
    std::array<ValueView, detail::kMaxFields> views;
  } storage;
  for (std::size_t i = 0; i != values.size(); ++i) {
    const ValueView value = view(values[i]);
    std::construct_at(&storage.views[i], value, Layouts());
  }
  return bound.apply({storage.views.data(), values.size()});
}

/// Out of line, so that the usual call has few registers to save.
[[gnu::noinline]] VcostError* callInFull(const VcostBound* bound, const uint64_t* numbers,
                                         size_t count, VcostResult* result) {
  return guarded([&] {
    const auto view = [](std::uint64_t number) { return ValueView(number); };
    VcostResult& out = need(result, "result");
    store(applyTo(need(bound, "bound"), spanOf(numbers, count, "numbers"), view), out);
  });
}

/// With the count known, the call is compiled as it is in a C++ client.
template <std::size_t... Index>
[[gnu::noinline, gnu::flatten]] VcostError* callWith(const BoundEstimator& bound,
                                                     const uint64_t* numbers, VcostResult& result) {
  return guarded([&] { store(bound(numbers[Index]...), result); });
}

} // namespace
} // namespace vcost::c

using namespace vcost::c;

const char* vcostFidelityName(int fidelity) {
  const bool isKnown = fidelity >= 0 && fidelity <= VCOST_FIDELITY_PLACEHOLDER;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the spellings are literals
  return isKnown ? spelling(static_cast<vcost::Fidelity>(fidelity)).data() : "";
}

VcostError* vcostEstimate(const VcostRegistry* registry, const char* vertex,
                          const VcostField* fields, size_t count, const VcostTarget* target,
                          VcostResult* result, char** warnings) {
  return guarded([&] {
    if (warnings != nullptr) {
      *warnings = nullptr;
    }
    VcostResult& out = need(result, "result");
    vcost::Explanation explanation;
    explanation.onlyWarns = true;
    store(need(registry, "registry")
              .estimate(&need(vertex, "vertex"), fieldsOf(fields, count), targetOf(target),
                        warnings != nullptr ? &explanation : nullptr),
          out);
    if (warnings != nullptr) {
      *warnings = newLines(explanation.warnings);
    }
  });
}

// NOLINTNEXTLINE(readability-non-const-parameter): as with free
void vcostTextFree(char* text) { delete[] text; }

VcostError* vcostResultSeconds(const VcostResult* result, const VcostTarget* target,
                               double* seconds) {
  return guarded([&] {
    if (need(result, "result").runsOn > VCOST_RUNS_ON_DEVICE) {
      reject("runsOn", "is out of range");
    }
    const vcost::Result own{.cycles = result->cycles,
                            .runsOn = static_cast<vcost::RunsOn>(result->runsOn)};
    need(seconds, "seconds") = own.seconds(targetOf(target));
  });
}

VcostError* vcostBind(const VcostRegistry* registry, const char* vertex, const VcostTarget* target,
                      const char* const* varying, size_t varyingCount, const VcostField* fixed,
                      size_t fixedCount, VcostBound** bound) {
  return making(bound, "bound", [&] {
    std::vector<std::string> names;
    for (const char* name : spanOf(varying, varyingCount, "varying")) {
      names.push_back(textOf(name, "name"));
    }
    return new VcostBound{
        need(registry, "registry")
            .bind(textOf(vertex, "vertex"), targetOf(target), names, fieldsOf(fixed, fixedCount))};
  });
}

void vcostBoundFree(VcostBound* bound) { delete bound; }

[[gnu::flatten]] VcostError* vcostBoundCall(const VcostBound* bound, const uint64_t* numbers,
                                            size_t count, VcostResult* result) {
  if (bound != nullptr && numbers != nullptr && result != nullptr) [[likely]] {
    if (count == 1) [[likely]] {
      return guarded([&] { store((*bound)(numbers[0]), *result); });
    }
    if (count == 2) {
      return callWith<0, 1>(*bound, numbers, *result);
    }
    if (count == 3) {
      return callWith<0, 1, 2>(*bound, numbers, *result);
    }
  }
  return callInFull(bound, numbers, count, result);
}

VcostError* vcostBoundApply(const VcostBound* bound, const VcostValue* values, size_t count,
                            VcostResult* result) {
  return guarded([&] {
    std::forward_list<vcost::Value> copies;
    const auto view = [&](const VcostValue& value) {
      if (value.layouts != nullptr) {
        reject("layouts", "must be given to vcostBind, among the fixed fields");
      }
      return value.kind == VCOST_ROWS ? copies.emplace_front(valueOf(value, "values")).view()
                                      : viewOf(value, "values");
    };
    VcostResult& out = need(result, "result");
    store(applyTo(need(bound, "bound"), spanOf(values, count, "values"), view), out);
  });
}

VcostError* vcostBoundColumn(const VcostBound* bound, const uint64_t* const* columns,
                             size_t columnCount, uint64_t* cycles, size_t candidates,
                             VcostColumnResult* result) {
  return guarded([&] {
    std::vector<vcost::BoundEstimator::Column> spans;
    for (const uint64_t* column : spanOf(columns, columnCount, "columns")) {
      spans.push_back(spanOf(column, candidates, "column"));
    }
    const vcost::ColumnResult all =
        need(bound, "bound").column(spans, spanOf(cycles, candidates, "cycles"));
    if (result != nullptr) {
      *result = {.runsOn = static_cast<uint8_t>(all.runsOn),
                 .fidelity = static_cast<uint8_t>(all.fidelity),
                 .doubtful = all.doubtful.has_value(),
                 .mostDoubtful = all.doubtful.value_or(0),
                 .infeasible = all.infeasible};
    }
  });
}
