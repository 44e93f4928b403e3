#include "commands/model/html.hpp"

#include "core/text.hpp"
#include "render/markup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace vcost::commands::html {
namespace {

struct PagePart {
  std::string_view name;
  std::string_view text;
};

constexpr PagePart kPageStyle = std::to_array<PagePart>({
#include "page_style.inc"
})[0];
constexpr PagePart kPageScript = std::to_array<PagePart>({
#include "page_script.inc"
})[0];

std::string cellAttributes(const Listing& listing, std::size_t column, std::string_view text,
                           bool isHeading) {
  if (column < listing.alignment.size() && listing.alignment[column] == 'l') {
    const std::size_t indent = std::min(text.find_first_not_of(' '), text.size());
    return indent == 0 ? "" : fmt::format(R"( style="padding-left:{}em")", indent);
  }
  const std::string& heading = listing.rows.front().at(column);
  if (heading == "share" && !isHeading) {
    return fmt::format(R"( class="figure share" style="--share:{}")", render::escapeMarkup(text));
  }
  if (heading == "change" && (text.starts_with('-') || text.starts_with('+'))) {
    return fmt::format(R"( class="figure {}")", text.starts_with('-') ? "less" : "more");
  }
  return R"( class="figure")";
}

} // namespace

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, render::escapeMarkup(text));
}

std::string note(std::string_view text) {
  return fmt::format(R"(<p class="note">{}</p>)", render::escapeMarkup(text));
}

std::string panel(std::string_view heading, std::string_view contents) {
  return contents.empty()
             ? ""
             : fmt::format("<div class=\"panel\">{}{}</div>\n", element("h2", heading), contents);
}

std::string table(const Listing& listing) {
  std::string rows;
  for (const Listing::Row& row : listing.rows) {
    const bool isHeading = rows.empty();
    rows += "<tr>";
    for (std::size_t column = 0; column != row.size(); ++column) {
      rows += fmt::format("<{0}{1}>{2}</{0}>", isHeading ? "th" : "td",
                          cellAttributes(listing, column, row[column], isHeading),
                          render::escapeMarkup(row[column]));
    }
    rows += "</tr>\n";
  }
  return listing.isEmpty()
             ? ""
             : fmt::format(R"(<div class="scroll"><table class="listing">{}</table></div>)", rows);
}

std::string tabs(const std::vector<std::string>& labels) {
  std::string buttons;
  for (const std::string& label : labels) {
    buttons += element("button", label);
  }
  return "<nav>" + buttons + "</nav>\n";
}

std::string page(const Heading& heading, std::string_view body) {
  std::string warnings;
  for (const std::string& warning : heading.warnings) {
    warnings += element("li", warning);
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
{}
<style>{}</style>
<noscript><style>.layers tbody {{ display: table-row-group !important }} nav, input, section button.rest {{ display: none }}</style></noscript>
</head>
<body>
{}{}
{}{}{}
<script>{}</script>
</body>
</html>
)",
                     element("title", heading.title), kPageStyle.text, element("h1", heading.title),
                     element("p", join(heading.facts, " \u00b7 ")),
                     warnings.empty() ? "" : "<ul class=\"panel alarm\">" + warnings + "</ul>\n",
                     body, note("Estimated by vcost, not measured."), kPageScript.text);
}

} // namespace vcost::commands::html
