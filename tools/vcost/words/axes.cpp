#include "words/axes.hpp"

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "io/target_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::cli {
namespace {

constexpr std::string_view kDigits = "0123456789";

[[noreturn]] void rejectRange(std::string_view name, std::string_view range,
                              std::string_view advice) {
  throw Error(ErrorCode::BadInput,
              fmt::format("the range {} of {} {}", inQuotes(range), inQuotes(name), advice), name);
}

/// Also true of "1-10" and "1..10", so that they get advice.
bool isMeantAsRange(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of(kDigits), text.size());
  const std::string_view rest = text.substr(digits);
  return text.find(':') != std::string_view::npos ||
         (digits != 0 && (rest.starts_with('-') || rest.starts_with("..")));
}

commands::Axis expandRange(std::string_view name, std::string_view range, std::size_t mostPoints) {
  const auto require = [&](bool holds, std::string_view advice) {
    if (!holds) {
      rejectRange(name, range, advice);
    }
  };
  const auto whole = [&](std::string_view text) {
    const std::optional<ValueView> number = io::parseNumber(trimmed(text));
    require(number && number->kind() == ValueView::Kind::Unsigned,
            "must be whole numbers, as in 1:100, 0:100:10 or 1:1024:x2");
    return number.value_or(0).size();
  };
  const std::vector<std::string_view> parts = split(range, ':');
  require(parts.size() == 2 || parts.size() == 3,
          "must have the form FIRST:LAST or FIRST:LAST:STEP");
  const bool geometric = parts.size() == 3 && parts[2].starts_with('x');
  const std::uint64_t first = whole(parts[0]);
  const std::uint64_t last = whole(parts[1]);
  const std::uint64_t step = parts.size() == 3 ? whole(parts[2].substr(geometric ? 1 : 0)) : 1;
  require(first <= last, "must not end below its start");
  require(geometric ? step > 1 && first > 0 : step > 0, "never advances");
  commands::checkSweepSize(geometric ? 0 : (last - first) / step, mostPoints);
  if (!geometric) {
    return {std::string(name), {first, step, (last - first) / step + 1}};
  }
  io::JsonBuilder list;
  list.key(name).beginArray();
  for (std::uint64_t value = first;; value *= step) {
    list.scalar(value);
    if (value > last / step) {
      return commands::Axis(std::move(list.endArray()), {}, true);
    }
  }
}

void addWord(io::JsonBuilder& document, std::string_view word) {
  word = trimmed(word);
  if (const std::optional<ValueView> number = io::parseNumber(word)) {
    document.scalar(*number);
  } else if (equalsIgnoringCase(word, "true") || equalsIgnoringCase(word, "false")) {
    document.scalar(equalsIgnoringCase(word, "true"));
  } else {
    document.text(word);
  }
}

/// Whether the value of a target key is a text that may hold a comma or a colon.
bool isOneText(std::string_view key, std::string_view text) {
  const bool startsWithDigit = text.find_first_of(kDigits) == 0;
  return key == "name" || key == "architecture" ||
         (!startsWithDigit && !text.starts_with('[') && text.find(':') != std::string_view::npos);
}

} // namespace

GridReader::GridReader(std::vector<Target> targets, const std::vector<std::string>& settings,
                       std::size_t mostPoints)
    : grid_{.targets = std::move(targets), .mostPoints = mostPoints} {
  for (const std::string& assignment : settings) {
    const auto [key, text] = io::splitAssignment(assignment);
    // As without a sweep, the last word on a key stands.
    std::erase_if(grid_.settings,
                  [name = key](const commands::Axis& earlier) { return earlier.name() == name; });
    io::JsonBuilder one;
    one.key(key).beginArray();
    if (isOneText(key, text)) {
      grid_.settings.emplace_back(one.text(text).endArray());
    } else if (text.starts_with('[')) {
      static_cast<void>(io::parseSetting(assignment)); // Its errors name the key.
      grid_.settings.emplace_back(one.copy(io::JsonParser().parse(text)).endArray());
    } else {
      grid_.settings.push_back(read(key, text, Commas::Separate, addWord));
    }
  }
}

void GridReader::add(std::string_view name, std::string_view text, Commas commas,
                     const AddValue& addValue) {
  if (std::ranges::count(grid_.axes, name, &commands::Axis::name) != 0) {
    throw Error(ErrorCode::BadInput, inQuotes(name) + " is given twice", name);
  }
  grid_.axes.push_back(read(name, text, commas, addValue ? addValue : addWords));
}

commands::Axis GridReader::read(std::string_view name, std::string_view text, Commas commas,
                                const AddValue& addValue) const {
  rejectThousands(name, text);
  const auto listed = [&] {
    const bool isOne = commas == Commas::MakeList || text.starts_with('[');
    io::JsonBuilder list;
    list.key(name).beginArray();
    std::vector<std::string> labels;
    for (const std::string_view word : isOne ? std::vector{text} : split(text, ',')) {
      addValue(list, labels.emplace_back(trimmed(word)));
    }
    return commands::Axis(std::move(list.endArray()), std::move(labels));
  };
  commands::Axis axis = isMeantAsRange(text) ? expandRange(name, text, grid_.mostPoints) : listed();
  commands::checkSweepSize(grid_.size() * axis.size(), grid_.mostPoints);
  return axis;
}

void addWords(io::JsonBuilder& document, std::string_view text) {
  std::string value(text);
  std::erase_if(value, [](char letter) { return letter == '[' || letter == ']' || letter == '"'; });
  const bool isGrid = value.find_first_not_of("0123456789x") == std::string::npos;
  const std::vector<std::string_view> words = split(value, isGrid ? 'x' : ',');
  if (words.size() == 1 && !text.starts_with('[')) {
    addWord(document, words.front());
    return;
  }
  document.beginArray();
  for (const std::string_view word : words) {
    addWord(document, word);
  }
  document.endArray();
}

void rejectThousands(std::string_view name, std::string_view text) {
  for (std::size_t at = 0; (at = text.find(",0", at)) != std::string_view::npos; at += 2) {
    if (text.substr(at + 2).find_first_of(kDigits) == 0) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("{} is {}, but a comma separates values here; write numbers without "
                              "thousands separators, as in 1024",
                              inQuotes(name), inQuotes(text)),
                  name);
    }
  }
}

} // namespace vcost::cli
