#include "calibration/measurements/measurements.hpp"
#include "calibration/trace/cards.hpp"
#include "core/text.hpp"
#include "support/shell.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

/// Writes a trace by hand. Times are in microseconds.
class ProfilerTrace {
public:
  ProfilerTrace& op(std::string_view name, int start, int duration, std::string_view args = "",
                    int thread = 1) {
    return event("cpu_op", name, thread, start, duration, args);
  }

  /// It runs long after its launch, as it does when the host is ahead.
  ProfilerTrace& kernel(std::string_view name, int launch, int duration, int thread = 1) {
    const std::string args = fmt::format(R"("correlation":{},"External id":1)", ++correlation_);
    event("cuda_runtime", "cudaLaunchKernel", thread, launch, 1, args);
    event("kernel", name, 7, deviceTime_, duration, args);
    deviceTime_ += duration;
    return *this;
  }

  ProfilerTrace& event(std::string_view category, std::string_view name, int lane, int start,
                       int duration, std::string_view args = "") {
    events_.push_back(fmt::format(
        R"({{"ph":"X","cat":"{}","name":"{}","tid":{},"ts":{},"dur":{},"args":{{{}}}}})", category,
        name, lane, start, duration, args));
    return *this;
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(R"({{"deviceProperties":[{{"id":0,"name":"{}","numSms":132}}],)"
                       "\"traceEvents\":[\n{}]}}\n",
                       card, join(events_, ",\n"));
  }

  /// "vertex field=value microseconds", joined by bars.
  std::string read() {
    const TemporaryFolder folder;
    io::TargetChooser targets(builtins(), {});
    std::vector<std::string> rows;
    for (const calibration::Measurement& each : calibration::readMeasurements(
             {folder.file("trace", text())}, builtins(), targets, nullptr, &summaries)) {
      std::string& row = rows.emplace_back(each.vertex);
      for (const Field& field : each.fields) {
        row += fmt::format(" {}={}", field.name(), field.view().text());
      }
      row += fmt::format(" {:g}", 1e6 * each.seconds.value_or(0));
    }
    return join(rows, "|");
  }

  std::string card = "NVIDIA H100 80GB HBM3";
  std::vector<calibration::trace::Summary> summaries;

private:
  std::vector<std::string> events_;
  int correlation_ = 0;
  int deviceTime_ = 1000;
};

/// Every operand has the one type.
std::string tracedInputs(std::string_view type, std::string_view dims,
                         std::string_view values = "") {
  return fmt::format(R"("Input type":["{0}","{0}","{0}","{0}"],"Input Dims":[{1}]{2})", type, dims,
                     values.empty() ? "" : fmt::format(R"(,"Concrete Inputs":[{}])", values));
}

ProfilerTrace traceOfMatmul() {
  ProfilerTrace trace;
  trace.op("aten::mm", 0, 10, tracedInputs("float", "[8,16],[16,32]")).kernel("sgemm", 2, 5);
  return trace;
}

