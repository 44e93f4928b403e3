#include "vcost/hlo.hpp"

#include "cli/manual.hpp"
#include "io/file.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::testing::xla_modules {
namespace {

using namespace model;

NetworkCost costOfText(std::string_view text, const Registry& registry = builtins()) {
  return costOf(parseHlo(text), registry, Target::named("h100"), {.keepsLaunches = true});
}

std::string replacedIn(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(contains(text, from));
  return text.replace(text.find(from), from.size(), to);
}

std::string example(const std::string& name) {
  return io::readText(inProject("examples/hlo/" + name));
}

TEST_CASE("A loop's count follows from its start, its step and its bound", "[frontends]") {
  const std::uint64_t once = std::uint64_t{2048} * 4096 * 4096;
  const std::string text = example("layers.hlo");
  CHECK(costOfText(text).macs() == 12 * once);
  CHECK(costOfText(text).runtime == "xla");
  const std::string byFive = replacedIn(text, "one = s32[] constant(1)", "one = s32[] constant(5)");
  CHECK(costOfText(byFive).macs() == 3 * once);
  CHECK(costOfText(replacedIn(text, "direction=LT", "direction=LE")).macs() == 13 * once);
  CHECK(costOfText(replacedIn(text, "direction=LT", "direction=NE")).macs() == 12 * once);
  CHECK(costOfText(replacedIn(text, "constant(12)", "constant(0)")).macs() == 0);
  CHECK(costOfText(replacedIn(text, "constant(12)", "constant(1000000)")).macs() ==
        1'000'000 * once);
  const NetworkCost unknown = costOfText(replacedIn(text, "constant(12)", "partition-id()"));
  CHECK(unknown.macs() == once);
  CHECK(contains(unknown.warnings.at(0), "depend on data"));
}

TEST_CASE("Products count their MACs, and collectives their buffers", "[frontends]") {
  const NetworkCost cost = costOfText(io::readText(inProject("tests/data/opcodes.hlo")));
  // A convolution and both its gradients, the dearer branch, and each row with one expert.
  CHECK(cost.macs() == (3 * 2 * 4 * 4 * 3 * 3 * 4 * 6) + (8 * 16 * 16) + (8 * 16 * 32));
  CHECK(cost.collectiveBytes == 4 * ((16 * 8) + (16 * 8) + 8 + (4 * 8)));
  CHECK(cost.devices == 8);
  CHECK_FALSE(cost.isLowerBound());
}

TEST_CASE("A branch weighs as much as all the iterations of its loops", "[frontends]") {
  const NetworkCost cost = costOfText(R"(
      test { s = (s32[], f32[8,8]) parameter(0) i = s32[] get-tuple-element(s), index=0
             n = s32[] constant(100) c = pred[] compare(i, n), direction=LT }
      step { s = (s32[], f32[8,8]) parameter(0) i = s32[] get-tuple-element(s), index=0
             x = f32[8,8] get-tuple-element(s), index=1 one = s32[] constant(1) j = s32[] add(i, one)
             y = f32[8,8] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
             t = (s32[], f32[8,8]) tuple(j, y) }
      many { x = f32[8,8] parameter(0) zero = s32[] constant(0) s = (s32[], f32[8,8]) tuple(zero, x)
             w = (s32[], f32[8,8]) while(s), condition=test, body=step
             y = f32[8,8] get-tuple-element(w), index=1 }
      once { x = f32[8,80] parameter(0)
             y = f32[8,8] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1} }
      ENTRY e { p = pred[] parameter(0) a = f32[8,8] parameter(1) b = f32[8,80] parameter(2)
                y = f32[8,8] conditional(p, a, b), true_computation=many, false_computation=once })");
  CHECK(cost.macs() == 100 * 8 * 8 * 8); // The other branch has 8 * 80 * 8.
}

