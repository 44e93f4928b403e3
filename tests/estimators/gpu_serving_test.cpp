// The kernels of language models, far from the sizes that were timed.

#include "support/testing.hpp"

#include <random>

namespace vcost::testing {
namespace {

struct ServingKernel {
  std::string_view vertex;
  /// Each with the bits of its largest value.
  std::vector<std::pair<std::string_view, unsigned>> sizes;
  Fields fixed{};
};

std::vector<ServingKernel> servingKernels() {
  const decltype(ServingKernel::sizes) experts{
      {"tokens", 18}, {"rows", 20}, {"hidden", 14}, {"intermediate", 14}};
  const decltype(ServingKernel::sizes) latent{
      {"batch", 10}, {"keys", 18}, {"heads", 8}, {"latent", 10}, {"rope", 7}};
  const decltype(ServingKernel::sizes) state{
      {"batch", 10}, {"tokens", 18}, {"heads", 8}, {"stateSize", 8}, {"headSize", 8}};
  const decltype(ServingKernel::sizes) decode{
      {"batch", 10}, {"keys", 18}, {"window", 14}, {"headSize", 8}};
  const decltype(ServingKernel::sizes) prefill{{"batch", 8}, {"queries", 14}, {"heads", 7}};
  return {{"gpu::Experts<f16>", experts, {{"experts", 1000}, {"active", 1}}},
          {"gpu::Experts<f16>",
           {{"active", 9}, {"hidden", 14}},
           {{"tokens", 512},
            {"rows", 4096},
            {"experts", 2048},
            {"intermediate", 512},
            {"weightBits", 4}}},
          {"gpu::LatentAttention<f16>", latent},
          {"gpu::LatentAttention<f16>",
           {{"queries", 12}, {"heads", 8}},
           {{"keys", 1 << 16}, {"latent", 512}, {"rope", 64}, {"cacheBits", 8}}},
          {"gpu::StateSpace<delta,f16>", state},
          {"gpu::StateSpace<mamba2,f16>", state, {{"coldState", true}}},
          {"gpu::CausalConv<f16>", {{"batch", 10}, {"tokens", 18}, {"channels", 14}, {"width", 3}}},
          {"gpu::Attention<f16>",
           decode,
           {{"queries", 1}, {"heads", 8}, {"causal", true}, {"cacheBits", 8}}},
          {"gpu::Attention<f16>",
           prefill,
           {{"keys", 1 << 16},
            {"headSize", 128},
            {"causal", true},
            {"window", 1024},
            {"cacheBits", 8}}},
          {"gpu::Attention<f16>",
           prefill,
           {{"keys", 1 << 16}, {"headSize", 192}, {"valueSize", 128}, {"causal", true}}},
          {"gpu::Matmul<f16>", {{"m", 14}}, {{"n", 4096}, {"k", 4096}, {"weightBits", 4}}}};
}

double servingSeconds(std::string_view vertex, const Fields& fields, const Target& card) {
  return builtins().estimate(vertex, fields, card).seconds(card);
}

TEST_CASE("Doubling a size of a language model's kernel does not make it quicker", "[estimators]") {
  std::mt19937_64 random(Catch::rngSeed());
  const std::vector<ServingKernel> kernels = servingKernels();
  for (const std::string& name : Target::builtinNames()) {
    const Target card = Target::named(name);
    for (std::size_t i = 0; card.isGpu() && i != 20 * kernels.size(); ++i) {
      const ServingKernel& kernel = kernels[i % kernels.size()];
      const std::string_view doubled = kernel.sizes[random() % kernel.sizes.size()].first;
      Fields small = kernel.fixed;
      Fields large = kernel.fixed;
      std::string shown;
      for (const auto& [field, bits] : kernel.sizes) {
        const std::uint64_t size = 1 + random() % (2ULL << random() % bits);
        small.emplace_back(field, size);
        large.emplace_back(field, field == doubled ? 2 * size : size);
        shown += std::to_string(size) + ' ';
      }
      CAPTURE(name, kernel.vertex, shown, doubled);
      const Result result = builtins().estimate(kernel.vertex, small, card);
      CHECK(result.seconds(card) >=
            static_cast<double>(result.flops) / card.peakRate(Element::F16));
      // Attention changes kernels on the way, as its timings do.
      const double least = kernel.vertex == "gpu::Attention<f16>" ? 0.7 : 0.999;
      CHECK(servingSeconds(kernel.vertex, large, card) >= least * result.seconds(card));
    }
  }
}

TEST_CASE("A step of decoding takes a little longer than its bytes, on every card",
          "[estimators]") {
  struct Step {
    std::string_view vertex;
    Fields fields;
    double bytes;
    double mostSlowdown;
  };
  const std::vector<Step> steps{
      {"gpu::Experts<f16>",
       {{"tokens", 32},
        {"rows", 256},
        {"experts", 256},
        {"active", 160},
        {"hidden", 7168},
        {"intermediate", 2048}},
       160 * 3 * 7168 * 2048.0 * 2,
       3},
      {"gpu::LatentAttention<f16>",
       {{"batch", 1024}, {"keys", 8192}, {"heads", 8}, {"latent", 512}, {"rope", 64}},
       1024 * 8192.0 * 576 * 2,
       10},
      {"gpu::StateSpace<delta,f16>",
       {{"batch", 1024}, {"tokens", 1}, {"heads", 64}, {"stateSize", 128}, {"headSize", 128}},
       2 * 1024 * 64 * 128.0 * 128 * 4,
       2},
      {"gpu::StateSpace<mamba2,f16>",
       {{"batch", 16},
        {"tokens", 1},
        {"heads", 32},
        {"stateSize", 128},
        {"headSize", 128},
        {"coldState", true}},
       2 * 16 * 32 * 128.0 * 128 * 4,
       2.5}};
  for (const std::string& name : Target::builtinNames()) {
    if (const Target card = Target::named(name); card.isGpu()) {
      for (const Step& step : steps) {
        CAPTURE(name, step.vertex);
        const double least = step.bytes / card.gpu().memoryBytesPerSecond.real();
        const double seconds = servingSeconds(step.vertex, step.fields, card);
        CHECK(seconds >= least);
        CHECK(seconds <= step.mostSlowdown * least);
      }
    }
  }
}

TEST_CASE("A language model's kernels count the flops of their work", "[estimators]") {
  const Target h100 = Target::named("h100");
  const auto flops = [&](std::string_view vertex, const Fields& fields) {
    return builtins().estimate(vertex, fields, h100).flops;
  };
  Fields experts{{"tokens", 5}, {"rows", 10},  {"experts", 8},
                 {"active", 6}, {"hidden", 7}, {"intermediate", 11}};
  CHECK(flops("gpu::Experts<f8>", experts) == 2 * 10 * 3 * 7 * 11);
  experts.emplace_back("gated", false);
  CHECK(flops("gpu::Experts<f8>", experts) == 2 * 10 * 2 * 7 * 11);
  // Three queries see 3, 4 and 5 keys of 8 + 2 elements, and as many values of 8.
  CHECK(flops("gpu::LatentAttention<bf16>",
              {{"queries", 3}, {"keys", 5}, {"heads", 7}, {"latent", 8}, {"rope", 2}}) ==
        2 * 7 * 12 * (10 + 8));
  const Fields state{{"batch", 3}, {"tokens", 5}, {"heads", 7}, {"stateSize", 4}, {"headSize", 8}};
  CHECK(flops("gpu::StateSpace<delta,bf16>", state) == 3 * 5 * 7 * 3 * (2 * 4 * 8));
  CHECK(flops("gpu::StateSpace<mamba2,bf16>", state) == 3 * 5 * 7 * 2 * (2 * 4 * 8));
  CHECK(flops("gpu::CausalConv<bf16>",
              {{"batch", 3}, {"tokens", 5}, {"channels", 7}, {"width", 4}}) == 2 * 3 * 5 * 7 * 4);
}

TEST_CASE("Experts that cannot all be active are an error", "[estimators]") {
  const auto blamed = [](std::uint64_t rows, std::uint64_t experts) {
    const Fields fields{{"tokens", 4}, {"rows", rows}, {"experts", experts},
                        {"active", 8}, {"hidden", 64}, {"intermediate", 64}};
    return errorOf("gpu::Experts<bf16>", fields, Target::named("h100")).field();
  };
  CHECK(blamed(4, 8) == "active");
  CHECK(blamed(8, 4) == "active");
}

} // namespace
} // namespace vcost::testing
