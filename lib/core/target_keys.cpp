#include "core/target_keys.hpp"

#include "core/text.hpp"
#include "vcost/element.hpp"
#include "vcost/error.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace vcost {
namespace {

using Domain = TargetKey::Domain;

constexpr std::size_t kLongestText = 120;
constexpr std::size_t kLongestFreeText = 4096;
constexpr std::size_t kLongestList = 4096;

std::string numberText(double number) {
  return number == std::trunc(number) && std::abs(number) < 1e18 ? fmt::format("{:.0f}", number)
                                                                 : fmt::format("{}", number);
}

/// Whether it can be shown, and saved in JSON, as it is.
bool isPlainText(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, end))) {
      return false;
    }
  }
  return printable(text) == text;
}

bool isShortText(std::string_view text) {
  return !text.empty() && text.size() <= kLongestText && isPlainText(text);
}

bool canBeSaved(const Setting& value) {
  return std::isfinite(value.number) && value.text.size() <= kLongestFreeText &&
         isPlainText(value.text) && value.items.size() <= kLongestList &&
         std::ranges::all_of(value.items, canBeSaved);
}

bool admits(const TargetKey& key, const Setting& setting) {
  if (key.domain == Domain::Any) {
    return canBeSaved(setting);
  }
  if (key.domain == Domain::Text) {
    return setting.kind == Setting::Kind::Text && isShortText(setting.text) &&
           (key.choices.empty() || std::ranges::count(key.choices, setting.text) != 0);
  }
  const double number = setting.number;
  const bool isNumber = setting.kind == Setting::Kind::Number;
  if (key.domain == Domain::Boolean) {
    return setting.kind == Setting::Kind::Boolean || (isNumber && (number == 0 || number == 1));
  }
  if (!isNumber || std::isnan(number) || number < key.least || number > key.most) {
    return false;
  }
  int exponent = 0;
  return key.domain == Domain::Real ||
         (number == std::trunc(number) &&
          (key.domain != Domain::PowerOfTwo || std::frexp(number, &exponent) == 0.5));
}

std::string expectation(const TargetKey& key) {
  const std::string range =
      key.most == std::numeric_limits<double>::max()
          ? fmt::format(", {} or more", numberText(key.least))
          : fmt::format(" from {} to {}", numberText(key.least), numberText(key.most));
  switch (key.domain) {
  case Domain::Whole:
    return "a whole number" + range;
  case Domain::PowerOfTwo:
    return "a power of two" + range;
  case Domain::Real:
    return "a number" + range;
  case Domain::Boolean:
    return "true or false";
  case Domain::Any:
    return fmt::format("a finite number, a boolean, one line of at most {} bytes in UTF-8, or a "
                       "list of at most {} of those",
                       kLongestFreeText, kLongestList);
  case Domain::Text:
    break;
  }
  return key.choices.empty() ? "a short text in UTF-8" : "one of " + join(key.choices, ", ");
}

/// The keys of a group, in the order of the types.
template <typename Spelled> class TypedKeys {
public:
  TypedKeys(std::string_view group, std::size_t types) {
    for (std::size_t i = 0; i != types; ++i) {
      names_.push_back(keyFor(group, static_cast<Spelled>(i)));
    }
    keys_.assign(names_.begin(), names_.end());
  }

  FieldKey operator[](Spelled type) const { return keys_.at(static_cast<std::size_t>(type)); }
  [[nodiscard]] bool contains(std::string_view key) const {
    return std::ranges::find(keys_, key, &FieldKey::name) != keys_.end();
  }

private:
  std::vector<std::string> names_;
  std::vector<FieldKey> keys_;
};

const TypedKeys<Element>& matrixRateKeys() {
  static const TypedKeys<Element> kKeys(kMatrixRateGroup,
                                        static_cast<std::size_t>(Element::F64) + 1);
  return kKeys;
}

