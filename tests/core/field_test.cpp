#include "support/testing.hpp"

namespace vcost::testing {
namespace {

/// Each field shows in one decimal digit of the cycles.
Count digitsOfFields(const Vertex& v, const Target& /*target*/) {
  const Count groups = v.has("groups") ? v.number("groups") : v.number("groupsM1") + 1;
  Count work;
  for (const List row : v.rows("work")) {
    work += sum(row);
  }
  return groups + 10 * sum(v.list("sizes")) + 100 * work + 1000 * v.number("repeat") +
         10000 * Count(v.signedNumber("stride") + 3) + (v.boolean("flip") ? 100000 : 0) +
         (v.layout("sizes", 1) == Layout::Span ? 1000000 : 0);
}

VertexType declaredVertex() {
  Registry registry;
  registry.add(
      {.name = "t::Declared",
       .fields = FieldSpecs{field::number("groupsM1", "Groups less one").atMost(8),
                            field::number("groups", "Groups").insteadOf("groupsM1"),
                            field::number("spare", "Unused").onlyWith("groups"),
                            field::list("sizes", "Sizes").nonEmpty().atLeast(1).pricedByLayout(),
                            field::extent("out", "Results").sameAs("sizes"),
                            field::rows("work", "Work").byDefault({{1}, {1, 1}}),
                            field::number("repeat", "Passes").byDefault(4),
                            field::signedNumber("stride", "Stride").byDefault(-1),
                            field::boolean("flip", "Flipped").byDefault(false),
                            field::real("scale", "Unused").optional()},
       .estimator = digitsOfFields});
  return registry.resolve("t::Declared");
}

Fields validFieldsWith(const Fields& changes) {
  Fields fields = changes;
  for (const Field& valid : Fields{{"groupsM1", 0}, {"sizes", {1, 1}}}) {
    if (changes.empty() || changes.front().name() != valid.name()) {
      fields.push_back(valid);
    }
  }
  return fields;
}

TEST_CASE("Declared fields arrive with their defaults, alternatives and layouts", "[core]") {
  const VertexType vertex = declaredVertex();
  const auto cycles = [&](const Fields& fields) { return vertex.estimate(fields, ipu2()).cycles; };
  CHECK(cycles(validFieldsWith({})) == 24321);
  CHECK(cycles({{"groups", 7}, {"spare", 1}, {"sizes", {2}}, {"out", 1}}) == 24327);
  CHECK(cycles(validFieldsWith({{"repeat", 5.0}, {"stride", -3}, {"flip", 1}})) == 105321);
  CHECK(cycles(validFieldsWith({{"work", std::vector<std::uint64_t>()}, {"scale", -0.5}})) ==
        24021);
  CHECK(cycles(validFieldsWith({{"sizes", {1, 1}, {Layout::OnePtr, Layout::Span}}})) == 1024321);
  CHECK(cycles(validFieldsWith({{"repeat", {}, Layout::Span}})) == 24321);

  Explanation explanation;
  static_cast<void>(vertex.estimate(validFieldsWith({{"stride", 0}}), ipu2(), &explanation));
  CHECK(explanation.defaults == std::vector<std::string>{"layout of sizes=OnePtr",
                                                         "work=[[1],[1,1]]", "repeat=4",
                                                         "flip=false"});
}

TEST_CASE("A bad field is named, by name and when bound", "[core]") {
  const auto [bad, advice] = GENERATE(table<Field, std::string>({
      {{"size", 1}, "did you mean sizes"},
      {{"sizes", 64}, "such as [64]"},
      {{"sizes", std::vector<std::uint64_t>()}, "is empty"},
      {{"sizes", {1, 0}}, "holds 0, but the least is 1"},
      {{"groupsM1", 9}, "the most is 8"},
      {{"groupsM1", -1}, "whole number"},
      {{"groupsM1", 1.5}, "whole number"},
      {{"groupsM1", true}, "whole number"},
      {{"groupsM1", {1, 2}}, "whole number"},
      {{"groups", 1}, "give only one"},
      {{"spare", 1}, "only with 'groups'"},
      {{"out", 3}, "must match 'sizes'"},
      {{"out", {1, 2}}, "must match 'sizes'"},
      {{"work", {1, 2}}, "list of lists"},
      {{"stride", 1ULL << 63}, "64 signed bits"},
      {{"flip", 2}, "true or false"},
  }));
  const VertexType vertex = declaredVertex();
  const Fields fields = validFieldsWith({bad});
  std::vector<std::string> names;
  std::vector<ValueView> values;
  for (const Field& field : fields) {
    names.push_back(field.name());
    values.push_back(field.view());
  }
  for (const Error& error :
       {errorOf([&] { static_cast<void>(vertex.estimate(fields, ipu2())); }),
        errorOf([&] { static_cast<void>(vertex.bind(ipu2(), names).apply(values)); })}) {
    CHECK(error.code() == ErrorCode::BadField);
    CHECK(error.field() == bad.name());
    CHECK(mentions(error, advice));
    CHECK(mentions(error, "t::Declared: "));
  }
}

TEST_CASE("Missing and repeated fields and wrong layouts are named", "[core]") {
  const VertexType vertex = declaredVertex();
  const auto error = [&](const Fields& fields) {
    return errorOf([&] { static_cast<void>(vertex.estimate(fields, ipu2())); });
  };
  CHECK(mentions(error({{"sizes", {1}}}), "'groups' would do instead"));
  CHECK(error({{"groups", 1}, {"sizes", {}, Layout::Span}}).field() == "sizes");
  CHECK(mentions(error(validFieldsWith({{"repeat", 1}, {"repeat", 1}})), "twice"));
  CHECK(error(validFieldsWith({{"sizes", {1}, Layout::DeltaN}})).field() == "sizes");
}

TEST_CASE("As many fields as a vertex may have stay apart, however each is given", "[core]") {
  // So many names crowd each other out of their home buckets.
  constexpr std::uint64_t kFields = 48;
  const auto nameOf = [](std::uint64_t i) { return "f" + std::to_string(i); };
  const auto weighted = [&](const Vertex& v, const Target& /*target*/) {
    Count total = v.has("unknown") ? 1 : 0;
    for (std::uint64_t i = 0; i != kFields; ++i) {
      total += v.has(nameOf(i)) ? (i + 1) * v.number(nameOf(i)) : 0;
    }
    return total;
  };
  const bool declared = GENERATE(false, true);
  const std::uint64_t shift = GENERATE(0U, 1U, 2U, 3U);
  FieldSpecs specs;
  Fields all;
  Fields fixed;
  std::vector<std::string> varying;
  std::vector<ValueView> values;
  std::uint64_t expected = 0;
  for (std::uint64_t i = 0; i != kFields; ++i) {
    enum Role : std::uint8_t { Varying, Fixed, Default, Absent };
    const auto role = static_cast<Role>((i + shift) % 4);
    const std::uint64_t value = 100 + i * i;
    FieldSpec spec = field::number(nameOf(i), "One of many");
    specs.push_back(role == Default ? std::move(spec).byDefault(value)
                                    : std::move(spec).optional());
    if (role == Varying) {
      varying.push_back(nameOf(i));
      values.emplace_back(value);
    } else if (role == Fixed) {
      fixed.emplace_back(nameOf(i), value);
    }
    if (role == Varying || role == Fixed) {
      all.emplace_back(nameOf(i), value);
    }
    expected += role == Absent || (role == Default && !declared) ? 0 : (i + 1) * value;
  }
  Registry registry;
  registry.add({.name = "t::Many",
                .fields = declared ? std::optional(specs) : std::nullopt,
                .estimator = weighted});
  registry.addOverride({.name = "t::Many", .estimator = [](const Vertex& v, const Target& target) {
                          return v.replaced(target);
                        }});
  CHECK(registry.estimate("Many", all, ipu2()).cycles == expected);
  CHECK(registry.bind("Many", ipu2(), varying, fixed).apply(values).cycles == expected);
}

TEST_CASE("Overflow blames the largest field", "[core]") {
  const Error error = errorOf("NonLinearity2D<half,SWISH>", {{"data", {~0ULL, ~0ULL}}});
  CHECK(error.code() == ErrorCode::Overflow);
  CHECK(error.field() == "data");
}

TEST_CASE("A plain function's fields are checked as it reads them", "[core]") {
  Registry registry;
  registry.add(VCOST_ESTIMATOR_ENTRY(
      t, Plain, [](const Vertex& v, const Target&) { return v.list("sizes")[v.number("at")]; }));
  const auto cycles = [&](const Fields& fields) {
    return registry.estimate("Plain", fields, ipu2()).cycles;
  };
  CHECK(cycles({{"sizes", {5, 6}}, {"at", 1}, {"unread", 0}}) == 6);
  CHECK(errorOf([&] { cycles({{"sizes", {5, 6}}}); }).field() == "at");
  CHECK(errorOf([&] { cycles({{"sizes", 5}, {"at", 0}}); }).field() == "sizes");
  CHECK(errorOf([&] { cycles({{"sizes", {5}}, {"at", 1}}); }).code() == ErrorCode::BadField);
  CHECK(registry.bind("Plain", ipu2(), {"at"}, {{"sizes", {5, 6}}})(0).cycles == 5);
}

} // namespace
} // namespace vcost::testing
