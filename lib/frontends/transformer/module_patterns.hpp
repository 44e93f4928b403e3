#pragma once

#include "io/json.hpp"

#include <functional>
#include <map>
#include <span>

namespace vcost::model::transformer {

/// The lists by which a quantised checkpoint names its modules. An entry is a run of whole parts of
/// a path ("mlp.gate"), a pattern with "*", or a regular expression after "re:".
class ModulePatterns {
public:
  /// It refers to the text. `list` is the key that an error names.
  void add(std::string_view pattern, std::string_view list, std::size_t value = 0);
  void addAll(std::optional<io::Json> list, std::size_t value = 0);

  /// The value of the first entry that names one of the paths, which are of this layer.
  [[nodiscard]] std::optional<std::size_t> find(std::span<const std::string> paths,
                                                std::optional<std::uint64_t> layer) const;
  /// Whether some entry may tell one expert from another.
  [[nodiscard]] bool namesExperts() const { return namesExperts_; }

private:
  struct Entry {
    std::function<bool(const std::string&)> matches;
    std::size_t value;
  };

  /// A list may have thousands of entries, most of which name one layer, and perhaps one expert.
  using Place = std::pair<std::optional<std::uint64_t>, std::optional<std::uint64_t>>;
  std::multimap<Place, Entry> byPlace_;
  std::size_t expressions_ = 0;
  bool namesExperts_ = false;
};

} // namespace vcost::model::transformer
