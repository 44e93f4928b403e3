// The CTC loss: a forward (alpha) and a backward (beta) recurrence over the symbols of a label, in
// logarithms of probabilities. Whichever runs second also accumulates the gradient.

#include "popnn/compiled_code.hpp"
#include "popnn/ctc.hpp"
#include "popnn/families.hpp"
#include "popnn/unpriced.hpp"

#include <fmt/core.h>

namespace vcost::popnn {
namespace {

/// A product and a sum of probabilities. Between logarithms, the product is an addition.
constexpr Count kLogMultiplyAddCycles = 1 + kLogAddCycles;
constexpr Count kLogMultiplyAddFlops = 1 + kLogAddFlops;

template <bool WithGradient> Estimate ctcRecurrence(const Vertex& v, const IpuTarget& /*ipu*/) {
  constexpr Count kRecurrenceAccesses = 5; // With a share of the test for a repeated symbol.
  constexpr Count kGradientAccesses = 3;
  // Each symbol comes with a blank. The label's extra symbol belongs to a neighbouring vertex.
  const Count states = 2 * (v.number("label") - 1);
  const Count recurrence = states * (kRecurrenceAccesses + kLogMultiplyAddCycles);
  const Count flops = states * kLogMultiplyAddFlops;
  if constexpr (WithGradient) {
    return {.cycles = v.part("recurrence", recurrence) +
                      v.part("gradient", states * (kGradientAccesses + kLogMultiplyAddCycles)),
            .flops = 2 * flops};
  } else {
    return {.cycles = recurrence, .flops = flops};
  }
}

/// It searches the label for the symbol's first occurrence, which at the latest is the symbol
/// itself.
Estimate remapLabels(const Vertex& v, const IpuTarget& /*ipu*/, Type label) {
  constexpr CompiledLoop kSearch{.once = {.loads = 9, .stores = 4, .integer = 3, .branches = 2},
                                 .eachPass = {.loads = 1, .integer = 2, .branches = 2}};
  if (v.has("labelId")) {
    return kSearch.of(v, v.number("labelId") + 1, label);
  }
  return v.has("labelsSlice") ? kSearch.of(v, v.number("labelsSlice"), label)
                              : withoutWork(v, kCtcConstant, "'labelId' or 'labelsSlice'");
}

struct CtcDirection {
  std::string_view variable;
  std::string_view opposite;
  std::string_view endFlag; ///< The template parameter that marks where the recurrence ends.
  bool yieldsLoss;
};

constexpr CtcDirection kCtcForward{"alpha", "beta", "isLastLabel", true};
constexpr CtcDirection kCtcBackward{"beta", "alpha", "isFirstLabel", false};

FieldSpecs ctcRecurrenceFields(const CtcDirection& direction, bool withGradient) {
  const auto edge = [&](std::string_view suffix) {
    return fmt::format("{}{}", direction.variable, suffix);
  };
  FieldSpecs fields = withUnpriced(
      {field::number("label", "Symbols to process, plus one from the neighbouring part")
           .atLeast(1)},
      {{"probabilities", "Input elements: time steps times classes"},
       {edge("PrevTime"), "Values from the previous time step"},
       {edge("PrevLabel"), "Values from the neighbouring part of the label"},
       {edge("PrevLabelOut"), "Values for the next part of the label"},
       {edge("PrevLabelTime"), "Values from the neighbouring part, one time step earlier"},
       {"validLabel", "Symbols in the whole label"},
       {"validTime", "Time steps in the whole input"},
       {"count", "The step that the loop over time has reached"},
       {"labelOffset", "This vertex's first symbol"},
       {"timeOffset", "This vertex's first time step"},
       {"maxT", "Time steps that this vertex holds"},
       {"numClasses", "Classes, with the blank"},
       {"blankClass", "The class of the blank"}});
  if (direction.yieldsLoss) {
    fields.push_back(field::real("loss", "The loss so far").optional());
  }
  if (!withGradient) {
    return withUnpriced(std::move(fields), {{edge("s"), "Results of the recurrence"}});
  }
  return withUnpriced(std::move(fields),
                      {{fmt::format("{}s", direction.opposite), "Results of the other recurrence"},
                       {edge("PrevPartition"), "Values from the previous range of time steps"},
                       {"grads", "Gradients: time steps times classes"}});
}

template <bool WithGradient>
Family ctcRecurrenceFamily(std::string_view name, const CtcDirection& direction) {
  return {
      .name = std::string(name),
      .summary = fmt::format("One time step of the CTC loss's {} recurrence{}, on one worker",
                             direction.variable, WithGradient ? " and of its gradient" : ""),
      .parameters = {"inType", "outType", "symbolType", std::string(direction.endFlag)},
      .combinations = [] { return ctcTypes() * oneOf(false, true); },
      .fields = ctcRecurrenceFields(direction, WithGradient),
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .slips = {"A call is priced as one time step, whatever 'maxT' is.",
                "The further blank at the end of the label is not charged."},
      .estimator = Estimator::of<ctcRecurrence<WithGradient>>(),
  };
}

} // namespace

void addCtcLoss(Registry& registry) {
  registry.add(ctcRecurrenceFamily<false>("popnn::CTCAlpha", kCtcForward));
  registry.add(ctcRecurrenceFamily<false>("popnn::CTCBeta", kCtcBackward));
  registry.add(ctcRecurrenceFamily<true>("popnn::CTCGradGivenAlpha", kCtcBackward));
  registry.add(ctcRecurrenceFamily<true>("popnn::CTCGradGivenBeta", kCtcForward));
  registry.add(compiledFamily<remapLabels>({
      .name = "popnn::CTCRemapLabels",
      .summary = "Renumbers a symbol among the classes that its label uses",
      .parameters = {"labelType"},
      .combinations = [] { return oneOf(Type::UnsignedInt); },
      .fields =
          withUnpriced({field::number("labelId", "The position of the symbol").optional(),
                        workField("labelsSlice",
                                  "Symbols in the label; without 'labelId', all are searched", 32)},
                       {{"blankId", "The class of the blank"},
                        {"remapLabel", "Renumbered symbols written"},
                        {"remapLabelForPost", "Symbols written to undo the renumbering"}}),
  }));
}

} // namespace vcost::popnn
