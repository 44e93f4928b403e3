#include "support/testing.hpp"

namespace vcost::testing {
namespace {

constexpr std::uint64_t kGigabyte = 1'000'000'000;
constexpr std::string_view kAllReduce = "gpu::Collective<all-reduce>";

double exchangeSeconds(std::string_view vertex, const Target& card, std::uint64_t devices,
                       std::uint64_t local = 1024) {
  const Fields fields{{"bytes", kGigabyte}, {"devices", devices}, {"localDevices", local}};
  return builtins().estimate(vertex, fields, card).seconds(card);
}

TEST_CASE("Every built-in card reaches others, and no quicker than its link", "[estimators]") {
  for (const std::string& name : Target::builtinNames()) {
    if (const Target card = Target::named(name); card.isGpu()) {
      CAPTURE(name);
      CHECK(exchangeSeconds(kAllReduce, card, 2) >=
            1e9 / card.number("linkBytesPerSecond").value_or(0));
      CHECK(exchangeSeconds(kAllReduce, card, 256) > exchangeSeconds(kAllReduce, card, 8));
    }
  }
}

TEST_CASE("A collective beyond one link waits for the network", "[estimators]") {
  const Target h100 = Target::named("h100");
  const Target slow = h100.with({{"networkBytesPerSecond", 5e9}});
  for (const std::string_view vertex : {kAllReduce, std::string_view("roofline::Ring")}) {
    const double rounds = vertex == kAllReduce ? 2 : 1;
    CHECK(exchangeSeconds(vertex, slow, 8) == exchangeSeconds(vertex, h100, 8));
    // The eight adapters of a host share the traffic: a ring's, or half the host's sum each way.
    const double crossing = vertex == kAllReduce ? 1 : 15.0 / 16;
    CHECK(exchangeSeconds(vertex, slow, 16) == Approx(1.1 * crossing / 40).epsilon(0.1));
    CHECK(exchangeSeconds(vertex, h100, 4, 1) == Approx(1.1 * rounds * 3 / 4 / 50).epsilon(0.1));
  }
  CHECK(exchangeSeconds("gpu::Collective<all-to-all>", h100, 16) >= 0.5 / 50);
  const Target rack = Target::named("gb200");
  CHECK(exchangeSeconds(kAllReduce, rack, 64) ==
        exchangeSeconds(kAllReduce, rack.with({{"networkBytesPerSecond", 1e6}}), 64));
}

TEST_CASE("Every collective crosses hosts, no quicker than the network", "[estimators]") {
  // What one of 32 devices on 4 hosts must send to other hosts, for each byte of the buffer.
  const auto [op, crossing] = GENERATE(table<std::string, double>({{"all-reduce", 2 * 0.75 / 8},
                                                                   {"all-gather", 0.75 / 8},
                                                                   {"reduce-scatter", 0.75 / 8},
                                                                   {"all-to-all", 0.75},
                                                                   {"dispatch", 0.75},
                                                                   {"combine", 0.75},
                                                                   {"send", 1}}));
  const std::string vertex = "gpu::Collective<" + op + ">";
  for (const std::string& name : Target::builtinNames()) {
    if (const Target card = Target::named(name); card.isGpu()) {
      CAPTURE(name, op);
      const Fields fields{{"bytes", kGigabyte}, {"devices", 32}, {"hosts", 4}};
      const double seconds = builtins().estimate(vertex, fields, card).seconds(card);
      CHECK(seconds >= 1e9 * crossing / card.number("networkBytesPerSecond").value_or(0));
      CHECK(seconds == exchangeSeconds(vertex, card, 32, 8));
    }
  }
  const Fields tooMany{{"bytes", 64}, {"devices", 2}, {"hosts", 3}};
  CHECK(errorOf(vertex, tooMany, Target::named("h100")).field() == "hosts");
}

TEST_CASE("A send moves its whole buffer over one link", "[estimators]") {
  const Target h100 = Target::named("h100");
  const std::string_view send = "gpu::Collective<send>";
  CHECK(exchangeSeconds(send, h100, 2) == Approx(1.4 / 450).epsilon(0.25));
  CHECK(exchangeSeconds(send, h100, 2, 1) == Approx(1.4 / 50).epsilon(0.25));
}

TEST_CASE("A server's own all-reduce gains on small buffers within a host", "[estimators]") {
  const auto overLibrary = [](std::string_view name, std::uint64_t bytes, std::uint64_t devices) {
    const Target card = Target::named(name);
    const auto seconds = [&](bool custom) {
      const Fields fields{{"bytes", bytes}, {"devices", devices}, {"custom", custom}};
      return builtins().estimate(kAllReduce, fields, card).seconds(card);
    };
    return seconds(true) / seconds(false);
  };
  for (const std::string_view name : {"a100", "h100", "b200", "mi300x"}) {
    CAPTURE(name);
    CHECK(overLibrary(name, 16384, 8) < 0.5);
    CHECK(overLibrary(name, kGigabyte, 8) <= 1);
    CHECK(overLibrary(name, 16384, 16) == 1);
  }
}

TEST_CASE("Two cards of a mesh use only their own lanes", "[estimators]") {
  const Target mesh = Target::named("mi350");
  const Target switched = mesh.with({{"linkTopology", "switch"}});
  CHECK(exchangeSeconds(kAllReduce, mesh, 2) ==
        Approx(7 * exchangeSeconds(kAllReduce, switched, 2)).epsilon(0.05));
  CHECK(exchangeSeconds(kAllReduce, mesh, 8) == exchangeSeconds(kAllReduce, switched, 8));
}

TEST_CASE("A collective names the link or the network that a card lacks", "[estimators]") {
  const Target alone = Target::fromJson(R"({"kind":"gpu","architecture":"sm_90","clockHz":1e9,
      "sms":8,"fpusPerSm":64,"memoryBytesPerSecond":1e11,"l2Bytes":1e6})");
  const Fields sixteen{{"bytes", 64}, {"devices", 16}};
  for (const std::string_view vertex : {kAllReduce, std::string_view("roofline::Ring")}) {
    CHECK(mentions(errorOf(vertex, sixteen, alone), "linkBytesPerSecond"));
    CHECK(mentions(
        errorOf(vertex, sixteen, alone.with({{"linkBytesPerSecond", 1e9}, {"linkDevices", 8}})),
        "networkBytesPerSecond"));
  }
}

TEST_CASE("Another link makes only collectives rough", "[estimators]") {
  const Target h100 = Target::named("h100");
  const Fields pair{{"bytes", 1 << 20}, {"devices", 2}};
  CHECK(builtins().estimate(kAllReduce, pair, h100).fidelity == Fidelity::Fitted);
  for (const Setting& change : Settings{{"linkBytesPerSecond", 32e9},
                                        {"linkBytesPerSecond", 200e9},
                                        {"linkTopology", "mesh"},
                                        {"linkDevices", 1}}) {
    const Target changed = h100.with({change});
    Explanation explanation;
    CHECK(builtins().estimate(kAllReduce, pair, changed, &explanation).fidelity == Fidelity::Rough);
    CHECK(explanation.warnings.size() == 1);
    CHECK(builtins()
              .estimate("gpu::Matmul<f16>", {{"m", 512}, {"n", 512}, {"k", 512}}, changed)
              .fidelity == Fidelity::Fitted);
  }
}

} // namespace
} // namespace vcost::testing