TEST_CASE("A traced operator becomes the vertex that does its work", "[calibration]") {
  // Bytes are those read and written: 24 * (2 + 4) for the softmax into f32, 4 * (4 + 8 + 32) for
  // the broadcast product, and 3 * 10 * 2 for the gradient. The mask has 16 * 32 * 2.
  constexpr std::string_view kHalf = "c10::Half";
  const auto [name, args, query] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"aten::baddbmm", tracedInputs("c10::BFloat16", "[1],[3,8,16],[3,16,32]"),
       "Matmul<bf16> b=3 m=8 n=32 k=16"},
      {"aten::addmv_", tracedInputs("double", "[8],[8,16],[16]"), "Matmul<f64> b=1 m=8 n=1 k=16"},
      {"aten::_scaled_mm",
       tracedInputs("c10::Float8_e4m3fn", "[8,16],[16,32]", R"("","","","","","","6")"),
       "Matmul<f8> b=1 m=8 n=32 k=16 inputBits=8 outputBits=32"},
      {"aten::convolution",
       tracedInputs(kHalf, "[2,8,5],[8,3,4]", R"("","","","[2]","[1]","[1]","True","[1]","2")"),
       "Conv<f16> batch=2 field=[5] kernel=[4] stride=[1] paddingLower=[2] paddingUpper=[3] "
       "inChannels=8 outChannels=6 groups=2 inputDilation=[2]"},
      {"aten::_scaled_dot_product_cudnn_attention",
       tracedInputs(kHalf, "[2,8,16,64],[2,4,32,64],[2,4,32,64],[16,32]",
                    R"("","","","","False","0.","False")"),
       "Attention<f16> batch=2 heads=8 kvHeads=4 queries=16 keys=32 headSize=64 causal=false "
       "writesCache=false extraBytes=1024"},
      {"aten::_flash_attention_forward",
       tracedInputs(kHalf, "[2,16,8,64],[2,16,8,64],[2,16,8,64]",
                    R"("","","","","","16","16","0.","True","False","","3")"),
       "Attention<f16> batch=2 heads=8 kvHeads=8 queries=16 keys=16 headSize=64 causal=true "
       "writesCache=false window=4"},
      {"aten::native_layer_norm", tracedInputs("float", "[2,3,4,5],[],[]", R"("","[4, 5]")"),
       "Rows<layernorm,f32> rows=6 columns=20"},
      {"aten::_log_softmax", tracedInputs(kHalf, "[2,3,4]", R"("","2","True")"),
       "Rows<softmax,f16> rows=6 columns=4 bytes=144"},
      {"aten::mul", tracedInputs("float", "[4,1],[8]"), "Map<multiply,f32> elements=32 bytes=176"},
      {"aten::gelu_backward", tracedInputs(kHalf, "[10],[10]"),
       "Map<gelu,f16> elements=10 bytes=60"},
      {"record_param_comms",
       tracedInputs("float", "[64]") + R"(,"Collective name":"_reduce_scatter_base",)"
                                       R"("In msg nelems":64,"Out msg nelems":16,)"
                                       R"("Group size":4,"dtype":"BFloat16")",
       "Collective<reduce-scatter> bytes=128 devices=4"},
  }));
  CHECK(ProfilerTrace().op(name, 0, 10, args).kernel("k", 2, 5).read() == "gpu::" + query + " 5");
}

TEST_CASE("A traced kernel belongs to the operator around its launch", "[calibration]") {
  ProfilerTrace trace;
  trace.op("aten::linear", 0, 100)
      .op("aten::addmm", 1, 90, tracedInputs("float", "[32],[8,16],[16,32]"))
      .op("aten::copy_", 5, 10, tracedInputs("float", "[8,32],[8,32]"))
      .kernel("elementwise_kernel", 7, 2)
      .kernel("gemm_tf32", 20, 30)
      .kernel("splitKreduce", 30, 4)
      // The backward pass has a thread of its own.
      .op("aten::mm", 10, 30, tracedInputs("float", "[4,4],[4,4]"), 2)
      .kernel("sgemm", 25, 9, 2)
      .kernel("after_all", 200, 5);
  CHECK(trace.read() == "gpu::Matmul<tf32> b=1 m=8 n=32 k=16 34|gpu::Map<copy,f32> elements=256 2|"
                        "gpu::Matmul<f32> b=1 m=4 n=4 k=4 9");
  const calibration::trace::Summary& summary = trace.summaries.at(0);
  CHECK(summary.coveredSeconds / summary.kernelSeconds == Approx(45.0 / 50));
  CHECK(summary.uncovered.at(0).name == "after_all");
  CHECK(summary.kernels.at(0).kernelName == "gemm_tf32");
}

TEST_CASE("A traced time is the median of the runs that had the card alone", "[calibration]") {
  ProfilerTrace trace;
  int start = 0;
  for (const int duration : {100, 4, 6, 5, 90}) {
    trace.op("aten::relu", start, 9, tracedInputs("float", "[8]")).kernel("k", start + 1, duration);
    start += 10;
  }
  trace.event("kernel", "nccl", 9, 1010, 20);
  CHECK(trace.read() == "gpu::Map<relu,f32> elements=8 5.5");
  CHECK(contains(trace.summaries.at(0).uncovered.at(0).reason, "overlaps"));
}

TEST_CASE("An old trace's stride comes from the shape that is read next", "[calibration]") {
  CHECK(ProfilerTrace()
            .op("aten::convolution", 0, 10, tracedInputs("float", "[1,3,224,224],[64,3,11,11]"))
            .kernel("k", 2, 5)
            .op("aten::relu_", 20, 5, tracedInputs("float", "[1,64,55,55]"))
            .read() ==
        "gpu::Conv<f32> batch=1 field=[224,224] kernel=[11,11] stride=[4,4] "
        "paddingLower=[2,2] paddingUpper=[2,2] inChannels=3 outChannels=64 groups=1 5");
}

