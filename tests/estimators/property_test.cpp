// Drives every family from its declaration alone.

#include "commands/describe/example.hpp"
#include "io/json_writer.hpp"
#include "io/target_file.hpp"
#include "support/testing.hpp"
#include "vcost/builtin.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <random>

namespace vcost::testing {
namespace {

using Numbers = std::vector<std::uint64_t>;

constexpr int kQueriesPerFamily = 300;

/// Small input must give a sane number or blame a field. Extreme input may also overflow.
enum class Scale : std::uint8_t { Small, Extreme };

class QueryGenerator {
public:
  QueryGenerator(std::uint64_t seed, Scale scale) : random_(seed), scale_(scale) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }

  Target ipu() {
    Settings changes{{"workerContexts", pick({6, 6, 1, 2, 4, 7, 8, 64})},
                     {"dataPathWidth", pick({64, 64, 128, 256, 4096})},
                     {"assumeInterleavedMemory", below(2) == 0},
                     {"convUnitCoeffLoadBytesPerCycle", pick({16, 2, 4096})},
                     {"convUnitMaxPipelineDepth", pick({4, 4, 1, 64})},
                     {"rptCountMax", pick({65535, 4095, 1})}};
    for (std::size_t type = 0; type != kTypeCount; ++type) {
      if (below(6) == 0) {
        changes.emplace_back("vectorWidth." + std::string(spelling(static_cast<Type>(type))),
                             pick({1, 2, 3, 4096}));
      }
    }
    return ipu2().with(changes);
  }