TEST_CASE("A loop of too many iterations is refused, and not taken for one", "[frontends]") {
  const Error error = errorOf([] {
    static_cast<void>(costOfText(R"(
      test { s = (s32[], f32[8]) parameter(0) i = s32[] get-tuple-element(s), index=0
             n = s32[] constant(2000000000) c = pred[] compare(i, n), direction=LT }
      step { s = (s32[], f32[8]) parameter(0) i = s32[] get-tuple-element(s), index=0
             x = f32[8] get-tuple-element(s), index=1 one = s32[] constant(1) j = s32[] add(i, one)
             y = f32[8] tanh(x) t = (s32[], f32[8]) tuple(j, y) }
      ENTRY e { x = f32[8] parameter(0) zero = s32[] constant(0) s = (s32[], f32[8]) tuple(zero, x)
                w = (s32[], f32[8]) while(s), condition=test, body=step })"));
  });
  CHECK(error.code() == ErrorCode::Limit);
}

TEST_CASE("A product of f32 takes TF32 unless it asks for another type", "[frontends]") {
  const auto vertexOf = [](std::string_view more) {
    return costOfText(fmt::format("ENTRY e {{ a = f32[64,64] parameter(0)\n ROOT d = f32[64,64] "
                                  "dot(a, a), lhs_contracting_dims={{1}}, "
                                  "rhs_contracting_dims={{0}}{} }}",
                                  more))
        .timeline.launches.at(0)
        .vertex;
  };
  CHECK(vertexOf("") == "gpu::Matmul<tf32>");
  CHECK(vertexOf(", operand_precision={highest,highest}") == "gpu::Matmul<f32>");
  CHECK(vertexOf(", algorithm=dot_bf16_bf16_f32") == "gpu::Matmul<bf16>");
  CHECK(vertexOf(", algorithm=dot_tf32_tf32_f32") == "gpu::Matmul<tf32>");
}

TEST_CASE("A compiled module keeps its order, so only what it overlaps is hidden", "[frontends]") {
  const std::string text = example("compiled.hlo");
  const std::string done = "  %done = bf16[4096,4096]{1,0} all-reduce-done(%start)\n";
  const NetworkCost overlapped = costOfText(text);
  const NetworkCost inTurn =
      costOfText(replacedIn(replacedIn(text, done, ""), "  %gemm =", done + "  %gemm ="));
  const std::vector<Launch>& launches = overlapped.timeline.launches;
  REQUIRE(launches.size() == 4);
  const auto [shorter, longer] = std::minmax({launches[0].cycles(), launches[1].cycles()});
  CHECK(overlapped.cycles() == longer + launches[3].cycles());
  CHECK(inTurn.cycles() == overlapped.cycles() + shorter);
  CHECK(xlaProfile(inTurn) == xlaProfile(overlapped));
  CHECK(contains(xlaProfile(inTurn), R"(costs { name: "start" cost_us: )"));
}

TEST_CASE("An update writes only its part of a donated argument", "[frontends]") {
  const auto update = [](std::string_view alias) {
    return costOfText(fmt::format(R"(HloModule m{}
        ENTRY e {{ cache = f32[65536,4096] parameter(0) row = f32[1,4096] parameter(1) at = s32[] parameter(2)
                  next = f32[65536,4096] dynamic-update-slice(cache, row, at, at) }})",
                                  alias));
  };
  const double bytes = 4.0 * 65536 * 4096;
  const NetworkCost inPlace = update(", input_output_alias={ {}: (0, {}, may-alias) }");
  CHECK(inPlace.seconds() < 10e-6);
  CHECK(static_cast<double>(inPlace.memory.total()) == Approx(bytes).epsilon(0.001));
  CHECK(update("").seconds() > 2 * bytes / 3.36e12);
  CHECK(static_cast<double>(update("").memory.total()) == Approx(2 * bytes).epsilon(0.001));
}

TEST_CASE("An unknown call is unmodelled and named, until a module adds it", "[frontends]") {
  const std::string_view text =
      R"(e { x = f32[1024] parameter(0) y = f32[1024] custom-call(x), custom_call_target="acme_scan" })";
  const NetworkCost without = costOfText(text);
  CHECK(without.isLowerBound());
  CHECK(without.layers.at(0).op == "acme_scan");
  Registry registry = builtins();
  registry.addOperator(
      {.name = "acme_scan",
       .shapes = [](const Site& site) { return std::vector{site.input()}; },
       .lowering = [](const Site& site) -> Work { return {work::Move{site.output().bytes()}}; }});
  CHECK_FALSE(costOfText(text, registry).isLowerBound());
}

TEST_CASE("A broken module's error has its line", "[frontends]") {
  const std::string text = example("layers.hlo");
  CHECK_THROWS_WITH(parseHlo(replacedIn(text, "tanh(y)", "tanh(nothing)")),
                    Catch::Contains("line 14") && Catch::Contains("nothing"));
  CHECK_THROWS_WITH(parseHlo(replacedIn(text, "w = bf16[4096,4096]", "w = bf16[2048,8192]")),
                    Catch::Contains("line 12") && Catch::Contains("contract"));
  CHECK_THROWS_WITH(parseHlo("module @jit_f { func.func public @main() }"),
                    Catch::Contains("as_text(\"hlo\")"));
  CHECK_THROWS_WITH(parseHlo("e { x = f32[] call(), to_apply=e }"), Catch::Contains("64 deep"));
  CHECK_THROWS_WITH(parseHlo("e { x = " + std::string(100, '(')), Catch::Contains("64 deep"));
}

TEST_CASE("A group that spans hosts takes the network, however it is written", "[frontends]") {
  const auto secondsOf = [](std::string_view groups) {
    return costOfText(fmt::format(R"(
        add {{ a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b) }}
        ENTRY e {{ x = f32[67108864] parameter(0)
                  y = f32[67108864] all-reduce(x), replica_groups={}, to_apply=add }})",
                                  groups))
        .seconds();
  };
  const double apart = secondsOf("[8,2]<=[2,8]T(1,0)");
  CHECK(apart > 4.0 * 67108864 / 50e9);
  CHECK(secondsOf("{{0,8},{1,9},{2,10},{3,11},{4,12},{5,13},{6,14},{7,15}}") == apart);
  CHECK(secondsOf("mesh['a'=2,'b'=8] {'a'}") == apart);
  CHECK(secondsOf("[8,2]<=[16]") < 4.0 * 67108864 / 200e9);
  CHECK_THROWS_WITH(secondsOf("[0,1099511627776]"), Catch::Contains("as many devices"));
}

