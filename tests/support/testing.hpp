#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include "vcost/vcost.hpp"

#include <functional>
#include <string>
#include <string_view>

namespace vcost::testing {

/// Shared by all tests, since nothing can change them.
[[nodiscard]] const Registry& builtins();
[[nodiscard]] const Target& ipu2();

/// The error that `action` throws. The test fails if there is none.
[[nodiscard]] Error errorOf(const std::function<void()>& action);

/// The error of a query on the built-in registry.
[[nodiscard]] Error errorOf(std::string_view vertex, const Fields& fields,
                            const Target& target = ipu2());

[[nodiscard]] bool mentions(const Error& error, std::string_view text);

/// How often this thread calls operator new while `action` runs.
[[nodiscard]] std::size_t allocationsDuring(const std::function<void()>& action);

/// A folder that is removed with this object.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::string path(std::string_view name) const;
  /// Creates a file and returns its path.
  [[nodiscard]] std::string file(std::string_view name, std::string_view contents) const;

private:
  std::string path_;
};

} // namespace vcost::testing

template <> struct Catch::StringMaker<vcost::Count> {
  static std::string convert(vcost::Count count) { return std::to_string(count.value()); }
};

template <> struct Catch::StringMaker<vcost::ErrorCode> {
  static std::string convert(vcost::ErrorCode code) { return std::string(spelling(code)); }
};

template <> struct Catch::StringMaker<vcost::Result> {
  static std::string convert(const vcost::Result& result) {
    return std::to_string(result.cycles) + " cycles, " + std::to_string(result.flops) + " flops";
  }
};
