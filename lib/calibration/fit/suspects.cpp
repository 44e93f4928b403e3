#include "calibration/fit/suspects.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <span>

namespace vcost::calibration {
namespace {

constexpr auto kIndexWords =
    std::to_array<std::string_view>({"index", "idx", "i", "id", "no", "nr", "row", "line", "sample",
                                     "case", "test", "entry", "record"});
constexpr auto kTimeUnits = std::to_array<std::string_view>(
    {"s", "ms", "us", "\u00b5s", "\u03bcs", "ns", "ps", "sec", "secs", "msec", "usec", "nsec",
     "seconds", "milliseconds", "microseconds", "nanoseconds", "millis", "micros", "nanos"});
constexpr auto kTimeWords = std::to_array<std::string_view>(
    {"time", "runtime", "walltime", "duration", "elapsed", "latency", "ticks", "clocks", "cycles"});

/// A time in another unit keeps its proportion to the cycles within this, but for its rounding.
constexpr double kProportionSlack = 0.005;
/// A time from another clock, with its own noise and overhead, is at least so well correlated.
constexpr double kLeastCorrelation = 0.98;
/// By how much the error may grow, beyond doubling, when a suspect column is left out.
constexpr double kIndexMargin = 0.0025;
constexpr double kTimeMargin = 0.05;

/// "time" and "us" of "time_us", "timeUs" or "time(us)", in small letters.
std::vector<std::string> wordsOf(std::string_view name) {
  std::string spaced;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool isGap = byte < 0x80 && std::isalpha(byte) == 0;
    if ((isGap || std::isupper(byte) != 0) && !spaced.empty() && !spaced.ends_with(' ')) {
      spaced += ' ';
    }
    spaced.append(isGap ? 0 : 1, letter);
  }
  std::vector<std::string> words;
  for (const std::string_view word : split(trimmed(spaced), ' ')) {
    words.push_back(lowercase(word));
  }
  return words;
}

bool isAmong(std::string_view word, std::span<const std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool areWhole(const Column& values) {
  return std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
}

/// Whether it goes up by one from each row to the next, or with the lines of the file, which may
/// have other vertices between. It may start again in each file.
bool countsRows(const Sample& sample, const Column& values) {
  bool byRow = true;
  bool byLine = true;
  for (std::size_t i = 1; i != sample.size(); ++i) {
    if (sample[i]->file == sample[i - 1]->file) {
      const double rise = values[i] - values[i - 1];
      byRow &= rise == 1;
      byLine &= rise == static_cast<double>(sample[i]->line - sample[i - 1]->line);
    }
  }
  return byRow || byLine;
}

double correlationOf(const Column& one, const Column& other) {
  const auto centred = [](Column values) {
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    std::ranges::for_each(values, [&](double& value) { value -= mean; });
    return values;
  };
  const auto dot = [](const Column& a, const Column& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const Column a = centred(one);
  const Column b = centred(other);
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

/// The place of the last decimal digit that any of them has.
double resolutionOf(const Column& values) {
  double scale = 1;
  for (const double value : values) {
    while (std::abs(value * scale - std::round(value * scale)) > 1e-9 * std::abs(value * scale)) {
      scale *= 10;
    }
  }
  return 1 / scale;
}

bool isProportional(const Column& values, const Column& cycles) {
  const double ratio = std::accumulate(values.begin(), values.end(), 0.0) /
                       std::accumulate(cycles.begin(), cycles.end(), 0.0);
  // A small whole number is a count, not a time that was rounded.
  const double rounding = areWhole(values) && ratio < 0.1 ? 0 : resolutionOf(values) / 2;
  return std::equal(values.begin(), values.end(), cycles.begin(), [&](double value, double each) {
    return std::abs(value - ratio * each) <= kProportionSlack * ratio * each + rounding;
  });
}

std::optional<Suspect> suspectIn(const Sample& sample, const std::string& field) {
  using Kind = Suspect::Kind;
  using Signs = Suspect::Signs;
  Column values;
  Column cycles;
  for (const Measurement* measurement : sample) {
    values.push_back(valueIn(*measurement, field).real());
    cycles.push_back(measurement->cycles);
  }
  const std::vector<std::string> words = wordsOf(field);
  const std::string last = words.empty() ? "" : words.back();
  const bool isWhole = areWhole(values);
  const bool counts = isWhole && countsRows(sample, values);
  // A table that was sorted or filtered keeps its index, out of order.
  const bool isUnique = isWhole && std::set(values.begin(), values.end()).size() == values.size();
  if ((counts || isUnique) && isAmong(last, kIndexWords)) {
    return Suspect{field, Kind::RowIndex, counts ? Signs::Certain : Signs::NamedOrFractional};
  }
  if (counts) {
    return Suspect{field, Kind::RowIndex, Signs::Counts};
  }
  // A lone "s" is as often a size.
  const bool hasUnit = isAmong(last, kTimeUnits) && (field != "s" || !isWhole);
  const bool isNamed = hasUnit || std::ranges::any_of(words, [](const auto& word) {
                         return isAmong(word, kTimeWords);
                       });
  const bool follows = correlationOf(values, cycles) > kLeastCorrelation;
  if (!follows || !(isNamed || isProportional(values, cycles))) {
    return std::nullopt;
  }
  if (hasUnit || (isNamed && !isWhole)) {
    return Suspect{field, Kind::Time, Signs::Certain};
  }
  return Suspect{field, Kind::Time,
                 isNamed || !isWhole ? Signs::NamedOrFractional : Signs::Proportional};
}

} // namespace

bool Suspect::isNeeded(double errorWithout, double errorWith) const {
  return errorWithout > 2 * errorWith + (kind == Kind::RowIndex ? kIndexMargin : kTimeMargin);
}

std::string Suspect::warning(bool isUsed) const {
  return fmt::format("the column {} looks like {}, {}", inQuotes(field),
                     kind == Kind::RowIndex ? "the row's index" : "the time in another unit",
                     isUsed ? "but nothing else explains the cycles; delete it if it is no input"
                            : "so the formula does not use it");
}

std::vector<Suspect> suspectsIn(const Sample& sample, const Dataset& data) {
  std::vector<Suspect> suspects;
  bool anyClear = false;
  for (const Quantity& quantity : data.quantities) {
    if (quantity.source != Quantity::Source::Field || !quantity.varies) {
      continue;
    }
    const auto& [field, reading, hasDefault] = quantity.formula.inputs().front();
    const std::optional<Suspect> suspect =
        reading == formula::Reading::Itself ? suspectIn(sample, field) : std::nullopt;
    if (suspect) {
      suspects.push_back(*suspect);
    }
    anyClear |= !suspect;
  }
  if (!anyClear) { // Then the sizes were 1, 2, 3, or the cycles are in proportion to them.
    const auto input =
        std::min_element(suspects.begin(), suspects.end(),
                         [](const Suspect& a, const Suspect& b) { return a.signs < b.signs; });
    if (input != suspects.end() && input->signs != Suspect::Signs::Certain) {
      suspects.erase(input);
    }
  }
  return suspects;
}

} // namespace vcost::calibration