TEST_CASE("A product reads narrow weights as they are stored", "[frontends]") {
  const std::string body = R"({
      x = bf16[16,4096] parameter(0) w = s8[4096,4096] parameter(1) s = bf16[4096] parameter(2)
      c = bf16[4096,4096] convert(w) b = bf16[4096,4096] broadcast(s), dimensions={1}
      m = bf16[4096,4096] multiply(c, b)
      y = bf16[16,4096] dot(x, m), lhs_contracting_dims={1}, rhs_contracting_dims={0} })";
  const std::string swapped =
      replacedIn(body, "dot(x, m), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
                 "dot(m, x), lhs_contracting_dims={0}, rhs_contracting_dims={1}");
  const std::string entry = R"( ENTRY e {
      x = bf16[16,4096] parameter(0) w = s8[4096,4096] parameter(1) s = bf16[4096] parameter(2)
      y = bf16[16,4096] fusion(x, w, s), kind=kCustom, calls=f })";
  const std::string text =
      GENERATE_COPY("ENTRY e " + body, "f " + body + entry, "f " + swapped + entry);
  CHECK(costOfText(text).trafficBytes == (4096 * 4096) + (2 * 2 * 16 * 4096) + (2 * 4096));
}

TEST_CASE("An iota is computed, not read", "[frontends]") {
  const std::string body = R"({ x = s32[1024] parameter(0)
      b = s32[1024,1024] broadcast(x), dimensions={0} i = s32[1024,1024] iota(), iota_dimension=1
      y = pred[1024,1024] compare(b, i), direction=EQ })";
  const std::string entry = R"( ENTRY e { x = s32[1024] parameter(0)
      y = pred[1024,1024] fusion(x), kind=kLoop, calls=f })";
  CHECK(costOfText("f " + body + entry).trafficBytes == (1024 * 1024) + (4 * 1024));
  CHECK(costOfText("ENTRY e " + body).trafficBytes <= (1024 * 1024) + (2 * 4 * 1024));
}

TEST_CASE("A result takes the memory of the argument that is donated for it", "[frontends]") {
  const auto arraysIn = [](std::string_view aliases) {
    return costOfText(fmt::format(R"(HloModule m, input_output_alias={{ {} }}
        ENTRY e {{ a = f32[1024] parameter(0) b = f32[1024] parameter(1)
                  c = f32[1024] add(a, b) d = f32[1024] multiply(a, c)
                  t = (f32[1024], f32[1024]) tuple(c, d) }})",
                                  aliases))
               .memory.activations /
           4096;
  };
  CHECK(arraysIn("") == 4);
  CHECK(arraysIn("{1}: (0, {}, may-alias)") == 3);
  CHECK(arraysIn("{0}: (1, {}, may-alias), {1}: (0, {}, may-alias)") == 2);
}

TEST_CASE("A result that is known beforehand is still written", "[frontends]") {
  CHECK(costOfText("ENTRY e { z = f32[] constant(0) y = f32[1024] broadcast(z), dimensions={} }")
            .memory.activations == 4096);
}

TEST_CASE("An algorithm of several passes multiplies so often", "[frontends]") {
  const auto [algorithm, passes, vertex] = GENERATE(
      table<const char*, unsigned, const char*>({{"bf16_bf16_f32", 1, "gpu::Matmul<bf16>"},
                                                 {"bf16_bf16_f32_x6", 6, "gpu::Matmul<bf16>"},
                                                 {"tf32_tf32_f32_x3", 3, "gpu::Matmul<tf32>"},
                                                 {"f32_f32_f32", 1, "gpu::Matmul<f32>"}}));
  const NetworkCost cost = costOfText(fmt::format(R"(ENTRY e {{ a = f32[64,64] parameter(0)
      y = f32[64,64] dot(a, a), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}},
          algorithm=dot_{} }})",
                                                  algorithm));
  CHECK(cost.macs() == std::uint64_t{passes} * 64 * 64 * 64);
  CHECK(cost.timeline.launches.at(0).vertex == vertex);
}

TEST_CASE("The gradient of a filter of large patches is one", "[frontends]") {
  CHECK(contains(graphText(parseHlo(R"(ENTRY e {
      x = bf16[32,224,224,3] parameter(0) dy = bf16[32,14,14,768] parameter(1)
      dw = bf16[16,16,3,768] convolution(x, dy), window={size=14x14 rhs_dilate=16x16},
           dim_labels=f01b_i01o->01bf })")),
                 "conv_filter_gradient"));
}

TEST_CASE("A complex product is four real ones", "[frontends]") {
  CHECK(costOfText(R"(ENTRY e { a = c64[8,16] parameter(0) b = c64[16,32] parameter(1)
      y = c64[8,32] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0} })")
            .macs() == 4 * 8 * 16 * 32);
}

} // namespace
} // namespace vcost::testing::xla_modules
