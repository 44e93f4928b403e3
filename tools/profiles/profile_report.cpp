#include "profile_report.hpp"

#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace vcost::cli {
namespace {

/// A name or a count, ordered as people do: s8 before s16, sm_90 before sm_100.
struct Label {
  Label(std::string name) : text(std::move(name)) {}
  Label(std::uint64_t number) : text(std::to_string(number)), count(number) {}

  [[nodiscard]] auto rank() const {
    const std::string_view all = text;
    const std::size_t first = std::min(all.find_first_of("0123456789"), all.size());
    const std::size_t end = std::min(all.find_first_not_of("0123456789", first), all.size());
    return std::tuple(all.substr(0, first), end, all);
  }
  bool operator<(const Label& other) const { return rank() < other.rank(); }

  std::string text;
  std::optional<std::uint64_t> count;
};

struct Figures {
  std::uint64_t cycles = 0;
  double rate = 0;
};

/// The figures of one kind of work, by the work and then by the device.
struct Comparison {
  std::string_view name;
  std::vector<std::string> columns;
  std::string_view alignment;
  std::string_view rateName{};
  std::string_view rateUnit{};
  std::map<std::vector<Label>, std::map<Label, Figures>> rows{};
};

std::vector<Comparison> compareDevices(const xla::Tables& tables) {
  Comparison ops{"ops", {"opcode", "type"}, "ll"};
  for (const xla::OpRow& row : tables.ops) {
    ops.rows[{row.opcode, row.type}][row.device] = {row.cycles};
  }
  Comparison dots{
      "dots", {"lhs", "rhs", "type", "b", "m", "n", "k"}, "lll", "flopsPerSecond", "FLOP/s"};
  for (const xla::DotRow& row : tables.dots) {
    dots.rows[{row.lhs, row.rhs, row.out, row.b, row.m, row.n, row.k}][row.device] = {
        row.cycles, row.flopsPerSecond};
  }
  Comparison collectives{"collectives",
                         {"opcode", "type", "groups", "devicesPerGroup", "pattern", "bytes"},
                         "llrrl",
                         "bytesPerSecond",
                         "B/s"};
  for (const xla::CollectiveRow& row : tables.collectives) {
    collectives.rows[{row.opcode, row.type, row.groups, row.devicesPerGroup, row.pattern,
                      row.bytes}][row.device] = {0, row.bytesPerSecond};
  }
  return {std::move(ops), std::move(dots), std::move(collectives)};
}

/// The words that choose rows, each as the tables spell it.
struct RowChoice {
  std::set<std::string> devices;
  std::set<std::string> labels;
};

RowChoice chooseRows(const std::vector<Comparison>& comparisons,
                     const std::vector<std::string>& only) {
  std::map<std::string, bool> isDevice;
  for (const Comparison& comparison : comparisons) {
    for (const auto& [work, byDevice] : comparison.rows) {
      for (const Label& label : work) {
        if (!label.count && !label.text.empty()) {
          isDevice[label.text] = false;
        }
      }
      for (const auto& [device, figures] : byDevice) {
        isDevice[device.text] = true;
      }
    }
  }
  std::vector<std::string> known;
  known.reserve(isDevice.size());
  for (const auto& [word, device] : isDevice) {
    known.push_back(word);
  }
  RowChoice choice;
  for (const std::string& typed : only) {
    const auto word = std::find_if(known.begin(), known.end(), [&](const std::string& each) {
      return equalsIgnoringCase(each, typed);
    });
    if (word == known.end()) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("no row has the device, opcode or type {}; {}", inQuotes(typed),
                              suggest(typed, "choices", known)));
    }
    (isDevice[*word] ? choice.devices : choice.labels).insert(*word);
  }
  return choice;
}

std::vector<Comparison> chosenComparisons(const xla::Tables& tables,
                                          const std::vector<std::string>& only) {
  std::vector<Comparison> comparisons = compareDevices(tables);
  const RowChoice choice = chooseRows(comparisons, only);
  const auto hasLabels = [&](const std::vector<Label>& work) {
    return std::all_of(choice.labels.begin(), choice.labels.end(), [&](const std::string& word) {
      return std::any_of(work.begin(), work.end(),
                         [&](const Label& label) { return label.text == word; });
    });
  };
  for (Comparison& comparison : comparisons) {
    for (auto& [work, byDevice] : comparison.rows) {
      std::erase_if(byDevice, [&](const auto& entry) {
        return !choice.devices.empty() && !choice.devices.contains(entry.first.text);
      });
    }
    std::erase_if(comparison.rows,
                  [&](const auto& row) { return row.second.empty() || !hasLabels(row.first); });
  }
  return comparisons;
}

std::string figureText(const Comparison& comparison, const Figures& figures) {
  if (figures.rate != 0) {
    return render::withPrefix(figures.rate, comparison.rateUnit);
  }
  return fmt::format("{}{}", figures.cycles, comparison.rateUnit.empty() ? "" : " cycles");
}

std::string comparisonText(const Comparison& comparison) {
  constexpr std::size_t kMostDevicesShown = 64;
  std::set<Label> devices;
  for (const auto& [work, byDevice] : comparison.rows) {
    for (const auto& [device, figures] : byDevice) {
      devices.insert(device);
    }
  }
  if (devices.size() > kMostDevicesShown) {
    throw Error(ErrorCode::Limit,
                fmt::format("at most {} devices fit side by side; choose some with "
                            "--only, or use --json",
                            kMostDevicesShown));
  }
  render::Table table(comparison.alignment);
  std::vector<std::string> header = comparison.columns;
  for (const Label& device : devices) {
    header.push_back(device.text);
  }
  table.add(std::move(header));
  for (const auto& [work, byDevice] : comparison.rows) {
    std::vector<std::string> cells;
    for (const Label& label : work) {
      cells.push_back(label.text);
    }
    for (const Label& device : devices) {
      const auto found = byDevice.find(device);
      cells.push_back(found == byDevice.end() ? "-" : figureText(comparison, found->second));
    }
    table.add(std::move(cells));
  }
  return table.text();
}

void writeComparison(io::JsonWriter& json, const Comparison& comparison) {
  json.key(comparison.name).beginArray();
  for (const auto& [work, byDevice] : comparison.rows) {
    for (const auto& [device, figures] : byDevice) {
      json.beginObject().member("device", device.text);
      for (std::size_t i = 0; i != work.size(); ++i) {
        json.key(comparison.columns[i]);
        const auto count = work[i].count;
        count ? json.value(*count) : json.value(work[i].text);
      }
      if (figures.cycles != 0) {
        json.member("clockCycles", figures.cycles);
      }
      if (figures.rate != 0) {
        json.member(comparison.rateName, figures.rate);
      }
      json.endObject();
    }
  }
  json.endArray();
}

} // namespace

std::string profilesText(const xla::Tables& tables, const std::vector<std::string>& only) {
  std::vector<std::string> sections;
  for (const Comparison& comparison : chosenComparisons(tables, only)) {
    if (!comparison.rows.empty()) {
      sections.push_back(comparisonText(comparison));
    }
  }
  return sections.empty() ? "No rows.\n" : join(sections, "\n");
}

std::string profilesJson(const xla::Tables& tables, const std::vector<std::string>& only) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject();
    for (const Comparison& comparison : chosenComparisons(tables, only)) {
      writeComparison(json, comparison);
    }
    json.endObject();
  });
}

} // namespace vcost::cli
