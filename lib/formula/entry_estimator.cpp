#include "formula/entry_estimator.hpp"

#include "core/stated_parts.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::formula {
namespace {

/// `formula` must have an input that `vertex` lacks.
const Formula::Input& missingInput(const Formula& formula, const Vertex& vertex) {
  return *std::find_if(formula.inputs().begin(), formula.inputs().end(), [&](const auto& input) {
    return !input.hasDefault && !read(vertex.value(input.field), input.reading);
  });
}

[[noreturn, gnu::cold, gnu::noinline]] void rejectMissing(const Formula& formula,
                                                          const Vertex& vertex) {
  const Formula::Input& input = missingInput(formula, vertex);
  vertex.reject(input.field, fmt::format("must be given as a {}, for the formula {}",
                                         input.reading == Reading::Itself ? "number" : "list",
                                         inQuotes(formula.text())));
}

[[gnu::cold, gnu::noinline]] std::string outsideWarning(const Range& range) {
  const std::string quantity = printable(range.quantity.text());
  return range.least == range.most
             ? fmt::format("{} is outside the measured range: it was always {}", quantity,
                           range.least)
             : fmt::format("{} is outside the measured range, {} to {}", quantity, range.least,
                           range.most);
}

[[gnu::cold, gnu::noinline]] std::string fallbackWarning(const Entry& entry, const Vertex& vertex) {
  const Formula::Input& input = missingInput(entry.cycles, vertex);
  return fmt::format("the query does not give {}, so the fallback {} answers",
                     printable(spell(input.field, input.reading)),
                     inQuotes(entry.fallback ? entry.fallback->text() : ""));
}

[[gnu::cold, gnu::noinline]] void explain(const Entry& entry, const Formula& used, double added,
                                          Explanation& explanation) {
  if (used.usesBuiltin() && !explanation.breakdown.empty()) {
    explanation.breakdown.push_back({"correction", added, "cycles"});
  }
  explanation.notes.push_back("cycles = " + printable(used.text()));
  const std::optional<Accuracy>& error = entry.heldOutError ? entry.heldOutError : entry.error;
  if (error && &used == &entry.cycles) {
    explanation.notes.push_back(
        fmt::format("cross-validated error on {} rows: {}", error->rows, error->text()));
  }
}

/// The formulas of an entry, for one query.
struct Evaluation {
  [[nodiscard]] std::optional<double> operator()(const Formula& formula) const {
    return formula.evaluate(*vertex, *target, builtin, tuned);
  }

  void check(const std::vector<Requirement>& requirements) const {
    for (const auto& [field, formula, problem] : requirements) {
      vertex->require((*this)(formula).value_or(1) > 0, field, problem);
    }
  }

  /// A part that lacks a field is left unstated.
  [[nodiscard]] Parts partsOf(const Entry& entry, Count cycles) const {
    const auto part = [&](const std::optional<Formula>& formula) -> std::optional<Count> {
      const std::optional<double> value = formula ? (*this)(*formula) : std::nullopt;
      return value ? std::optional(Count::round(std::clamp(*value, 0.0, cycles.real())))
                   : std::nullopt;
    };
    return divideAmong({part(entry.launch), part(entry.compute), part(entry.memory)}, cycles,
                       *vertex, *target);
  }

  const Vertex* vertex;
  const Target* target;
  double builtin;
  TunedNumbers* tuned;
};

/// The vertex's answer, if it is past a limit.
std::optional<Estimate> misfitOf(const Entry& entry, const Evaluation& evaluate) {
  for (const Limit& limit : entry.limits) {
    const std::optional<double> quantity = evaluate(limit.quantity);
    const std::optional<double> most = evaluate(limit.most);
    if (quantity && most && *quantity > *most) {
      return evaluate.vertex->infeasible({}, [&, is = *quantity, allowed = *most] {
        return fmt::format("{} is {}, and may be at most {}", printable(limit.quantity.text()), is,
                           allowed);
      });
    }
  }
  return std::nullopt;
}

} // namespace

