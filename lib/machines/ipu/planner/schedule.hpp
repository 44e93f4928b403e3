#pragma once

// The steps that carry out a candidate. They are written once, for any Sink: one prices them, one
// bounds their price, and one builds the program. So a plan and its program cannot disagree.
//
// A Sink has:
//   exchange(Label, Traffic)
//   copy(Label, tiles, bytes, CopyPattern)
//   run(Label, Launch, values of the kernel's varying fields...)
//   repeat(count, body)

#include "machines/ipu/planner/candidate.hpp"

namespace vcost::planner {

struct Label {
  std::string_view name;
  std::uint64_t Phases::* phase;
};

/// Every tile of the chip sends; the first `receivers` receive.
struct Traffic {
  Count receivers;
  Count sent;
  Count received;
  Count receivedJointly = 0;
};

struct Launch {
  const Kernel* kernel;
  Count tiles;
  /// Tile vertices run in turn. Worker vertices run side by side, and are never more than workers.
  Count copies = 1;
  /// The multiply-accumulates of all the copies on a tile, and the most that it does in a cycle.
  Count macs = 0;
  Count macsPerCycle = 1;
};

template <typename Sink> class Scheduler {
public:
  Scheduler(const Candidate& candidate, const Toolkit& toolkit, const IpuTarget& ipu, Sink& sink)
      : candidate_(candidate), toolkit_(toolkit), ipu_(ipu), sink_(sink),
        types_(candidate.problem->types), block_(candidate), tiles_(candidate.tiles()) {}

  void schedule() {
    rearrangeOperands();
    const Count steps = candidate_.serialSteps;
    if (steps == 1) {
      distribute(true, true);
      convolve();
      finishOutput();
    } else if (candidate_.serialAxis == InChannels) {
      sink_.repeat(steps, [&] {
        distribute(true, true);
        convolve();
        sink_.run({"add to the running sums", &Phases::reduction}, {&toolkit_.addPartials, tiles_},
                  block_.outputElements);
      });
      finishOutput();
    } else {
      distribute(true, false);
      sink_.repeat(steps, [&] {
        distribute(false, true);
        convolve();
        finishOutput();
      });
    }
    gather("insert zeros", candidate_.arrangement->scatteredElements, types_.output);
  }

  void rearrangeOperands() {
    for (const Count elements : candidate_.problem->transposedElements) {
      const Count bytes = spreadBytes(ipu_, elements, types_.input);
      sink_.exchange({"regroup", &Phases::rearrangement}, {ipu_.tiles, bytes, bytes});
      sink_.copy({"transpose", &Phases::rearrangement}, ipu_.tiles, bytes,
                 graph::CopyPattern::Transpose);
    }
    gather("expand", candidate_.arrangement->expandedElements, types_.input);
  }

private:
  void gather(std::string_view name, Count elements, Type type) {
    if (elements != 0) {
      sink_.copy({name, &Phases::rearrangement}, ipu_.tiles, spreadBytes(ipu_, elements, type),
                 graph::CopyPattern::Gather);
    }
  }

  void distribute(bool inputs, bool weights) {
    const Count inputBytes = inputs ? block_.inputElements * sizeOf(types_.input) : 0;
    Count weightBytes = weights ? block_.weightElements() * sizeOf(types_.input) : 0;
    const PerAxis& splits = candidate_.splits;
    const Count weightReplicas =
        tiles_ / (splits[Groups] * splits[OutChannels] * candidate_.reductionDepth());
    // Each byte is sent once, however many tiles hear it.
    const Count sent =
        (inputBytes / splits[OutChannels] + weightBytes / weightReplicas) * tiles_ / ipu_.tiles;
    // The weights live where the forward pass uses them, shared out among those tiles.
    if (candidate_.problem->pass == Pass::Forward && !candidate_.arrangement->swapped) {
      weightBytes -= weightBytes / weightReplicas;
    }
    const bool joint = splits[OutChannels] % ipu_.tilesPerSharedExchangeBus == 0;
    sink_.exchange({"distribute operands", &Phases::exchange},
                   {.receivers = tiles_,
                    .sent = min(sent, weightBytes + inputBytes),
                    .received = weightBytes + (joint ? 0 : inputBytes),
                    .receivedJointly = joint ? inputBytes : 0});
  }

  void convolve() {
    const Method& method = *candidate_.method;
    const Block& b = block_;
    const Label label{"convolve", &Phases::compute};
    Launch launch{&method.kernel, tiles_, 1, b.macs(), method.macsPerCycle};
    switch (method.kind) {
    case MethodKind::Amp1x1:
      return sink_.run(label, launch, b.groups, b.inChannels / method.inGrain,
                       b.outChannels / method.outGrain, b.positions);
    case MethodKind::AmpNx1: {
      // A kernel with one dimension can stand upright, where the units hold several of its rows.
      // For quarter it always does, as PopLibs charges no weight loads along a row.
      const bool upright = candidate_.shape().dims.size() == 1 || types_.input == Type::Quarter;
      return sink_.run(label, launch, b.groups, b.inChannels / method.inGrain,
                       b.outChannels / method.outGrain,
                       upright ? b.kernelHeight * b.kernelWidth : b.kernelHeight,
                       upright ? 1 : b.kernelWidth, b.positions, b.outputWidth, b.outputStride);
    }
    case MethodKind::Slic:
      // One vertex for each set of convolutions, as PopLibs charges a loop over several only once.
      launch.copies = b.groups / method.groupGrain * (b.inChannels / method.inGrain) *
                      (b.outChannels / method.outGrain);
      return sink_.run(label, launch, b.kernelHeight, b.kernelWidth, b.positions, b.outputWidth);
    case MethodKind::HorizontalMac:
      return sink_.run(label, launch, b.groups, b.inChannels, b.outChannels / method.outGrain,
                       b.kernelHeight, b.kernelWidth, b.positions, b.outputWidth, b.outputStride);
    case MethodKind::VerticalMac:
      return sink_.run(label, launch, b.groups / method.groupGrain, b.inChannels, b.kernelHeight,
                       b.kernelWidth, b.positions);
    case MethodKind::OuterProduct:
      launch.copies = min(b.positions, ipu_.workerContexts);
      return sink_.run(label, launch, b.groups, b.outChannels, ceilDiv(b.positions, launch.copies));
    }
  }

  /// The tiles that hold sums of the same outputs each finish a part of them. A deep reduction goes
  /// in stages, as in PopLibs. Returns the outputs that a tile ends with.
  Count reduce() {
    Count depth = candidate_.reductionDepth();
    Count elements = block_.outputElements;
    const Count grain = ipu_.vectorWidth(types_.partials);
    for (unsigned stages = depth < 16 ? 1 : 2 + (depth < 125 ? 0U : 1U); stages != 0; --stages) {
      Count fanIn = stages == 1 ? depth : 2;
      while (fanIn * (stages == 3 ? fanIn * fanIn : fanIn) < depth) {
        fanIn += 1;
      }
      const Count sent = elements * sizeOf(types_.partials);
      elements = roundUp(ceilDiv(elements, fanIn), grain);
      depth = ceilDiv(depth, fanIn);
      sink_.exchange(
          {"exchange partial sums", &Phases::exchange},
          {tiles_, sent * tiles_ / ipu_.tiles, elements * fanIn * sizeOf(types_.partials)});
      sink_.run({"reduce", &Phases::reduction},
                {stages == 1 ? &toolkit_.reduceToOutput : &toolkit_.reduceToPartials, tiles_},
                elements, fanIn);
    }
    return elements;
  }

  void finishOutput() {
    Count elements = block_.outputElements;
    if (candidate_.reductionDepth() != 1) {
      elements = reduce();
    } else if (partialsTypeOf(candidate_) != types_.output) {
      sink_.run({"cast", &Phases::reduction}, {&*toolkit_.cast, tiles_}, elements);
    }
    if (candidate_.problem->accumulates) {
      sink_.run({"accumulate", &Phases::reduction}, {&toolkit_.addOutput, tiles_}, elements);
    }
  }

  const Candidate& candidate_;
  const Toolkit& toolkit_;
  const IpuTarget& ipu_;
  Sink& sink_;
  const Types& types_;
  Block block_;
  Count tiles_;
};

} // namespace vcost::planner
