#pragma once

// The steps that carry out a candidate. They are written once, for any Sink: one prices them, one
// bounds their price, and one builds the program. So a plan and its program cannot disagree.
//
// A Sink has:
//   exchange(Label, Traffic)
//   copy(Label, tiles, bytes, CopyPattern)
//   run(Label, Launch, a Kernel or a Convolver, what it makes its fields from...)
//   repeat(count, body)

#include "machines/ipu/planner/candidate.hpp"

namespace vcost::planner {

struct Label {
  std::string_view name;
  Phase phase;
};

/// Every tile of the chip sends; the first `receivers` receive.
struct Traffic {
  Count receivers;
  Count sent;
  Count received;
  Count receivedJointly = 0;
};

struct Launch {
  Count tiles;
  /// Tile vertices run in turn. Worker vertices run side by side.
  Count copies = 1;
  /// The multiply-accumulates of all the copies on a tile, and the most that it does in a cycle.
  Count macs = 0;
  Count macsPerCycle = 1;
};

template <typename Sink> class Scheduler {
public:
  Scheduler(const Candidate& candidate, const Toolkit& toolkit, const IpuTarget& ipu, Sink& sink)
      : candidate_(candidate), toolkit_(toolkit), ipu_(ipu), sink_(sink),
        types_(candidate.problem->types), block_(candidate, ipu), tiles_(candidate.tiles()) {}

  void schedule() {
    regroupOperands();
    if (candidate_.serialSteps == 1) {
      supply(true);
      convolve();
      finishOutput();
    } else {
      scheduleSteps();
    }
    gather("insert zeros", candidate_.arrangement->scatteredElements, types_.output);
  }

  /// Takes the operands from the layout in which they are stored to the one that the vertex reads.
  void regroupOperands() {
    const PassProblem& problem = *candidate_.problem;
    for (const Count elements : problem.transposedElements) {
      regroup("transpose", elements);
    }
    if (problem.paddedElements != 0 &&
        candidate_.extent(InChannels) % candidate_.grain(InChannels) != 0) {
      regroup("pad the channels", problem.paddedElements);
    } else if (candidate_.grain(Groups) != 1) {
      regroup("interleave the groups", problem.inputElements);
    }
  }

  void expandInput() { gather("expand", candidate_.expandedElements(), types_.input); }

private:
  void scheduleSteps() {
    const bool sumsOverSteps = candidate_.serialAxis == InChannels;
    supply(false);
    sink_.repeat(candidate_.serialSteps, [&] {
      supply(true);
      convolve();
      if (sumsOverSteps) {
        sink_.run({"add to the running sums", &Phases::reduction}, {tiles_}, toolkit_.addPartials,
                  block_.outputElements);
      } else {
        finishOutput();
      }
    });
    if (sumsOverSteps) {
      finishOutput();
    }
  }

  /// Brings to the tiles the operands that change with each step, or else those that do not.
  void supply(bool changing) {
    if (candidate_.expandsInSteps() == changing) {
      expandInput();
    }
    const bool inputs = candidate_.slicesInput() == changing;
    const bool weights = candidate_.slicesWeights() == changing;
    if (inputs || weights) {
      distribute(inputs, weights);
    }
  }

  /// How single elements move. Those that are a whole store each go as fast as short runs.
  [[nodiscard]] graph::CopyPattern elementWise(Type type) const {
    return sizeOf(type) >= ipu_.atomicStoreGranularity ? graph::CopyPattern::Gather
                                                       : graph::CopyPattern::Transpose;
  }

  void regroup(std::string_view name, Count elements) {
    const Count bytes = spreadBytes(ipu_, elements, types_.input);
    sink_.exchange({"regroup", &Phases::rearrangement}, {ipu_.tiles, bytes, bytes});
    sink_.copy({name, &Phases::rearrangement}, ipu_.tiles, bytes, elementWise(types_.input));
  }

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
    const Convolver& convolver = *candidate_.convolver;
    sink_.run({"convolve", &Phases::compute},
              {tiles_, convolver.copies(block_), block_.macs(), convolver.variant.macsPerCycle},
              convolver, block_);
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
      sink_.run({"reduce", &Phases::reduction}, {tiles_},
                stages == 1 ? toolkit_.reduceToOutput : toolkit_.reduceToPartials, elements, fanIn);
    }
    return elements;
  }

  /// The gradient is not computed on the tiles that hold the weights, nor with their padding.
  void meetWeights(Count elements) {
    const Count bytes = elements * sizeOf(types_.output);
    sink_.exchange({"bring gradient and weights together", &Phases::rearrangement},
                   {tiles_, bytes * tiles_ / ipu_.tiles, bytes});
    if (candidate_.problem->updatesPaddedWeights) {
      for (const std::string_view name : {"unpad the weights", "pad the weights again"}) {
        sink_.copy({name, &Phases::rearrangement}, tiles_, bytes, elementWise(types_.output));
      }
    }
  }

  void finishOutput() {
    Count elements = block_.outputElements;
    if (candidate_.reductionDepth() != 1) {
      elements = reduce();
    } else if (toolkit_.cast && partialsTypeOf(candidate_) != types_.output) {
      sink_.run({"cast", &Phases::reduction}, {tiles_}, *toolkit_.cast, elements);
    }
    if (candidate_.problem->pass == Pass::Update) {
      meetWeights(elements);
    }
    if (candidate_.problem->accumulates) {
      sink_.run({"accumulate", &Phases::reduction}, {tiles_}, toolkit_.addOutput, elements);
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