std::vector<const Formula*> formulasOf(const Entry& entry) {
  std::vector<const Formula*> formulas{&entry.cycles};
  for (const std::optional<Formula>* formula :
       {&entry.fallback, &entry.flops, &entry.launch, &entry.compute, &entry.memory}) {
    if (*formula) {
      formulas.push_back(&**formula);
    }
  }
  for (const Range& range : entry.ranges) {
    formulas.push_back(&range.quantity);
  }
  for (const Requirement& requirement : entry.requirements) {
    formulas.push_back(&requirement.formula);
  }
  for (const Limit& limit : entry.limits) {
    formulas.insert(formulas.end(), {&limit.quantity, &limit.most});
  }
  return formulas;
}

EntryEstimator::EntryEstimator(Entry entry, bool overrides)
    : entry_(std::move(entry)), asksReplaced_(overrides && !entry_.flops) {
  for (const Formula* formula : formulasOf(entry_)) {
    asksReplaced_ |= formula->usesBuiltin();
  }
}

Result EntryEstimator::askReplaced(const Vertex& vertex, const Target& target) const {
  Explanation* explanation = vertex.explanation();
  if (explanation == nullptr || entry_.cycles.usesBuiltin()) {
    return vertex.replaced(target);
  }
  // Its reasons are those of a figure that is not used.
  Explanation before = *explanation;
  const Result result = vertex.replaced(target);
  *explanation = std::move(before);
  return result;
}

Estimate EntryEstimator::operator()(const Vertex& vertex, const Target& target) const {
  if (!entry_.kind.empty()) {
    target.requireKind(entry_.kind);
  }
  if (!entry_.sets) {
    return answer(vertex, target, nullptr);
  }
  TunedNumbers tuned(*entry_.sets, target);
  return answer(vertex, target, &tuned);
}

Estimate EntryEstimator::answer(const Vertex& vertex, const Target& target,
                                TunedNumbers* tuned) const {
  const Result replaced = asksReplaced_ ? askReplaced(vertex, target) : Result();
  const auto builtin = static_cast<double>(replaced.cycles);
  const Evaluation evaluate{&vertex, &target, builtin, tuned};
  evaluate.check(entry_.requirements);
  if (const std::optional<Estimate> misfit = misfitOf(entry_, evaluate)) {
    return *misfit;
  }
  Explanation* explanation = vertex.explanation();
  Fidelity fidelity = entry_.fidelity.value_or(Fidelity::Rough);
  bool doubtful = false;
  const auto doubt = [&](Fidelity atBest, const auto& warning) {
    doubtful = true;
    fidelity = std::max(fidelity, atBest);
    if (explanation != nullptr) {
      explanation->warnings.emplace_back(warning());
    }
  };
  const auto countOf = [&](const Formula& formula, std::optional<double> value) {
    if (!value) {
      rejectMissing(formula, vertex);
    }
    if (*value <= -0.5) {
      doubt(Fidelity::Placeholder, [] { return "the formula is negative here, so 0 stands in"; });
    }
    return *value < 0 ? Count() : Count::round(*value);
  };

  const Formula* used = &entry_.cycles;
  std::optional<double> value = evaluate(*used);
  if (!value && entry_.fallback) {
    doubt(Fidelity::Rough, [&] { return fallbackWarning(entry_, vertex); });
    used = &*entry_.fallback;
    value = evaluate(*used);
  }
  const Count cycles = countOf(*used, value);
  const Count flops =
      entry_.flops ? countOf(*entry_.flops, evaluate(*entry_.flops)) : replaced.flops;
  for (const Range& range : entry_.ranges) {
    const std::optional<double> quantity = evaluate(range.quantity);
    if (quantity && (*quantity < range.least || *quantity > range.most)) {
      doubt(Fidelity::Rough, [&] { return outsideWarning(range); });
    }
  }
  if (used->usesBuiltin() && replaced.fidelity == Fidelity::Placeholder) {
    doubt(Fidelity::Placeholder, [] { return "the figure that it corrects is a placeholder"; });
  }
  if (explanation != nullptr) {
    explain(entry_, *used, cycles.real() - builtin, *explanation);
  }
  const bool keepsUnit = asksReplaced_ && !entry_.runsOn;
  const Estimate estimate{cycles, flops, keepsUnit ? std::optional(replaced.runsOn) : entry_.runsOn,
                          fidelity, doubtful};
  const Parts parts = evaluate.partsOf(entry_, cycles);
  return tuned == nullptr ? estimate : tuned->judged(vertex, estimate, parts);
}

} // namespace vcost::formula
