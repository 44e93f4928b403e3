// Measurements, as a table or as JSON Lines in any encoding: validated and fitted.

#include "calibration/fit/fitter.hpp"
#include "calibration/validation.hpp"
#include "commands/fit.hpp"
#include "commands/validate.hpp"
#include "fuzz/fuzzers/harness.hpp"
#include "vcost/fit.hpp"

namespace vcost::fuzz {
namespace {

void fitAndLoad(const std::vector<calibration::Measurement>& measurements) {
  const calibration::Fits fits = calibration::fitMeasurements(measurements, builtins());
  static_cast<void>(commands::fitsText(fits));
  claim("a fitted file loads", [&] {
    Registry registry = builtins();
    fit::loadEstimators(registry, MemoryFile(formula::entriesJson(fits.entries)).path());
    return true;
  });
}

void readMeasured(std::string_view input) {
  io::TargetChooser targets(smallIpu());
  const std::vector<calibration::Measurement> measurements =
      calibration::readMeasurements(MemoryFile(input).path(), builtins(), targets);
  const calibration::Validation validation = calibration::validate(builtins(), measurements, false);
  for (const calibration::Validation::Failure& failure : validation.failures) {
    checkRefusal(failure.error);
  }
  static_cast<void>(commands::validationText(validation));
  claimIsJson(commands::validationJson(validation));
  static_cast<void>(commands::validationSvg(validation));
  // A fit takes a hundred times as long as the rest.
  if (input.size() % 8 == 0) {
    attempt([&] { fitAndLoad(measurements); });
  }
}

std::string inUtf16(std::string_view ascii) {
  std::string bytes = "\xff\xfe";
  for (const char letter : ascii) {
    bytes.append({letter, '\0'});
  }
  return bytes;
}

Texts measuredSeeds() {
  Texts seeds{
      projectFile("examples/validate/bow-add.csv"),
      ("vertex,n,Num Rows,cycles\na::K,1,3,24\na::K,2,3,31\na::K,9,5,90\na::K,33,1,300\n"
       "a::K,64,7,610\na::K,100,2,905\n"),
      ("vertex;data;workerContexts;cycles\nNonLinearity2D<half,GELU>;[4];6;90\n"
       "NonLinearity2D<half,GELU>;[9,1];4;120\nNonLinearity2D<half,GELU>;[64];6;300\n"
       "NonLinearity2D<half,GELU>;[7,7,7];6;170\n"),
      "vertex,x,cycles\nK,-0.5,3\nK,2.25,9\nK,4,15\nK,7.5,24\nK,7.5,26\n",
      ("\xef\xbb\xbfsep=;\r\nA title\r\n\r\nVertex;data;worker_contexts;Cycles;note\r\n"
       "NonLinearity1D<half,SWISH>;1024;6;1.467,5;\"a \"\"b\"\"\"\r\nTotal;;;1467;\r\n"),
      ("vertex|data|data.layout|flag|cycles\nNonLinearity2D<half,SWISH>|64 7|Span||700\n"
       "a::L|[[0,5],[8]]||true|1e3\na::L|[[1]]||false|12\n# caf\xe9\n"),
      (R"({"vertex":"a::J<4>","fields":{"n":3,"r":[1,2]},"target":"bow","expect":{"cycles":9.5}})"
       "\n// A comment\n"
       R"({"vertex":"a::J<4u>","fields":{"n":-5,"r":[]},"expect":{"cycles":20}})"
       "\n")};
  for (std::string& seed : seeds) {
    seed.append(8 - seed.size() % 8, '\n');
  }
  seeds.push_back(inUtf16("vertex\tn\tcycles\na::K\t1,024,000\t50\n"));
  return seeds;
}

} // namespace

Fuzzer csvFuzzer() { return {"csv", readMeasured, measuredSeeds}; }

} // namespace vcost::fuzz
