// A sweep as a table, as CSV and as JSON.

#include "commands/grid/report.hpp"
#include "io/csv_writer.hpp"
#include "io/json_writer.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <type_traits>

namespace vcost::commands {
namespace {

using Texts = std::vector<std::string>;
using Coordinates = std::span<const std::size_t>;

bool hasRefusals(const Sweep& sweep) {
  const auto isRefused = [](const Point& point) { return !point.refusal.empty(); };
  return sweep.replay ? sweep.replay->hasRefusals : std::ranges::any_of(sweep.points, isRefused);
}

void forEachPoint(const Sweep& sweep, const std::function<void(Coordinates, const Point&)>& visit) {
  std::vector<std::size_t> at(sweep.axes.size());
  const auto visitNext = [&](const Point& point) {
    visit(at, point);
    stepToNextPoint(at, sweep.axes);
  };
  if (sweep.replay) {
    sweep.replay->run(visitNext);
  } else {
    std::ranges::for_each(sweep.points, visitNext);
  }
}

/// Passes `text` on and empties it, once it is long enough to be worth a write.
void writeIfLong(std::string& text, const TextSink& write) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 16;
  if (text.size() >= kPieceBytes) {
    write(text);
    text.clear();
  }
}

std::string gathered(const Sweep& sweep, void (*writeSweep)(const Sweep&, const TextSink&)) {
  std::string text;
  writeSweep(sweep, [&](std::string_view piece) { text += piece; });
  return text;
}

void addAxisNames(Texts& row, const Sweep& sweep) {
  for (const Axis& axis : sweep.axes) {
    row.push_back(axis.name());
  }
}

using Digits = std::array<char, 32>;

/// It refers to `cell` or to `digits`.
std::string_view exactText(const Cell& cell, Digits& digits) {
  return std::visit(
      [&]<typename Held>(const Held& held) -> std::string_view {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          return {};
        } else if constexpr (std::is_same_v<Held, std::string>) {
          return held;
        } else {
          return {digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), held)};
        }
      },
      cell);
}

std::string exactText(const Cell& cell) {
  Digits digits{};
  return std::string(exactText(cell, digits));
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

void writePoint(io::JsonWriter& json, const Sweep& sweep, Coordinates at, const Point& point) {
  json.beginObject().key("at").beginObject();
  for (std::size_t i = 0; i != at.size(); ++i) {
    const Axis& axis = sweep.axes[i];
    json.key(axis.name());
    if (const std::optional<std::uint64_t> number = axis.wholeNumber(at[i])) {
      json.value(Count(*number));
    } else if (axis.value(at[i]).is(io::JsonKind::Number)) {
      json.value(axis.value(at[i]));
    } else {
      json.value(axis.label(at[i]));
    }
  }
  json.endObject();
  for (std::size_t i = 0; i != sweep.figures.size(); ++i) {
    if (sweep.figures[i].recorded) {
      writeCell(json.key(sweep.figures[i].key), point.cell(i));
    }
  }
  if (!point.refusal.empty()) {
    json.member("refused", point.refusal);
  }
  json.endObject();
}

/// The headings of the table, and then its cells for each point.
void forEachRow(const Sweep& sweep, const std::function<void(const Texts&)>& visit) {
  Texts row;
  addAxisNames(row, sweep);
  for (const Figure& figure : sweep.figures) {
    if (!figure.heading.empty()) {
      row.push_back(figure.heading);
    }
  }
  visit(row);
  forEachPoint(sweep, [&](Coordinates at, const Point& point) {
    row.clear();
    for (std::size_t i = 0; i != at.size(); ++i) {
      row.push_back(sweep.axes[i].label(at[i]));
    }
    for (std::size_t i = 0; i != sweep.figures.size(); ++i) {
      if (!sweep.figures[i].heading.empty()) {
        row.push_back(shownText(point.cell(i), sweep.figures[i].style));
      }
    }
    if (!point.refusal.empty()) {
      row.back() = point.refusal == spelling(ErrorCode::DoesNotFit) ? "does not fit" : "refused";
    }
    visit(row);
  });
}

} // namespace

void writeSweepText(const Sweep& sweep, const TextSink& write) {
  render::Table table("");
  forEachRow(sweep, [&](const Texts& row) { table.widenFor(row); });
  std::string text;
  forEachRow(sweep, [&](const Texts& row) {
    table.appendLine(row, text);
    writeIfLong(text, write);
  });
  write(text);
}

void writeSweepCsv(const Sweep& sweep, const TextSink& write) {
  Texts header{sweep.subject.at(0).first};
  std::string constants;
  io::appendCsvCell(sweep.subject.at(0).second, constants);
  for (const auto& [name, value] : sweep.constants) {
    header.push_back(name);
    io::appendCsvCell(value, constants += ',');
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
  Digits digits{};
  forEachPoint(sweep, [&](Coordinates at, const Point& point) {
    text += constants;
    for (std::size_t i = 0; i != at.size(); ++i) {
      io::appendCsvCell(sweep.axes[i].label(at[i]), text += ',');
    }
    for (std::size_t i = 0; i != sweep.figures.size(); ++i) {
      if (sweep.figures[i].recorded) {
        io::appendCsvCell(exactText(point.cell(i), digits), text += ',');
      }
    }
    if (namesRefusals) {
      io::appendCsvCell(point.refusal, text += ',');
    }
    writeIfLong(text += '\n', write);
  });
  write(text);
}

void writeSweepJson(const Sweep& sweep, const TextSink& write) {
  std::string text;
  io::JsonWriter json(text);
  json.beginObject();
  for (const auto& [name, value] : sweep.subject) {
    json.member(name, value);
  }
  json.key("points").beginArray();
  forEachPoint(sweep, [&](Coordinates at, const Point& point) {
    writePoint(json, sweep, at, point);
    writeIfLong(text, write);
  });
  json.endArray().array("warnings", sweep.warnings).endObject();
  write(text += '\n');
}

std::vector<Texts> sweepRows(const Sweep& sweep) {
  std::vector<Texts> rows;
  forEachRow(sweep, [&](const Texts& row) { rows.push_back(row); });
  return rows;
}

std::string sweepText(const Sweep& sweep) { return gathered(sweep, writeSweepText); }

std::string sweepCsv(const Sweep& sweep) { return gathered(sweep, writeSweepCsv); }

std::string sweepJson(const Sweep& sweep) { return gathered(sweep, writeSweepJson); }

} // namespace vcost::commands