TEST_CASE("A driver's name gives a built-in card only if it is that card", "[calibration]") {
  const auto [name, sms, gigabytes, card] =
      GENERATE(table<std::string, std::uint64_t, std::uint64_t, std::string>({
          {"NVIDIA A100-SXM4-40GB", 108, 42, "a100"},
          {"NVIDIA A100-SXM4-80GB", 108, 85, "a100_80"},
          {"NVIDIA A100 80GB PCIe", 108, 85, "a100_pcie"},
          {"NVIDIA GeForce RTX 4090", 128, 25, "rtx4090"},
          {"NVIDIA RTX A6000", 84, 51, "a6000"},
          {"Tesla T4", 40, 16, "t4"},
          {"NVIDIA GH200 480GB", 132, 102, ""},
          {"NVIDIA H100 NVL", 132, 100, ""},
          {"NVIDIA H100 PCIe", 114, 85, ""},
          {"NVIDIA L40", 142, 48, ""},
          {"NVIDIA A100-SXM4-40GB MIG 3g.20gb", 42, 21, ""},
      }));
  CHECK(calibration::trace::builtinCard({name, sms, gigabytes * 1'000'000'000}).value_or("") ==
        card);
}

TEST_CASE("A trace that cannot be used is told why", "[calibration]") {
  ProfilerTrace unknown = traceOfMatmul();
  unknown.card = "Acme 9000";
  const std::string whole = traceOfMatmul().text();
  const auto [text, cause] = GENERATE_COPY(table<std::string, std::string>({
      {ProfilerTrace().op("aten::mm", 0, 10).kernel("k", 2, 5).text(), "no shapes"},
      {ProfilerTrace().op("aten::mm", 0, 10).text(), "no GPU kernels"},
      {ProfilerTrace().kernel("k", 2, 5).text(), "no operators"},
      {ProfilerTrace()
           .op("aten::_softmax", 0, 10, tracedInputs("float", "[4,8]", R"("","0","False")"))
           .kernel("k", 2, 5)
           .text(),
       "last axes"},
      {unknown.text(), "'Acme 9000' with 132 SMs, is no built-in target; give --target"},
      {whole.substr(0, whole.size() - 9), "cut short"},
      {whole + whole, "broken JSON at line 5"},
  }));
  const TemporaryFolder folder;
  const Outcome outcome = shell(folder, "vcost validate " + folder.file("t.json", text));
  CAPTURE(outcome.err);
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, cause));
}

TEST_CASE("The commands read a trace, packed or not, and on any target", "[calibration]") {
  const TemporaryFolder folder;
  static_cast<void>(folder.file("t.json", traceOfMatmul().text()));
  const Outcome plain = shell(folder, "vcost validate - --json <t.json");
  CHECK(contains(plain.out, R"("target":"h100","kernelSeconds")"));
  CHECK(shell(folder, "gzip <t.json | vcost validate - --json").out == plain.out);
  CHECK(shell(folder, "{ printf '// Mine '; echo; cat t.json; } | vcost validate - --json | "
                      "grep -c '\"coveredPercent\":100'")
            .out == "1\n");
  CHECK(contains(shell(folder, "vcost validate t.json --target t4").out, "estimated as t4"));
  CHECK(contains(shell(folder, "vcost calibrate t.json --json").out, R"("coveredPercent":100)"));
  CHECK(contains(shell(folder, "gzip <t.json | head -c -4 | vcost validate -").err, "cut short"));
}

TEST_CASE("A gzip bomb is refused", "[calibration]") {
  const TemporaryFolder folder;
  const Outcome outcome = shell(folder, R"(head -c 8M /dev/zero | tr '\0' x | gzip >part
      for i in {1..33}; do cat part; done >bomb; vcost validate bomb
      { printf '{"traceEvents":["' | gzip; cat bomb; } | vcost validate -)");
  CHECK(contains(outcome.err, "unpacked, it is larger than the limit of 256 MiB"));
  CHECK(contains(outcome.err, "16 MiB of text"));
}

} // namespace
} // namespace vcost::testing
