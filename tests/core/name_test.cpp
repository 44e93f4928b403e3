#include "support/testing.hpp"

namespace vcost::testing {
namespace {

Error resolveError(std::string_view name, const Registry& registry = builtins()) {
  return errorOf([&] { static_cast<void>(registry.resolve(name)); });
}

Count oneCycle(const Vertex& /*v*/, const Target& /*target*/) { return 1; }

TEST_CASE("Every way of writing a name resolves to the canonical one", "[core]") {
  const char* typed = GENERATE(
      "popnn::NonLinearity1D<half,popnn::NonLinearityType::SWISH>",
      " popnn :: NonLinearity1D < half , SWISH > ", "POPNN::NONLINEARITY1D<HALF,swish>",
      "NonLinearity1D<f16,NonLinearityType::SWISH>", "::popnn::NonLinearity1D<float16,swish>",
      "nonlinearity1d<poplar::HALF,Swish>", "NonLinearity1D<fp16,SWISH>");
  CHECK(builtins().resolve(typed).name() ==
        "popnn::NonLinearity1D<half,popnn::NonLinearityType::SWISH>");
}

TEST_CASE("Arguments are read as C++ writes them", "[core]") {
  CHECK(VertexName::parse("a::B<unsigned, 4u, -3, TRUE, unsigned  long long, uint8_t>").text() ==
        "a::B<unsigned int,4,-3,true,unsigned long long,unsigned char>");
  CHECK(VertexName::parse("a::B<Pair<int, 2>, x-y>").text() == "a::B<Pair<int,2>,x-y>");
  CHECK(VertexName::parse("a::B<>").text() == "a::B");
}

TEST_CASE("Text that is no name is refused", "[core]") {
  const char* typed = GENERATE("", "<half>", "A<half", "A<half>>", "A<half,>", "A<,>", "A B",
                               "A<half>x", "A;B", "A<a>b<c>", "A>", "::", "::::A<half>");
  CHECK(resolveError(typed).code() == ErrorCode::BadName);
}

TEST_CASE("An unknown name gets the nearest ones", "[core]") {
  const Error misspelt = resolveError("popnn::NonLinearty1D<half,SWISH>");
  CHECK(misspelt.code() == ErrorCode::UnknownVertex);
  CHECK(mentions(misspelt, "did you mean popnn::NonLinearity1D"));
  CHECK(mentions(resolveError("poplin::NonLinearity1D<half,SWISH>"), "popnn::NonLinearity1D"));
}

TEST_CASE("An unregistered combination gets the valid ones", "[core]") {
  const Error error = resolveError("NonLinearity1D<half,RELU>");
  CHECK(error.code() == ErrorCode::BadArguments);
  CHECK(mentions(error, "<half,SWISH> <float,SWISH>"));
  CHECK(mentions(resolveError("NonLinearity1D"), "needs template arguments"));
  CHECK(mentions(resolveError("BinaryOp1D<MULTIPY,half>"), "did you mean MULTIPLY"));
}

TEST_CASE("A short name must be unique", "[core]") {
  Registry registry;
  registry.add(VCOST_ESTIMATOR_ENTRY(a, Copy, oneCycle));
  registry.add(VCOST_ESTIMATOR_ENTRY(b::inner, Copy, oneCycle));
  CHECK(mentions(resolveError("Copy", registry), "a::Copy or b::inner::Copy"));
  CHECK(registry.resolve("inner::copy").name() == "b::inner::Copy");
  CHECK_FALSE(registry.contains("Copy"));
  CHECK(registry.contains("a::Copy"));
}

} // namespace
} // namespace vcost::testing
