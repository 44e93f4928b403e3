#pragma once

#include "vcost/vcost.h"

#include <catch2/catch.hpp>

#include <memory>
#include <string>
#include <vector>

namespace vcost::testing {

using Numbers = std::vector<std::uint64_t>;
using CFields = std::vector<VcostField>;

constexpr const char* kSwish = "NonLinearity1D<half,SWISH>";

template <typename Handle> using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

inline void ok(VcostError* error) {
  const Owned<VcostError> owned(error, vcostErrorFree);
  INFO(vcostErrorMessage(error));
  REQUIRE(vcostErrorCode(error) == VCOST_OK);
}

inline void fails(VcostError* error, int code, const std::string& part = {}) {
  const Owned<VcostError> owned(error, vcostErrorFree);
  CHECK_THAT(vcostErrorMessage(error), Catch::Contains(part));
  CHECK(vcostErrorCode(error) == code);
}

/// The handle that `make` gives as its last argument.
template <typename Handle, typename Make, typename... Argument>
Owned<Handle> made(void (*free)(Handle*), Make make, Argument... arguments) {
  Handle* handle = nullptr;
  ok(make(arguments..., &handle));
  return {handle, free};
}

struct Client {
  Owned<VcostRegistry> registry = made(vcostRegistryFree, vcostRegistryCreate);
  Owned<VcostTarget> ipu2 = made(vcostTargetFree, vcostTargetLoad, registry.get(), "ipu2");
  Owned<VcostTarget> h100 = made(vcostTargetFree, vcostTargetLoad, registry.get(), "h100");
  VcostResult result{};

  VcostError* estimate(const char* vertex, const CFields& fields, char** warnings = nullptr) {
    return vcostEstimate(registry.get(), vertex, fields.data(), fields.size(), ipu2.get(), &result,
                         warnings);
  }
  std::uint64_t cycles(const char* vertex, const CFields& fields) {
    ok(estimate(vertex, fields));
    return result.cycles;
  }
  [[nodiscard]] Owned<VcostBound> bind(const char* vertex, const std::vector<const char*>& varying,
                                       const CFields& fixed = {}) const {
    return made(vcostBoundFree, vcostBind, registry.get(), vertex, ipu2.get(), varying.data(),
                varying.size(), fixed.data(), fixed.size());
  }
};

} // namespace vcost::testing
