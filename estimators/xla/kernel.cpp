// One op, a loop of one op, and any kernel, as XLA prices them.

#include "xla/kernel.hpp"
#include "xla/kernel_time.hpp"
#include "xla/op_table.hpp"
#include "xla/opcodes.hpp"

namespace vcost::xla {
namespace {

constexpr Count kDefaultElementBytes = 4;
constexpr Count kDefaultThreadsPerBlock = 128;

/// The table is keyed by the result's type, but a comparison is named by that of its operands.
ElementType resultTypeOf(const OpTraits& traits, ElementType type) {
  return traits.form == OpForm::Predicate ? ElementType::Pred : type;
}

Count operandBitsOf(const Vertex& v, const OpTraits& traits, ElementType type, unsigned position) {
  switch (traits.form) {
  case OpForm::Select:
    return bitsOf(position == 0 ? ElementType::Pred : type);
  case OpForm::Convert:
    return v.number("operandBits");
  case OpForm::Component:
    return 2 * bitsOf(type);
  case OpForm::Compose:
    return ceilDiv(bitsOf(type), 2);
  case OpForm::Uniform:
  case OpForm::Predicate:
    break;
  }
  return bitsOf(type);
}

Estimate oneOp(const Vertex& v, const Target& target, const OpCost& cost) {
  if (Explanation* explanation = v.explanation()) {
    cost.explain(target, *explanation);
  }
  return {
      .cycles = cost.cycles, .flops = isFloating(cost.type) ? 1 : 0, .fidelity = cost.fidelity()};
}

Estimate loopOfOp(const Vertex& v, const Target& target, const OpTable& table,
                  std::string_view opcode, ElementType type) {
  const OpTraits traits = traitsOf(opcode).value_or(OpTraits{});
  const OpCost cost = table.find(target, opcode, resultTypeOf(traits, type));
  const Count elements = v.number("elements");
  const Count operands = v.has("operands") ? v.number("operands") : traits.operands;

  KernelTime time(target, loopShape(target.gpu(), elements, bitsOf(cost.type)));
  time.compute(cost.cycles.real() * elements.real());
  for (unsigned position = 0; position != operands; ++position) {
    const Count bytes = ceilDiv(elements * operandBitsOf(v, traits, type, position), 8);
    time.read({.bytes = bytes, .accessedBytes = bytes});
  }
  time.write(bytesOf(cost.type, elements));

  // The profiler leaves out what is too quick to time, and the default is meant for just that.
  const bool isGuess = !cost.hasRow && !traits.simple;
  if (Explanation* explanation = v.explanation()) {
    if (cost.hasRow || isGuess) {
      cost.explain(target, *explanation);
    } else {
      explanation->notes.emplace_back(
          "the op is a simple one with no row, so it costs XLA's default");
    }
  }
  return {.cycles = time.cycles(v.explanation()),
          .flops = isFloating(type) ? elements : 0,
          .fidelity = isGuess ? Fidelity::Placeholder : Fidelity::Rough,
          .doubtful = cost.hasRow && cost.isBorrowed};
}

FieldSpecs loopFieldsFor(const Arguments& arguments) {
  const std::optional<OpTraits> traits = traitsOf(arguments.front().text());
  if (!traits) {
    return {field::number("operands", "Operands of this opcode, which only a loaded table has")
                .between(0, 8)
                .forExample(1)};
  }
  if (traits->form == OpForm::Convert) {
    return {field::number("operandBits", "Bits in an element of the operand")
                .between(1, 128)
                .byDefault(32)};
  }
  return {};
}

LaunchShape launchShapeOf(const Vertex& v, const GpuTarget& gpu) {
  if (v.has("elements")) {
    return loopShape(gpu, v.number("elements"), 8);
  }
  if (!v.has("blocks")) {
    return {};
  }
  const Count threads =
      v.has("threadsPerBlock") ? v.number("threadsPerBlock") : kDefaultThreadsPerBlock;
  return {.blocks = v.number("blocks").real(), .threadsPerBlock = threads.real()};
}

/// An optional list with an element for each operand.
List perOperand(const Vertex& v, const FieldKey& key, const List& operands) {
  if (!v.has(key)) {
    return {};
  }
  const List list = v.list(key);
  v.require(list.size() == operands.size(), key.name(),
            "must have one element for each of operandBytes");
  return list;
}

Estimate anyKernel(const Vertex& v, const Target& target) {
  KernelTime time(target, launchShapeOf(v, target.gpu()));
  const List sizes = v.has("operandBytes") ? v.list("operandBytes") : List();
  const List accessed = perOperand(v, "accessedBytes", sizes);
  const List coalesced = perOperand(v, "coalesced", sizes);
  const List elementBytes = perOperand(v, "elementBytes", sizes);
  for (std::size_t i = 0; i != sizes.size(); ++i) {
    OperandRead operand{.bytes = sizes[i],
                        .accessedBytes = accessed.empty() ? sizes[i] : accessed[i]};
    if (!coalesced.empty() && coalesced[i] == 0) {
      operand.scatteredElementBytes = elementBytes.empty() ? kDefaultElementBytes : elementBytes[i];
    }
    time.read(operand);
  }
  const Count flops = v.number("flops");
  time.compute(flops.real());
  time.write(v.number("outputBytes"));
  return {.cycles = time.cycles(v.explanation()), .flops = flops};
}

FieldSpecs anyKernelFields() {
  return {
      field::number("flops", "The work; to match XLA, count each op as its xla::Op figure")
          .forExample(30'000'000),
      field::list("operandBytes", "The size of each operand")
          .optional()
          .forExample({40'000'000, 40'000}),
      field::list("accessedBytes", "Bytes read from each, repeats included; by default, its size")
          .onlyWith("operandBytes"),
      field::list(
          "coalesced",
          "For each, 1 (the default) if neighbouring threads read neighbouring elements, else 0")
          .atMost(1)
          .onlyWith("operandBytes"),
      field::list("elementBytes", "The size of an element of each; by default, 4")
          .atLeast(1)
          .onlyWith("coalesced"),
      field::number("outputBytes", "Bytes written").forExample(40'000'000),
      field::number("blocks", "Blocks launched; by default, enough to fill the device")
          .atLeast(1)
          .optional(),
      field::number("threadsPerBlock", "Threads of each; by default, 128")
          .atLeast(1)
          .onlyWith("blocks"),
      field::number("elements", "Results of a loop, which is launched as XLA would")
          .insteadOf("blocks")
          .forExample(10'000'000),
  };
}

} // namespace

void addKernels(Registry& registry, const Profiles& profiles) {
  const auto table = std::make_shared<const OpTable>(Tables::of(profiles));
  const auto listed = [loaded = Tables::of(profiles)] { return listedOps(loaded.get()); };
  const auto accepted = [loaded = Tables::of(profiles)](const Arguments& typed) {
    return acceptOp(typed, loaded.get());
  };

  registry.add({
      .name = "xla::Op",
      .summary = "XLA's figure for one op, which is twice its latency. Any opcode goes with any "
                 "type, that of its result",
      .parameters = {"opcode", "type"},
      .combinations = listed,
      .accepts = accepted,
      .fields = FieldSpecs{},
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Measured,
      .estimator =
          [table](const Vertex& v, const Target& target, std::string_view opcode,
                  ElementType type) { return oneOp(v, target, table->find(target, opcode, type)); },
  });
  registry.add({
      .name = "xla::Elementwise",
      .summary = "A kernel that applies one op to whole arrays, less its launch. Any opcode goes "
                 "with any type: that of the result, or of what compare and is-finite test",
      .parameters = {"opcode", "type"},
      .combinations = listed,
      .accepts = accepted,
      .fields = FieldSpecs{field::number("elements", "Results").forExample(1'000'000)},
      .fieldsFor = loopFieldsFor,
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Rough,
      .slips = {"An op's measured latency is spent as if it were its cost at full throughput"},
      .estimator = [table](const Vertex& v, const Target& target, std::string_view opcode,
                           ElementType type) { return loopOfOp(v, target, *table, opcode, type); },
  });
  registry.add({
      .name = "xla::Kernel",
      .summary = "Any kernel, from its work and its memory traffic, less its launch",
      .fields = anyKernelFields(),
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<anyKernel>(),
  });
}

} // namespace vcost::xla
