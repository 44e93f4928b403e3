#include "formula/entry_estimator.hpp"

#include "core/stated_parts.hpp"
#include "core/text.hpp"
#include "formula/evaluation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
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

[[noreturn, gnu::cold, gnu::noinline]] void rejectNoNumber(const Formula& formula) {
  throw Error(ErrorCode::Overflow, fmt::format("with these fields, the formula {} gives no number",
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

/// The launch, the compute and the wait for memory, as far as an entry states them.
template <typename Real> using PartValues = std::array<std::optional<Real>, 3>;

Parts partsOf(const PartValues<double>& values, Count cycles, const Vertex& vertex,
              const Target& target) {
  const auto part = [&](const std::optional<double>& value) -> std::optional<Count> {
    return value ? std::optional(Count::round(std::clamp(*value, 0.0, cycles.real())))
                 : std::nullopt;
  };
  return divideAmong({part(values[0]), part(values[1]), part(values[2])}, cycles, vertex, target);
}

/// The formulas of an entry, for one query or for one in each lane.
template <typename Real> class Evaluation {
public:
  Evaluation(const Entry& entry, simd::Vertices<Real>& vertices, const Target& target,
             double builtin, TunedNumbers* tuned)
      : entry_(&entry), vertices_(&vertices), target_(&target), builtin_(builtin), tuned_(tuned),
        fidelity_(entry.fidelity.value_or(Fidelity::Rough)) {}

  [[nodiscard]] std::optional<Real> operator()(const Formula& formula) const {
    return simd::outOfLine<Real>(
        [&] { return formula.evaluate(*vertices_, *target_, builtin_, tuned_); });
  }

  void checkRequirements() const {
    for (const auto& [field, formula, problem] : entry_->requirements) {
      if (const std::optional<Real> value = (*this)(formula)) {
        vertices_->require(*value > 0, field, problem);
      }
    }
  }

  /// The vertex's answer, if it is past a limit.
  [[nodiscard]] std::optional<Estimate> misfit() const {
    for (const Limit& limit : entry_->limits) {
      const std::optional<Real> quantity = (*this)(limit.quantity);
      const std::optional<Real> most = (*this)(limit.most);
      if (quantity && most && vertices_->branch(*quantity > *most)) {
        return vertices_->infeasible({}, [&, &is = *quantity, &allowed = *most] {
          return fmt::format("{} is {}, and may be at most {}", printable(limit.quantity.text()),
                             simd::loneValue(is), simd::loneValue(allowed));
        });
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] simd::Whole<Real> countOf(const Formula& formula,
                                          const std::optional<Real>& value) {
    using simd::nearestWhole, simd::select;
    if (!value) {
      rejectMissing(formula, vertices_->vertex());
    }
    vertices_->demand(simd::isNumber(*value), [&] { rejectNoNumber(formula); });
    if (vertices_->branch(*value <= -0.5)) {
      doubt(Fidelity::Placeholder, [] { return "the formula is negative here, so 0 stands in"; });
    }
    return nearestWhole(select(*value < 0, 0.0, *value));
  }

  void checkRanges() {
    for (const Range& range : entry_->ranges) {
      const std::optional<Real> quantity = (*this)(range.quantity);
      if (quantity && vertices_->branch(*quantity < range.least || *quantity > range.most)) {
        doubt(Fidelity::Rough, [&] { return outsideWarning(range); });
      }
    }
  }

  /// A part that lacks a field is left unstated.
  [[nodiscard]] PartValues<Real> parts() const {
    const auto part = [&](const std::optional<Formula>& formula) {
      return formula ? (*this)(*formula) : std::nullopt;
    };
    return {part(entry_->launch), part(entry_->compute), part(entry_->memory)};
  }

  void doubt(Fidelity atBest, const auto& warning) {
    isDoubtful_ = true;
    fidelity_ = std::max(fidelity_, atBest);
    if (Explanation* explanation = vertices_->vertex().explanation();
        simd::kIsScalar<Real> && explanation != nullptr) {
      explanation->warnings.emplace_back(warning());
    }
  }

  /// The answer of a lone query.
  [[nodiscard]] Estimate estimate(Count cycles, Count flops, std::optional<RunsOn> runsOn) const {
    const Estimate untuned{cycles, flops, runsOn, fidelity_, isDoubtful_};
    return isPlain() ? untuned : judged(untuned, parts());
  }

  /// Answers the lanes. Those that read tunables are judged one at a time.
  void answer(const Real& cycles, const Real& flops) const {
    if (fidelity_ == Fidelity::Placeholder) {
      return;
    }
    if (isPlain()) {
      vertices_->answer(cycles, flops, isDoubtful_);
      return;
    }
    const PartValues<Real> values = parts();
    for (const std::optional<Real>& value : values) {
      vertices_->require(simd::isNumber(value.value_or(0)));
    }
    if (tuned_ == nullptr) {
      vertices_->answer(cycles, flops, isDoubtful_);
      return;
    }
    const auto figures = std::to_array({cycles.values(), flops.values()});
    PartValues<decltype(cycles.values())> ofLanes;
    std::ranges::transform(values, ofLanes.begin(), [](const std::optional<Real>& value) {
      return value ? std::optional(value->values()) : std::nullopt;
    });
    vertices_->answerEach(cycles, flops, [&](std::size_t lane) {
      PartValues<double> ofLane;
      std::ranges::transform(ofLanes, ofLane.begin(), [&](const auto& all) {
        return all ? std::optional((*all)[lane]) : std::nullopt;
      });
      return outcomeOf(Count::floor(figures[0][lane]), Count::floor(figures[1][lane]), ofLane);
    });
  }

private:
  [[nodiscard]] bool isPlain() const {
    return tuned_ == nullptr && !entry_->launch && !entry_->compute && !entry_->memory;
  }

  /// Tells the vertex of its parts, and lets the tunables lower its fidelity.
  [[nodiscard, gnu::noinline]] Estimate judged(const Estimate& untuned,
                                               const PartValues<double>& values) const {
    const Vertex& vertex = vertices_->vertex();
    const Parts divided = partsOf(values, untuned.cycles, vertex, *target_);
    return tuned_ == nullptr ? untuned : tuned_->judged(vertex, untuned, divided);
  }

  [[nodiscard, gnu::noinline]] ColumnBlock::Outcome
  outcomeOf(Count cycles, Count flops, const PartValues<double>& values) const {
    const Estimate lone = judged({cycles, flops, entry_->runsOn, fidelity_, isDoubtful_}, values);
    return lone.doubtful.value_or(false) ? ColumnBlock::Outcome::Rough
                                         : ColumnBlock::Outcome::Usual;
  }

  const Entry* entry_;
  simd::Vertices<Real>* vertices_;
  const Target* target_;
  double builtin_;
  TunedNumbers* tuned_;
  Fidelity fidelity_;
  bool isDoubtful_ = false;
};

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

[[gnu::noinline]] Result EntryEstimator::askReplaced(const Vertex& vertex,
                                                     const Target& target) const {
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

template <typename Real>
[[gnu::flatten]] Estimate EntryEstimator::answer(simd::Vertices<Real>& vertices,
                                                 const Target& target, TunedNumbers* tuned) const {
  const Vertex& vertex = vertices.vertex();
  const Result replaced =
      simd::kIsScalar<Real> && asksReplaced_ ? askReplaced(vertex, target) : Result();
  const auto builtin = static_cast<double>(replaced.cycles);
  Evaluation evaluate(entry_, vertices, target, builtin, tuned);
  evaluate.checkRequirements();
  if (const std::optional<Estimate> misfit = evaluate.misfit()) {
    return *misfit;
  }

  const Formula* used = &entry_.cycles;
  std::optional<Real> value = evaluate(*used);
  if (!value && entry_.fallback) {
    evaluate.doubt(Fidelity::Rough, [&] { return fallbackWarning(entry_, vertex); });
    used = &*entry_.fallback;
    value = evaluate(*used);
  }
  const simd::Whole<Real> cycles = evaluate.countOf(*used, value);
  const simd::Whole<Real> flops = entry_.flops
                                      ? evaluate.countOf(*entry_.flops, evaluate(*entry_.flops))
                                      : simd::Whole<Real>(Count(replaced.flops));
  evaluate.checkRanges();
  if constexpr (simd::kIsScalar<Real>) {
    if (used->usesBuiltin() && replaced.fidelity == Fidelity::Placeholder) {
      evaluate.doubt(Fidelity::Placeholder,
                     [] { return "the figure that it corrects is a placeholder"; });
    }
    if (vertex.explanation() != nullptr && !vertex.explanation()->onlyWarns) {
      explain(entry_, *used, cycles.real() - builtin, *vertex.explanation());
    }
    const bool keepsUnit = asksReplaced_ && !entry_.runsOn;
    return evaluate.estimate(cycles, flops, keepsUnit ? replaced.runsOn : entry_.runsOn);
  } else {
    evaluate.answer(cycles, flops);
    return {};
  }
}

[[gnu::noinline]] Estimate EntryEstimator::operator()(const Vertex& vertex,
                                                      const Target& target) const {
  // So many that going from one step of a formula to the next costs little beside the step.
  constexpr std::size_t kVectors = 8;
  if (!entry_.kind.empty()) {
    target.requireKind(entry_.kind);
  }
  const auto formula = [&]<typename Real>(simd::Vertices<Real>& vertices) {
    const auto answerWith = [&](TunedNumbers* tuned) {
      return simd::outOfLine<Real>([&] { return answer(vertices, target, tuned); });
    };
    if (!entry_.sets) {
      return answerWith(nullptr);
    }
    TunedNumbers tuned(*entry_.sets, target);
    return answerWith(&tuned);
  };
  if (asksReplaced_) { // That estimator takes one candidate at a time.
    simd::Vertices<double> one(vertex);
    return formula(one);
  }
  return simd::vectorised<kVectors>(vertex, formula);
}

} // namespace vcost::formula