const TypedKeys<Type>& vectorWidthKeys() {
  static const TypedKeys<Type> kKeys(kVectorWidthGroup, kTypeCount);
  return kKeys;
}

} // namespace

TargetKey::TargetKey(Domain keyDomain, std::string_view keyName, std::string_view keyMeaning)
    : domain(keyDomain), required(!keyName.ends_with('.')), name(keyName), meaning(keyMeaning) {}

TargetKey&& TargetKey::between(double lowest, double highest) && {
  least = lowest;
  most = highest;
  return std::move(*this);
}

TargetKey&& TargetKey::among(std::vector<std::string> words) && {
  choices = std::move(words);
  return std::move(*this);
}

TargetKey&& TargetKey::optional() && {
  required = false;
  return std::move(*this);
}

FieldKey matrixRateKey(Element type) { return matrixRateKeys()[type]; }

FieldKey vectorWidthKey(Type type) { return vectorWidthKeys()[type]; }

bool isCanonical(std::string_view key) {
  if (key.starts_with(kMatrixRateGroup)) {
    return matrixRateKeys().contains(key) && key != matrixRateKey(Element::Bool).name();
  }
  return !key.starts_with(kVectorWidthGroup) || vectorWidthKeys().contains(key);
}

std::string canonicalKey(std::string_view key) {
  if (isCanonical(key)) {
    return std::string(key);
  }
  if (key.starts_with(kVectorWidthGroup)) {
    if (const std::optional<Type> type = parseType(key.substr(kVectorWidthGroup.size()))) {
      return keyFor(kVectorWidthGroup, *type);
    }
    rejectKey(key, "names no type; write vectorWidth.half, for example");
  }
  // XLA's six-bit floats have a rate, though no network holds them.
  if (key.starts_with(kMatrixRateGroup) && key.substr(kMatrixRateGroup.size()) != "f6") {
    const std::optional<Element> type = parseElement(key.substr(kMatrixRateGroup.size()));
    if (type && type != Element::Bool) {
      return keyFor(kMatrixRateGroup, *type);
    }
    rejectKey(key, "names no type; the types are f64, f32, tf32, f16, bf16, f8, f6, f4, s64, s32, "
                   "s16, s8, s4 and s2");
  }
  return std::string(key);
}

const TargetKey* findKey(std::span<const TargetKey> keys, std::string_view key) {
  if (const auto own = std::ranges::find(keys, key, &TargetKey::name); own != keys.end()) {
    return isGroup(*own) ? nullptr : &*own;
  }
  const auto found = std::ranges::find_if(
      keys, [&](const TargetKey& each) { return isGroup(each) && key.starts_with(each.name); });
  return found == keys.end() ? nullptr : &*found;
}

void checkSetting(const TargetKey& key, const Setting& setting) {
  if (isGroup(key) && !isShortText(setting.key)) {
    rejectKey(setting.key, "must have a short name in UTF-8");
  }
  if (!admits(key, setting)) {
    const bool isText = setting.kind == Setting::Kind::Text;
    rejectKey(setting.key, fmt::format("is {}{}, but it must be {}", isText ? "the text " : "",
                                       inQuotes(valueText(setting)), expectation(key)));
  }
}

std::string shownName(const TargetKey& key) { return isGroup(key) ? key.name + "NAME" : key.name; }

void rejectKey(std::string_view key, std::string_view problem) {
  throw Error(ErrorCode::BadTarget, fmt::format("target key {} {}", inQuotes(key), problem), key);
}

std::string valueText(const Setting& setting) {
  switch (setting.kind) {
  case Setting::Kind::Number:
    return numberText(setting.number);
  case Setting::Kind::Boolean:
    return setting.number == 0 ? "false" : "true";
  case Setting::Kind::Text:
    return setting.text;
  case Setting::Kind::List:
    break;
  }
  std::vector<std::string> items(setting.items.size());
  std::ranges::transform(setting.items, items.begin(), valueText);
  return fmt::format("[{}]", join(items, ","));
}

} // namespace vcost
