#pragma once

// The estimator file, as docs/formats.md describes it.

#include "formula/formula.hpp"
#include "io/json_writer.hpp"
#include "vcost/registry.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::formula {

/// The values that a quantity took in the measurements.
struct Range {
  Formula quantity;
  double least = 0;
  double most = 0;
};

/// A query whose `quantity` is above `most` does not fit the machine.
struct Limit {
  Formula quantity;
  Formula most;
};

/// Relative errors on some measurements.
struct Accuracy {
  std::uint64_t rows = 0;
  double median = 0;
  double worst = 0;

  /// "median 1.20%, worst 3.40%".
  [[nodiscard]] std::string text() const;
};

/// What a query must meet.
struct Requirement {
  std::string field;
  Formula formula; ///< It must be above zero.
  std::string problem;
};

/// The estimator of one vertex.
struct Entry {
  std::string vertex;
  Formula cycles;
  /// Answers a query that lacks a field of `cycles`.
  std::optional<Formula> fallback{};
  std::optional<Formula> flops{};
  std::string summary{};
  std::optional<RunsOn> runsOn{};
  std::optional<Fidelity> fidelity{};
  /// Beyond those of the estimator that it overrides.
  std::optional<FieldSpecs> fields{};
  std::vector<Range> ranges{};
  /// On the rows that it was fitted to. Without `heldOutError`, it is cross-validated instead.
  std::optional<Accuracy> error{};
  /// On each row, of a formula that was found without that row.
  std::optional<Accuracy> heldOutError{};
  std::vector<Limit> limits{};

  // Only people write these, so they are not saved.
  std::optional<Formula> launch{};
  std::optional<Formula> compute{};
  std::optional<Formula> memory{};
  std::vector<Requirement> requirements{};
  std::vector<std::string> parameters{};
  std::shared_ptr<const TunableSets> sets{};
  std::string kind{}; ///< Of the machines that it is for; empty for any.
};

/// Errors name the vertex, but not the file.
[[nodiscard]] std::vector<Entry> parseEntries(std::string_view text);
/// The text of the file, indented.
[[nodiscard]] std::string entriesJson(const std::vector<Entry>& entries);
void writeEntries(io::JsonWriter& json, const std::vector<Entry>& entries);

/// Whether `vertex` is of a family that `registry` has, by its full name or by a short one (see
/// `Catalogue::isTaken`).
[[nodiscard]] bool isOfKnownFamily(const Registry& registry, std::string_view vertex);
/// The estimator that an entry for `vertex` overrides; nothing if the vertex is new. Throws if a
/// new one would take over the short name of another family.
[[nodiscard]] std::optional<VertexType> overriddenBy(const Registry& registry,
                                                     std::string_view vertex);

} // namespace vcost::formula
