#include "popops/families.hpp"

namespace vcost::popops {
namespace {

/// The lengths of the sequences are run-time data, so they are taken to be equal and to cover the
/// smaller buffer.
Count sequenceSlice(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kWithoutSequences = 40;
  constexpr Count kSetup = 60;
  constexpr Count kPerSequence = 60;
  constexpr Count kPerWord = 2;
  const Count sequences = v.number("srcOffsetT");
  if (sequences == 0) {
    return kWithoutSequences;
  }

  const Count elements = min(v.number("srcT"), v.number("dstT")) * v.number("regionSize");
  const Count words = elements * sizeOf(type) / 4;
  const Count oneCopy = ceilDiv(kPerWord * words, sequences);
  const Count supervisor = v.part("supervisor", kSetup + kPerSequence * sequences);
  // Each sequence goes to one worker, so a round takes as long however few are busy.
  return supervisor + v.part("copies", oneCopy * roundUp(sequences, ipu.workerContexts));
}

} // namespace

void addSequenceSlice(Registry& registry) {
  registry.add({
      .name = "popops::SequenceSlice",
      .summary = "Copies runs of slices between run-time offsets, one run to a worker",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Half, Type::Float, Type::Int, Type::UnsignedInt); },
      .fields =
          FieldSpecs{
              field::number("regionSize", "Elements in one slice").forExample(4),
              field::number("srcOffsetT", "How many sequences there are").forExample(6),
              field::number("srcT", "Elements in the source; needed if there are sequences")
                  .optional()
                  .forExample(256),
              field::number("dstT", "Elements in the destination; needed if there are sequences")
                  .optional()
                  .forExample(256),
              field::number("dstOffsetT", "How many destination offsets there are")
                  .sameAs("srcOffsetT"),
              field::number("nElementsT", "How many lengths there are").sameAs("srcOffsetT"),
              field::number("tmpT", "Words of scratch space").optional(),
              field::number("srcFirst", "The offset of the source's first slice").optional(),
              field::number("dstFirst", "The offset of the destination's first slice").optional(),
              field::number("numSrcElements", "Slices in the source").optional(),
              field::number("numDstElements", "Slices in the destination").optional(),
          },
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {"The size of a buffer is read as a number of slices although it counts elements, "
                "so the copies cost regionSize times too much."},
      .estimator = Estimator::of<sequenceSlice>(),
  });
}

} // namespace vcost::popops