  Target gpu() {
    const std::array cards{"p100", "t4", "a6000", "h100", "b200", "mi350"};
    Target card = Target::named(cards[below(cards.size())]);
    if (below(2) == 0) {
      return card;
    }
    return card.with({{"clockHz", pick({1'000'000, 1'410'000'000, 100'000'000'000})},
                      {"sms", pick({1, 84, 1 << 20})},
                      {"fpusPerSm", pick({1, 128, 1 << 16})},
                      {"threadsPerSm", pick({1, 2048})},
                      {"warpSize", pick({1, 32, 1024})},
                      {"memoryBytesPerSecond", pick({100'000'000, 1'000'000'000'000'000})},
                      {"dramTransferBytes", pick({1, 64, 4096})},
                      {"bytesPerBlockCycle", pick({1, 32})},
                      {"launchNanoseconds", pick({0, 1000})}});
  }

  /// Most queries start from an example, so that they get past the checks between fields.
  Fields fieldsFor(const VertexType& vertex) {
    const std::vector<Fields> examples = commands::exampleQueries(vertex);
    const Fields& example = examples[below(examples.size())];
    const std::size_t changeOneIn = below(3) == 0 ? 1 : std::max<std::size_t>(2, example.size());
    Fields fields;
    for (const FieldSpec& spec : *vertex.fields()) {
      const auto shown = std::find_if(example.begin(), example.end(), [&](const Field& field) {
        return field.name() == spec.name;
      });
      if (shown != example.end()) {
        const bool changes = below(changeOneIn) == 0;
        fields.emplace_back(spec.name,
                            changes ? varied(spec, shown->view()) : Value(shown->view()));
      } else if (below(spec.mirrors.empty() && spec.replaces.empty() ? 8 : 40) == 0) {
        fields.emplace_back(spec.name, varied(spec, ValueView()));
      }
    }
    return fields;
  }

private:
  std::uint64_t pick(std::initializer_list<std::uint64_t> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::uint64_t number(const FieldSpec& spec) {
    if (scale_ == Scale::Extreme && below(2) == 0) {
      const std::uint64_t power = std::uint64_t{1} << pick({15, 16, 31, 32, 40, 63});
      return pick({power - 1, power, 2 * power - 1, spec.maximum, spec.maximum - 1});
    }
    return below(4) == 0 ? spec.minimum + below(2) : below(below(2) == 0 ? 5 : 20);
  }

  Numbers varied(const FieldSpec& spec, List start) {
    Numbers list(start.stored().begin(), start.stored().end());
    const bool afresh = list.empty() || below(3) == 0;
    if (afresh) {
      list.resize(below(8));
    }
    for (std::uint64_t& element : list) {
      element = afresh || below(list.size()) == 0 ? number(spec) : element;
    }
    return list;
  }

  Value varied(const FieldSpec& spec, const ValueView& start) {
    switch (spec.kind) {
    case FieldKind::Boolean:
      return below(2) == 0;
    case FieldKind::Signed:
      return static_cast<std::int64_t>(below(2) == 0 ? number(spec) : 0 - number(spec));
    case FieldKind::Real:
      return static_cast<double>(number(spec)) / (below(8) == 0 ? -4 : 4);
    case FieldKind::Number:
      return number(spec);
    case FieldKind::Extent:
      return below(2) == 0 ? Value(number(spec)) : Value(varied(spec, start.list()));
    case FieldKind::List:
      return varied(spec, start.list());
    case FieldKind::Rows:
      break;
    }
    std::vector<Numbers> rows(start.rows().stored().begin(), start.rows().stored().end());
    if (rows.empty() || below(4) == 0) {
      rows.resize(below(13));
    }
    for (Numbers& row : rows) {
      row = below(rows.size()) == 0 ? varied(spec, List(row)) : row;
    }
    return rows;
  }

  std::mt19937_64 random_;
  Scale scale_;
};

/// A line that `vcost batch` takes, to reproduce a failure.
std::string asQueryLine(const VertexType& vertex, const Fields& fields, const Target& target) {
  std::string line;
  io::JsonWriter json(line);
  json.beginObject().member("vertex", vertex.name()).key("fields").beginObject();
  for (const Field& field : fields) {
    json.member(field.name(), field.view());
  }
  io::writeTarget(json.endObject().key("target"), target);
  json.endObject();
  return line;
}

const Registry& withExampleProfiles() {
  static const Registry registry = [] {
    xla::Profiles profiles;
    CHECK(
        profiles.load(VCOST_TEST_DATA "/../../" + std::string(commands::kExampleProfiles)).empty());
    return builtinRegistry(profiles);
  }();
  return registry;
}

/// A family that has only loaded figures may lack those for an opcode or a device.
bool asksForProfiles(const Error& error) {
  return error.code() == ErrorCode::BadInput && mentions(error, "the option profiles");
}

/// Empty if the query behaves.
std::string faultOf(const VertexType& vertex, const Fields& fields, const Target& target,
                    Scale scale) {
  try {
    const Result result = vertex.estimate(fields, target);
    // A subtraction that wrapped in 32 bits and was then scaled lands far above this.
    const bool sane = scale == Scale::Extreme || std::max(result.cycles, result.flops) < 1ULL << 40;
    return sane ? "" : "an absurd figure";
  } catch (const Error& error) {
    const bool tooLarge = scale == Scale::Extreme && mentions(error, "does not fit in 64 bits");
    const bool blamesInput = error.code() == ErrorCode::BadField ||
                             error.code() == ErrorCode::BadTarget ||
                             error.code() == ErrorCode::DoesNotFit;
    const bool namesField = (blamesInput || tooLarge) && !error.field().empty();
    return namesField || asksForProfiles(error) ? "" : error.what();
  }
}

TEST_CASE("Any fields on any target give an estimate or an error that names the cause",
          "[estimators]") {
  const Scale scale = GENERATE(Scale::Small, Scale::Extreme);
  QueryGenerator generator(Catch::rngSeed(), scale);
  std::map<std::string, std::vector<Target>> byExample{{"", std::vector(8, ipu2())}};
  const auto generate = [&](std::string_view example, int count, auto make) {
    std::generate_n(std::back_inserter(byExample[std::string(example)]), count, make);
  };
  generate("", 16, [&] { return generator.ipu(); });
  generate(commands::kExampleGpu, 24, [&] { return generator.gpu(); });
  generate("systolic", 8, [&] {
    return builtins()
        .target("systolic")
        .with({{"rows", 1 + generator.below(65536)}, {"columns", 1 + generator.below(300)}});
  });
  generate("tpu_v4", 4, [&] {
    return Target::named(std::array{"tpu_v4", "tpu_v5e", "tpu_v7"}[generator.below(3)]);
  });
  for (const std::string& family : builtins().families()) {
    const std::vector<std::string> names = builtins().vertices(family);
    std::string fault;
    for (int i = 0; i != kQueriesPerFamily && fault.empty(); ++i) {
      const VertexType vertex = withExampleProfiles().resolve(names[generator.below(names.size())]);
      const std::string example = commands::exampleTarget(builtins(), vertex);
      const std::vector<Target>& targets =
          byExample.at(byExample.contains(example) ? example : std::string(commands::kExampleGpu));
      const Target& target = targets[generator.below(targets.size())];
      const Fields fields = generator.fieldsFor(vertex);
      fault = faultOf(vertex, fields, target, scale);
      fault += fault.empty() ? "" : '\n' + asQueryLine(vertex, fields, target);
    }
    INFO(fault);
    CHECK(fault.empty());
  }
}

TEST_CASE("Every vertex is fully declared, and its examples run", "[estimators]") {
  for (const std::string& family : builtins().families()) {
    for (const std::string& name : builtins().vertices(family)) {
      INFO(name);
      const VertexType vertex = withExampleProfiles().resolve(name);
      REQUIRE(vertex.fields() != nullptr);
      CHECK(vertex.family().runsOn.has_value());
      CHECK(!vertex.family().summary.empty());
      CHECK(vertex.family().parameters.size() == vertex.arguments().size());
      const std::string machine = commands::exampleTarget(builtins(), vertex);
      const Target target = machine.empty() ? ipu2() : builtins().target(machine);
      for (const Fields& fields : commands::exampleQueries(vertex)) {
        INFO(commands::exampleCommand(vertex, fields, machine));
        const Result result = vertex.estimate(fields, target);
        CHECK((result.cycles > 0 || result.fidelity == Fidelity::Placeholder));
      }
    }
  }
}

} // namespace
} // namespace vcost::testing
