#include "frontends/onnx/import/expression.hpp"

#include "core/text.hpp"

#include <charconv>
#include <cmath>
#include <limits>

namespace vcost::model {
namespace {

constexpr double kNoExtent = std::numeric_limits<double>::quiet_NaN();

/// Evaluates as it reads. This is the arithmetic that SymPy prints, with Python's "//" and "%".
class ExtentReader {
public:
  ExtentReader(std::string_view text, const ExtentByName& valueOf)
      : rest_(text), valueOf_(&valueOf) {}

  /// Nothing if the text is not arithmetic, and kNoExtent if a term has no value.
  std::optional<double> whole() {
    constexpr std::size_t kLongest = 256; // This bounds the recursion.
    if (rest_.size() > kLongest) {
      return std::nullopt;
    }
    const double value = sum();
    return isSound_ && trimmed(rest_).empty() ? std::optional(value) : std::nullopt;
  }

private:
  bool takes(std::string_view token) {
    rest_ = trimmed(rest_);
    const bool isNext = rest_.starts_with(token);
    rest_.remove_prefix(isNext ? token.size() : 0);
    return isNext;
  }

  double sum() {
    double value = product();
    while (true) {
      if (takes("+")) {
        value += product();
      } else if (takes("-")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    double value = factor();
    while (true) {
      if (takes("*")) {
        value *= factor();
      } else if (takes("//")) {
        value = std::floor(value / factor());
      } else if (takes("/")) {
        value /= factor();
      } else if (takes("%")) {
        const double divisor = factor();
        value -= divisor * std::floor(value / divisor);
      } else {
        return value;
      }
    }
  }

  double factor() {
    if (takes("-")) {
      return -factor();
    }
    const double base = atom();
    return takes("**") ? std::pow(base, factor()) : base;
  }

  double atom() {
    const std::string word = nextWord();
    if (takes("(")) {
      const double value = call(lowercase(word), sum());
      isSound_ = takes(")") && isSound_;
      return value;
    }
    isSound_ = isSound_ && !word.empty();
    std::uint64_t number = 0;
    const auto [stop, failure] = std::from_chars(word.data(), word.data() + word.size(), number);
    const auto value =
        failure == std::errc() && stop == word.data() + word.size() ? number : (*valueOf_)(word);
    return value ? static_cast<double>(*value) : kNoExtent;
  }

  /// Plain brackets have no name.
  double call(std::string_view name, double value) {
    while ((name == "min" || name == "max") && takes(",")) {
      const double other = sum();
      value = std::isnan(other) || (name == "min" ? other < value : other > value) ? other : value;
    }
    if (name == "floor" || name == "ceil" || name == "ceiling") {
      return name == "floor" ? std::floor(value) : std::ceil(value);
    }
    isSound_ = isSound_ && (name.empty() || name == "min" || name == "max");
    return value;
  }

  std::string nextWord() {
    rest_ = trimmed(rest_);
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" +-*/%(),"));
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  std::string_view rest_;
  const ExtentByName* valueOf_;
  bool isSound_ = true;
};

} // namespace

std::vector<std::string> termsOf(std::string_view text) {
  std::vector<std::string> terms;
  const ExtentByName note = [&](const std::string& name) {
    terms.push_back(name);
    return std::nullopt;
  };
  return ExtentReader(text, note).whole() ? terms : std::vector<std::string>();
}

std::optional<std::uint64_t> evaluateExtent(std::string_view text, const ExtentByName& valueOf) {
  const double value = ExtentReader(text, valueOf).whole().value_or(kNoExtent);
  return value >= 0 && value < 0x1p53 ? std::optional(static_cast<std::uint64_t>(value))
                                      : std::nullopt;
}

} // namespace vcost::model
