#pragma once

// A family of models says how their configs are read (docs/formats.md).

#include "frontends/transformer/expression.hpp"

#include <map>

namespace vcost::model::transformer {

/// One of a file's families, with those that it is based on. It refers to the documents.
class Family {
public:
  /// `own` is a user's family file, which comes before the built-in one. Nothing if neither has it.
  [[nodiscard]] static std::optional<Family> named(std::string_view name,
                                                   std::optional<io::Json> own);
  [[nodiscard]] static std::vector<std::string> builtinNames();
  /// Throws BadInput unless it is a family file, with no mistake in any family.
  static void check(io::Json document);

  using Members = std::map<std::string_view, io::Json>;

  Members defaults; ///< By the key of a config.
  Members model;    ///< The expression of each property.
  Members names;    ///< What checkpoints call each matrix.
  std::optional<io::Json> layerTypes;
};

/// A family's properties, for one config.
class Properties {
public:
  /// `text` is the config of the text model, which `outer` may hold.
  Properties(const Family& family, io::Json outer, io::Json text);

  /// What follows is of this layer.
  void setLayer(std::uint64_t index);

  [[nodiscard]] Datum operator[](std::string_view name);
  /// These throw BadInput, and name the config's key. None is zero, if that is allowed.
  [[nodiscard]] Count size(std::string_view name, std::uint64_t most = kLargestSize);
  [[nodiscard]] Count sizeOrZero(std::string_view name, std::uint64_t most = kLargestSize);
  [[nodiscard]] bool flag(std::string_view name);
  /// The position of its text among the choices.
  [[nodiscard]] std::size_t choice(std::string_view name,
                                   std::initializer_list<std::string_view> choices);

private:
  static constexpr std::uint64_t kLargestSize = std::uint64_t{1} << 24;

  struct Known {
    std::optional<Datum> value{};
    std::optional<Expression> expression{};
    bool isOfLayer = false;
    bool isOpen = false;
  };

  /// An error that names no key of the config names the property.
  [[nodiscard]] Datum evaluate(std::string_view name, const Expression& expression);
  [[nodiscard]] Datum key(std::string_view name) const;

  const Family* family_;
  io::Json outer_;
  io::Json text_;
  std::map<std::string_view, Known> known_;
  std::optional<double> layer_;
  bool readsLayer_ = false;
  std::size_t depth_ = 0;
};

} // namespace vcost::model::transformer
