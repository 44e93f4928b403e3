// A trace of PyTorch's profiler, plain or packed: read and validated.

#include "commands/validate.hpp"
#include "fuzz/fuzzers/harness.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>

namespace vcost::fuzz {
namespace {

void readProfilerTrace(std::string_view input) {
  io::TargetChooser targets(builtins(), {});
  const MemoryFile file(input);
  const calibration::Validation validation =
      commands::validate({.files = {file.path()}}, builtins(), targets).validation;
  static_cast<void>(commands::validationText(validation));
  claimIsJson(commands::validationJson(validation));
  for (const calibration::trace::Summary& trace : validation.traces) {
    claim("each measurement of a trace has an estimate",
          [&] { return validation.failures.empty(); });
    claim("each kernel is either covered or not", [&] {
      double seconds = trace.coveredSeconds;
      for (const calibration::trace::Uncovered& each : trace.uncovered) {
        seconds += each.seconds;
      }
      return std::abs(seconds - trace.kernelSeconds) <= 1e-6 * trace.kernelSeconds;
    });
  }
}

/// One operator with one kernel, and another that reads a convolution's result.
std::string traceOfOperator(std::string_view name, std::string_view args) {
  return fmt::format(
      R"({{"deviceProperties":[{{"id":0,"name":"NVIDIA B200","numSms":148}}],)"
      R"("distributedInfo":{{"world_size":8}},"traceEvents":[)"
      R"({{"ph":"X","cat":"cpu_op","name":"{}","tid":1,"ts":1,"dur":8,"args":{{{}}}}},)"
      R"({{"ph":"X","cat":"Operator","name":"aten::relu","tid":1,"ts":9,"dur":1,)"
      R"("args":{{"Input Dims":[[2,8,4,4]]}}}},)"
      R"({{"ph":"X","cat":"cuda_driver","tid":1,"ts":2,"dur":1,"args":{{"correlation":4}}}},)"
      R"({{"ph":"X","cat":"kernel","name":"tf32","tid":7,"ts":5,"dur":9.5,)"
      R"("args":{{"correlation":4}}}},)"
      R"({{"ph":"X","cat":"kernel","name":"elementwise_kernel","tid":8,"ts":20,"dur":1}}]}})",
      name, args);
}

/// As gzip with one stored block, whose text the fuzzer can still change.
std::string inGzip(std::string_view text) {
  std::uint32_t crc = ~0U;
  for (const char byte : text) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit != 8; ++bit) {
      crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320);
    }
  }
  std::string packed("\x1f\x8b\x08\0\0\0\0\0\0\x03\x01", 11);
  const auto append = [&](std::size_t number, int bytes) {
    for (int i = 0; i != bytes; ++i) {
      packed += static_cast<char>(number >> (8 * i));
    }
  };
  append(text.size(), 2);
  append(~text.size(), 2);
  packed += text;
  append(~crc, 4);
  append(text.size(), 4);
  return packed;
}

Texts profilerTraceSeeds() {
  const std::string example = projectFile("examples/calibrate/trace.json");
  const std::string conv = R"("Input Dims":[[2,8,8,8],[8,8,3,3]],"Input type":["float","float"])";
  return {example,
          inGzip(example.substr(0, 100)) + inGzip(example.substr(100)),
          traceOfOperator("aten::convolution", conv),
          traceOfOperator(
              "aten::_convolution",
              conv + R"(,"Concrete Inputs":["","","","[2, 2]","[1]","[1]","True","[1, 0]","1"])"),
          traceOfOperator("aten::_scaled_dot_product_efficient_attention",
                          R"("Input Dims":[[1,4,9,64],[1,2,32,64],[1,2,32,32],[1,4,9,32]],)"
                          R"("Input type":["c10::Half","c10::Half","c10::Half","c10::Half"],)"
                          R"("Concrete Inputs":["","","","","False","0.","True"])"),
          traceOfOperator("aten::_scaled_mm",
                          R"("Input Dims":[[16,32],[32,64]],"Input type":["c10::Float8_e4m3fn"],)"
                          R"("Concrete Inputs":["","","","","","","15"])"),
          traceOfOperator("aten::add_", R"("Input Dims":[[4,8],[8]],"Input type":["float","int"],)"
                                        R"("Input Strides":[[8,1],[0]])"),
          traceOfOperator("aten::sum", R"("Input Dims":[[4,8,2]],"Input type":["double"],)"
                                       R"("Concrete Inputs":["","[1, -1]"])"),
          traceOfOperator("aten::native_layer_norm",
                          R"("Input Dims":[[4,8],[],[8]],"Input type":["float"])"),
          traceOfOperator("symm_mem::one_shot_all_reduce",
                          R"("Input Dims":[[64]],"Input type":["float"])"),
          traceOfOperator("record_param_comms",
                          R"("Collective name":"_allgather_base","In msg nelems":8,)"
                          R"("Out msg nelems":32,"Group size":4,"dtype":"Float")")};
}

} // namespace

Fuzzer traceFuzzer() { return {"trace", readProfilerTrace, profilerTraceSeeds}; }

} // namespace vcost::fuzz
