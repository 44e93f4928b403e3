#include "support/testing.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace vcost::testing {
namespace {

using ConvRow = std::vector<std::uint64_t>;
using ConvRows = std::vector<ConvRow>;

constexpr std::string_view kSomeNx1 = "ConvPartialnx1<half,half,true,false,16,4,false>";
constexpr std::string_view kSome1x1 = "ConvPartial1x1Out<half,half,true,false,16,4,false>";
constexpr std::string_view kSomeSlic = "ConvPartial1xNSLIC<half,half,1,true,4,4,8,false>";
constexpr std::string_view kSomeHorizontalMac = "ConvPartialHorizontalMac<half,float,true>";
constexpr std::string_view kSomeVerticalMac = "ConvPartialVerticalMac<half,float,true,4>";

Fields withConvFields(Fields fields, const Fields& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

/// A random convolution, which it gives in plain terms and packs as PopLibs would.
class RandomConv {
public:
  RandomConv(std::mt19937_64& random, const std::string& family) {
    const auto upTo = [&](std::uint64_t most) { return 1 + random() % most; };
    const std::vector<std::string> names = builtins().vertices("poplin::" + family);
    name = names[random() % names.size()];
    workers = upTo(8);
    convGroups = upTo(3);
    inGroups = upTo(3);
    outGroups = upTo(3);
    height = upTo(5);
    width = upTo(6);
    stride = upTo(3);
    outputWidth = upTo(12);
    if (random() % 2 == 0) {
      listed_.resize(upTo(workers));
      std::generate(listed_.begin(), listed_.end(), [&] { return upTo(20) - 1; });
      positions = std::accumulate(listed_.begin(), listed_.end(), std::uint64_t{0});
    } else {
      positions = upTo(random() % 2 == 0 ? 12 : 150) - 1;
    }
  }

  template <typename T> [[nodiscard]] T argument(std::size_t position) const {
    return builtins().resolve(name).arguments()[position].as<T>();
  }

  /// The lengths of each worker's runs, by walking `steps` for each position one at a time.
  [[nodiscard]] ConvRows runs(std::uint64_t rowLength, std::uint64_t steps = 1) const {
    ConvRows lengths(workers);
    std::uint64_t at = 0;
    for (std::uint64_t worker = 0; worker != workers; ++worker) {
      const std::uint64_t end = listed_.empty()
                                    ? (worker + 1) * positions * steps / workers
                                    : at + (worker < listed_.size() ? listed_[worker] * steps : 0);
      for (; at != end; ++at) {
        if (lengths[worker].empty() || at % rowLength == 0) {
          lengths[worker].push_back(0);
        }
        ++lengths[worker].back();
      }
    }
    return lengths;
  }

  /// A row for each worker at each kernel position.
  template <typename Pack>
  [[nodiscard]] ConvRows rows(std::uint64_t kernelPositions, const Pack& pack) const {
    ConvRows worklists;
    for (std::uint64_t position = 0; position != kernelPositions; ++position) {
      for (const ConvRow& lengths : runs(outputWidth)) {
        ConvRow& row = worklists.emplace_back();
        for (const std::uint64_t length : lengths) {
          const ConvRow run = pack(length);
          row.insert(row.end(), run.begin(), run.end());
        }
      }
    }
    return worklists;
  }

  /// One run for each worker.
  template <typename Pack> [[nodiscard]] ConvRow flat(const Pack& pack) const {
    ConvRow worklists;
    for (const ConvRow& lengths : runs(positions + 1)) {
      const ConvRow run = pack(lengths.empty() ? 0 : lengths[0]);
      worklists.insert(worklists.end(), run.begin(), run.end());
    }
    return worklists;
  }

  [[nodiscard]] auto ampPacking() const {
    const std::uint64_t mask = argument<bool>(2) ? 0xffff : 0xffffffff;
    return [mask](std::uint64_t length) { return ConvRow{0, (length - 3) & mask, 0}; };
  }

  [[nodiscard]] Result stored(const Fields& fields) const {
    return builtins().estimate(name, fields, ipu2().with({{"workerContexts", workers}}));
  }
  [[nodiscard]] Result plain(Fields fields) const {
    fields.emplace_back("numConvGroups", convGroups);
    fields.push_back(listed_.empty() ? Field("outputPositions", positions)
                                     : Field("workerPositions", listed_));
    return stored(fields);
  }

  [[nodiscard]] Fields storedGroups() const {
    return {{"numConvGroupsM1", convGroups - 1},
            {"numInGroups", inGroups},
            {"numOutGroupsM1", outGroups - 1}};
  }
  [[nodiscard]] Fields plainGroups() const {
    return {{"numInGroups", inGroups}, {"numOutGroups", outGroups}};
  }
  [[nodiscard]] Fields plainShape() const {
    return {{"kernelHeight", height}, {"kernelWidth", width}, {"outputWidth", outputWidth}};
  }

  std::string name;
  std::uint64_t workers, convGroups, inGroups, outGroups, height, width, stride, outputWidth;
  std::uint64_t positions;

private:
  ConvRow listed_;
};

template <typename Check> void forRandomConvs(const std::string& family, const Check& check) {
  std::mt19937_64 random(Catch::rngSeed());
  for (int i = 0; i != 200; ++i) {
    const RandomConv conv(random, family);
    CAPTURE(conv.name, conv.workers, conv.positions, conv.outputWidth, conv.height, conv.width);
    check(conv, random);
  }
}

ConvRow horizontalMacRun(std::uint64_t length) { return {0, length, 0}; }

TEST_CASE("An AMP convolution in plain terms costs the same as its worklists", "[estimators]") {
  forRandomConvs("ConvPartial1x1Out", [](const RandomConv& conv, std::mt19937_64& random) {
    const Field channels("outChansPerGroup", 8 + 8 * (random() % 4));
    REQUIRE(conv.plain(withConvFields(conv.plainGroups(), {channels})) ==
            conv.stored(withConvFields(conv.storedGroups(),
                                       {channels, {"worklists", conv.flat(conv.ampPacking())}})));
  });
  forRandomConvs("ConvPartialnx1", [](const RandomConv& conv, std::mt19937_64& random) {
    const std::uint64_t ampHeight = std::uint64_t{1} << (random() % 3);
    const std::uint64_t blocks = (conv.height + ampHeight - 1) / ampHeight;
    const Fields channels{{"inChansPerGroup", 16 / ampHeight}, {"outChansPerGroup", 32}};
    const Fields plain = withConvFields(
        conv.plainShape(), {{"ampKernelHeight", ampHeight}, {"outputStride", conv.stride}});
    const Fields stored{{"ampKernelHeightM1", ampHeight - 1},
                        {"kernelOuterSizeM1", blocks - 1},
                        {"kernelInnerElementsM1", conv.width - 1},
                        {"zerosInfo", conv.positions * conv.stride * 32},
                        {"worklists", conv.rows(blocks * conv.width, conv.ampPacking())}};
    REQUIRE(conv.plain(withConvFields(withConvFields(plain, channels), conv.plainGroups())) ==
            conv.stored(withConvFields(withConvFields(stored, channels), conv.storedGroups())));
  });
}

TEST_CASE("A SLIC convolution in plain terms costs the same as its worklists", "[estimators]") {
  forRandomConvs("ConvPartial1xNSLIC", [](const RandomConv& conv, std::mt19937_64& random) {
    const std::uint64_t log2 = conv.argument<int>(6) == 4 ? random() % 3 : 0;
    const std::uint64_t subKernels = conv.height * ((conv.width + 3) / 4);
    const auto pack = [](std::uint64_t length) { return ConvRow{0, 0, length}; };
    REQUIRE(conv.plain(withConvFields(conv.plainShape(), {{"inChansPerGroup", 1U << log2}})) ==
            conv.stored({{"chansPerGroupLog2", log2},
                         {"numSubKernelsM1", subKernels - 1},
                         {"numConvGroupGroupsM1", conv.convGroups - 1},
                         {"worklists", conv.rows(subKernels, pack)}}));
  });
}

TEST_CASE("A horizontal MAC in plain terms prices every position at any stride", "[estimators]") {
  forRandomConvs("ConvPartialHorizontalMac", [](const RandomConv& conv, std::mt19937_64& random) {
    const Fields channels{{"inChansPerGroup", 1 + random() % 16}, {"outChansPerGroup", 2}};
    const Fields plain = withConvFields(conv.plainShape(), {{"outputStride", conv.stride}});
    const Fields stored{{"kernelSizeM1", conv.height * conv.width - 1},
                        {"transformedOutStride", 0},
                        {"zerosInfo", conv.positions * conv.stride * 2},
                        {"worklists", conv.rows(conv.height * conv.width, horizontalMacRun)}};
    REQUIRE(conv.plain(withConvFields(withConvFields(plain, channels), conv.plainGroups())) ==
            conv.stored(withConvFields(withConvFields(stored, channels), conv.storedGroups())));
  });
  forRandomConvs(
      "ConvPartialHorizontalMac1x1", [](const RandomConv& conv, std::mt19937_64& random) {
        const std::uint64_t in = 2 + 2 * (random() % 4);
        const std::uint64_t out = 1 + random() % 2;
        const Fields channels{{"inChansPerGroup", in}, {"outChansPerGroup", out}};
        const bool overwrites = conv.inGroups * out == 1 && in % 4 == 0;
        const Fields stored{{"transformedOutStride", 0},
                            {"zerosInfo", overwrites ? 0 : conv.positions * out},
                            {"worklists", conv.flat(horizontalMacRun)}};
        REQUIRE(conv.plain(withConvFields(channels, conv.plainGroups())) ==
                conv.stored(withConvFields(withConvFields(stored, channels), conv.storedGroups())));
      });
}

TEST_CASE("A vertical MAC in plain terms prices every element", "[estimators]") {
  forRandomConvs("ConvPartialVerticalMac", [](const RandomConv& conv, std::mt19937_64& /*random*/) {
    const auto stored = [&](std::uint64_t less, std::uint64_t copies) {
      ConvRows worklists;
      for (const ConvRow& lengths : conv.runs(conv.width, conv.width)) {
        ConvRow& row = worklists.emplace_back();
        for (std::uint64_t at = 0; at != conv.height * lengths.size(); ++at) {
          row.insert(row.end(), {0, 0, 0, lengths[at / conv.height] - less});
        }
      }
      return conv.stored({{"numConvGroupsM1", conv.convGroups - 1},
                          {"numInGroups", conv.inGroups},
                          {"zerosInfo", conv.positions * conv.argument<std::uint64_t>(3) * copies},
                          {"worklists", worklists}});
    };
    const Result plain = conv.plain({{"numInGroups", conv.inGroups},
                                     {"kernelHeight", conv.height},
                                     {"kernelWidth", conv.width}});
    REQUIRE(plain.cycles == stored(0, conv.workers).cycles);
    REQUIRE(plain.flops == stored(1, 1).flops);
  });
}

Fields oneGroupOfEach(const Fields& more) {
  return withConvFields({{"numConvGroups", 1}, {"numInGroups", 1}, {"numOutGroups", 1}}, more);
}

TEST_CASE("A convolution in plain terms neither allocates nor walks the output", "[estimators]") {
  const Fields grouped = oneGroupOfEach({{"inChansPerGroup", 16}, {"outChansPerGroup", 16}});
  const Fields shaped = withConvFields(grouped, {{"kernelWidth", 1000}, {"outputWidth", 7}});
  const std::vector<std::pair<std::string_view, Fields>> queries{
      {kSome1x1, grouped},
      {kSomeNx1, withConvFields(shaped, {{"ampKernelHeight", 1}})},
      {kSomeHorizontalMac, shaped},
      {"ConvPartialHorizontalMac1x1<half,float,true>", grouped},
      {kSomeSlic,
       {{"numConvGroups", 1}, {"inChansPerGroup", 1}, {"kernelWidth", 1000}, {"outputWidth", 7}}},
      {kSomeVerticalMac, {{"numConvGroups", 1}, {"numInGroups", 1}, {"kernelWidth", 1000}}}};
  constexpr std::uint64_t kPositions = 1ULL << 40;
  for (const auto& [name, fixed] : queries) {
    CAPTURE(name);
    const BoundEstimator conv = builtins().bind(name, ipu2(), {"outputPositions"}, fixed);
    Result result;
    CHECK(allocationsDuring([&] { result = conv(kPositions); }) == 0);
    CHECK(result.cycles > kPositions);
  }
}

TEST_CASE("A flipped horizontal MAC costs as much as its mirror image", "[estimators]") {
  const bool halfPartials = GENERATE(false, true);
  const int stride = GENERATE(1, 2, 3, 4);
  const auto withStride = [&](int signedStride) {
    return builtins().estimate(
        halfPartials ? "ConvPartialHorizontalMac<half,half,true>" : kSomeHorizontalMac,
        oneGroupOfEach({{"inChansPerGroup", 8},
                        {"outChansPerGroup", 2},
                        {"kernelWidth", 1},
                        {"zerosInfo", 96},
                        {"transformedOutStride", (signedStride - 1) * (halfPartials ? 1 : 2)},
                        {"worklists", ConvRows(6, {0, 24, 0})}}),
        ipu2());
  };
  CHECK(withStride(-stride) == withStride(stride));
}

TEST_CASE("Convolution fields that disagree are refused by name", "[estimators]") {
  const auto in1x1 = [](const Fields& work) {
    return errorOf(kSome1x1, withConvFields(oneGroupOfEach({{"outChansPerGroup", 16}}), work))
        .field();
  };
  CHECK(in1x1({{"worklists", ConvRow(15, 0)}}) == "worklists");
  CHECK(in1x1({{"worklists", ConvRow(21, 0)}}) == "worklists");
  CHECK(in1x1({{"worklists", ConvRow(18, 65532)}}) == "worklists");
  CHECK(in1x1({{"worklists", ConvRow(18, 65536)}}) == "worklists");
  CHECK(in1x1({{"workerPositions", ConvRow(7, 1)}}) == "workerPositions");
  CHECK(in1x1({{"outputPositions", 8}, {"weights", 2}}) == "weights");

  const auto inNx1 = [](int outChans, std::size_t rows) {
    return errorOf(kSomeNx1, oneGroupOfEach({{"inChansPerGroup", 16},
                                             {"outChansPerGroup", outChans},
                                             {"ampKernelHeight", 1},
                                             {"kernelWidth", 2},
                                             {"zerosInfo", 0},
                                             {"worklists", ConvRows(rows, {0, 5, 0})}}))
        .field();
  };
  CHECK(inNx1(24, 12) == "outChansPerGroup");
  CHECK(inNx1(16, 11) == "worklists");
  CHECK(inNx1(16, 14) == "worklists");

  const auto inSlic = [](int channels, const ConvRows& worklists) {
    return errorOf(kSomeSlic, {{"numConvGroups", 1},
                               {"inChansPerGroup", channels},
                               {"kernelWidth", 8},
                               {"worklists", worklists}})
        .field();
  };
  ConvRows worklists(12, {0, 0, 8});
  CHECK(inSlic(3, worklists) == "inChansPerGroup");
  CHECK(inSlic(2, worklists) == "inChansPerGroup");
  worklists.back().back() = 9;
  CHECK(inSlic(1, worklists) == "worklists");

  const Fields depthwise{{"numConvGroups", 1}, {"numInGroups", 1}};
  CHECK(errorOf(kSomeVerticalMac, withConvFields(depthwise, {{"outputPositions", 8}})).field() ==
        "kernelWidth");
  CHECK(errorOf(kSomeVerticalMac,
                withConvFields(depthwise, {{"zerosInfo", 4}, {"worklists", ConvRows()}}))
            .field() == "worklists");
}

} // namespace
} // namespace vcost::testing
