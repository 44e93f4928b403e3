#pragma once

// The parts of every page. Each text passes through escapeMarkup, and none is put in the script.

#include "commands/model/listings.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands::html {

[[nodiscard]] std::string element(std::string_view tag, std::string_view text);
[[nodiscard]] std::string note(std::string_view text);
/// Nothing if `contents` is empty.
[[nodiscard]] std::string panel(std::string_view heading, std::string_view contents);
/// Nothing if the listing is empty. A column headed "share" gets bars, and one headed "change"
/// colours.
[[nodiscard]] std::string table(const Listing& listing);
/// Buttons that each show one <section> of the page.
[[nodiscard]] std::string tabs(const std::vector<std::string>& labels);

struct Heading {
  std::string title;
  std::vector<std::string> facts;
  std::vector<std::string> warnings;
};

/// A document that needs no other file.
[[nodiscard]] std::string page(const Heading& heading, std::string_view body);

} // namespace vcost::commands::html
