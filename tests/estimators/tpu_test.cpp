#include "support/testing.hpp"
#include "vcost/fit.hpp"

namespace vcost::testing {
namespace {

double secondsOnTpu(std::string_view vertex, const Fields& fields, std::string_view chip) {
  const Target target = Target::named(chip);
  return builtins().estimate(vertex, fields, target).seconds(target);
}

TEST_CASE("A TPU's kernels stay near the roofline of its data sheet", "[estimators]") {
  for (const auto& [chip, flops, bytes] :
       std::vector<std::tuple<std::string, double, double>>{{"tpu_v4", 275e12, 1230e9},
                                                            {"tpu_v5e", 197e12, 820e9},
                                                            {"tpu_v5p", 459e12, 2765e9},
                                                            {"tpu_v6e", 918e12, 1638e9},
                                                            {"tpu_v7", 2307e12, 7380e9},
                                                            {"tpu_v7_core", 1153.5e12, 3690e9}}) {
    CAPTURE(chip);
    const auto isNear = [](double seconds, double least) {
      return seconds > least && seconds < 1.4 * least;
    };
    const std::string matmul = "tpu::Matmul<bf16>";
    CHECK(isNear(secondsOnTpu(matmul, {{"m", 8192}, {"n", 8192}, {"k", 8192}}, chip),
                 0x1p40 / flops));
    CHECK(
        isNear(secondsOnTpu(matmul, {{"m", 1}, {"n", 16384}, {"k", 16384}}, chip), 0x1p29 / bytes));
    CHECK(isNear(secondsOnTpu("tpu::Map<add,f32>", {{"elements", 1 << 26}}, chip),
                 12 * 0x1p26 / bytes));
  }
}

TEST_CASE("A TPU's convolution costs what its product does", "[estimators]") {
  const Target chip = Target::named("tpu_v5e");
  const Fields strided{{"batch", 64},        {"field", {57, 57}},      {"kernel", {3, 3}},
                       {"stride", {2, 2}},   {"paddingLower", {1, 1}}, {"inChannels", 512},
                       {"outChannels", 1024}};
  const Result conv = builtins().estimate("tpu::Conv<bf16>", strided, chip);
  CHECK(conv.flops == 2ULL * 64 * 28 * 28 * 9 * 512 * 1024);
  CHECK(conv.seconds(chip) ==
        Approx(secondsOnTpu("tpu::Matmul<bf16>", {{"m", 64 * 28 * 28}, {"n", 1024}, {"k", 4608}},
                            "tpu_v5e"))
            .epsilon(0.01));
  CHECK(errorOf("tpu::Conv<bf16>",
                {{"field", {2, 2}}, {"kernel", {3, 3}}, {"inChannels", 8}, {"outChannels", 8}},
                chip)
            .field() == "kernel");
}

TEST_CASE("Bytes that are on a TPU's chip are not read from its memory", "[estimators]") {
  for (auto [vertex, fields] : std::vector<std::pair<std::string, Fields>>{
           {"tpu::Matmul<bf16>", {{"m", 1}, {"n", 4096}, {"k", 4096}}},
           {"tpu::Conv<bf16>",
            {{"field", {3, 3}}, {"kernel", {3, 3}}, {"inChannels", 1024}, {"outChannels", 2048}}},
           {"tpu::Attention<bf16>",
            {{"queries", 1}, {"keys", 8192}, {"heads", 32}, {"kvHeads", 8}, {"headSize", 128}}},
           {"tpu::Map<add,f32>", {{"elements", 1 << 22}}},
           {"tpu::Rows<rmsnorm,f32>", {{"rows", 1024}, {"columns", 4096}}}}) {
    CAPTURE(vertex);
    const double cold = secondsOnTpu(vertex, fields, "tpu_v5e");
    fields.emplace_back("residentBytes", 1 << 30);
    CHECK(secondsOnTpu(vertex, fields, "tpu_v5e") < cold / 2);
  }
}

TEST_CASE("The TPUs' estimator file gives the same when a user loads it", "[estimators]") {
  Registry loaded;
  fit::loadEstimators(loaded, VCOST_TEST_DATA "/../../targets/estimators/tpu.json");
  const Fields timed{{"b", 128}, {"m", 2048}, {"n", 1536}, {"k", 4096}};
  const Target chip = Target::named("tpu_v5p");
  const Result result = loaded.estimate("tpu::Matmul<bf16>", timed, chip);
  CHECK(result == builtins().estimate("tpu::Matmul<bf16>", timed, chip));
  CHECK(result.fidelity == Fidelity::Fitted);
  CHECK(result.seconds(chip) == Approx(16.21e-3).epsilon(0.15)); // As tokamax timed it.
  CHECK(builtins().estimate("tpu::Matmul<s8>", timed, chip).fidelity == Fidelity::Rough);
  CHECK(errorOf("tpu::Matmul<bf16>", timed, Target::named("h100")).code() ==
        ErrorCode::WrongTarget);
}

} // namespace
} // namespace vcost::testing
