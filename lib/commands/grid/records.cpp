// A sweep as a table, as CSV and as JSON.

#include "commands/grid/report.hpp"
#include "io/csv_writer.hpp"
#include "io/json_writer.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

namespace vcost::commands {
namespace {

using Texts = std::vector<std::string>;

Cell cellOf(const Point& point, std::size_t figure) {
  return figure < point.cells.size() ? point.cells[figure] : Cell();
}

bool hasRefusals(const Sweep& sweep) {
  return std::ranges::any_of(sweep.points,
                             [](const Point& point) { return !point.refusal.empty(); });
}

void addAxisNames(Texts& row, const Sweep& sweep) {
  for (const Axis& axis : sweep.axes) {
    row.push_back(axis.name());
  }
}

void addLabels(Texts& row, const Sweep& sweep, std::size_t point) {
  const std::vector<std::size_t> at = coordinatesOf(point, sweep.axes);
  for (std::size_t i = 0; i != at.size(); ++i) {
    row.push_back(sweep.axes[i].label(at[i]));
  }
}

std::string exactText(const Cell& cell) {
  return std::visit(
      []<typename Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          return std::string();
        } else {
          return fmt::format("{}", held);
        }
      },
      cell);
}

std::string shownText(const Cell& cell, Figure::Style style) {
  if (const auto* flag = std::get_if<bool>(&cell)) {
    return *flag ? "yes" : "no";
  }
  const std::optional<double> number = numberIn(cell);
  if (!number) {
    return std::holds_alternative<std::monostate>(cell) ? "-" : exactText(cell);
  }
  switch (style) {
  case Figure::Style::Seconds:
    return render::withPrefix(*number, "s");
  case Figure::Style::Bytes:
    return render::withPrefix(*number, "B");
  case Figure::Style::Rate:
    return fmt::format("{:.3f}", *number);
  case Figure::Style::Share:
    return render::percent(*number);
  case Figure::Style::Plain:
  case Figure::Style::Text:
    break;
  }
  return std::holds_alternative<double>(cell) ? fmt::format("{:.1f}", *number) : exactText(cell);
}

void writeCell(io::JsonWriter& json, const Cell& cell) {
  std::visit(
      [&]<typename Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          json.value(ValueView());
        } else {
          json.value(held);
        }
      },
      cell);
}

void writePoint(io::JsonWriter& json, const Sweep& sweep, std::size_t point) {
  const std::vector<std::size_t> at = coordinatesOf(point, sweep.axes);
  json.beginObject().key("at").beginObject();
  for (std::size_t i = 0; i != at.size(); ++i) {
    const Axis& axis = sweep.axes[i];
    if (json.key(axis.name()); axis.value(at[i]).is(io::JsonKind::Number)) {
      json.value(axis.value(at[i]));
    } else {
      json.value(axis.label(at[i]));
    }
  }
  json.endObject();
  for (std::size_t i = 0; i != sweep.figures.size(); ++i) {
    if (sweep.figures[i].recorded) {
      writeCell(json.key(sweep.figures[i].key), cellOf(sweep.points[point], i));
    }
  }
  if (const std::string& refusal = sweep.points[point].refusal; !refusal.empty()) {
    json.member("refused", refusal);
  }
  json.endObject();
}

} // namespace

std::vector<Texts> sweepRows(const Sweep& sweep) {
  std::vector<Texts> rows;
  Texts row;
  addAxisNames(row, sweep);
  for (const Figure& figure : sweep.figures) {
    if (!figure.heading.empty()) {
      row.push_back(figure.heading);
    }
  }
  rows.push_back(row);
  for (std::size_t point = 0; point != sweep.points.size(); ++point) {
    row.clear();
    addLabels(row, sweep, point);
    for (std::size_t i = 0; i != sweep.figures.size(); ++i) {
      if (!sweep.figures[i].heading.empty()) {
        row.push_back(shownText(cellOf(sweep.points[point], i), sweep.figures[i].style));
      }
    }
    if (const std::string& refusal = sweep.points[point].refusal; !refusal.empty()) {
      row.back() = refusal == spelling(ErrorCode::DoesNotFit) ? "does not fit" : "refused";
    }
    rows.push_back(row);
  }
  return rows;
}

std::string sweepText(const Sweep& sweep) {
  render::Table table("");
  for (const Texts& row : sweepRows(sweep)) {
    table.add(row);
  }
  return table.text();
}

std::string sweepCsv(const Sweep& sweep) {
  Texts header{sweep.subject.at(0).first};
  Texts row{sweep.subject.at(0).second};
  for (const auto& [name, value] : sweep.constants) {
    header.push_back(name);
    row.push_back(value);
  }
  addAxisNames(header, sweep);
  for (const Figure& figure : sweep.figures) {
    if (figure.recorded) {
      header.push_back(figure.key);
    }
  }
  const bool namesRefusals = hasRefusals(sweep);
  if (namesRefusals) {
    header.emplace_back("refused");
  }
  std::string text = io::csvRecord(header);
  for (std::size_t point = 0; point != sweep.points.size(); ++point) {
    row.resize(1 + sweep.constants.size());
    addLabels(row, sweep, point);
    for (std::size_t i = 0; i != sweep.figures.size(); ++i) {
      if (sweep.figures[i].recorded) {
        row.push_back(exactText(cellOf(sweep.points[point], i)));
      }
    }
    if (namesRefusals) {
      row.push_back(sweep.points[point].refusal);
    }
    text += io::csvRecord(row);
  }
  return text;
}

std::string sweepJson(const Sweep& sweep) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject();
    for (const auto& [name, value] : sweep.subject) {
      json.member(name, value);
    }
    json.key("points").beginArray();
    for (std::size_t point = 0; point != sweep.points.size(); ++point) {
      writePoint(json, sweep, point);
    }
    json.endArray().array("warnings", sweep.warnings).endObject();
  });
}

} // namespace vcost::commands
