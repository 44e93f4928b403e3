#pragma once

#include "vcost/model.hpp"

#include <span>
#include <string>
#include <variant>

namespace vcost::commands {

/// What a request costs.
struct Subject {
  /// It is read once its dimensions are bound: from `bytes`, or else from the file.
  struct Onnx {
    std::optional<std::string> bytes;
  };

  /// A folder or a JSON file is read at once, as a stored graph or else as a config.
  [[nodiscard]] static Subject at(const std::string& path, const model::FamilyChoice& family = {});

  [[nodiscard]] bool isOnnx() const { return std::holds_alternative<Onnx>(contents); }
  [[nodiscard]] bool generates() const {
    return std::holds_alternative<model::LanguageModel>(contents);
  }

  /// Or whatever messages are to call it.
  std::string path;
  std::variant<Onnx, model::Network, model::LanguageModel> contents = Onnx();
};

/// For a request that names none.
[[nodiscard]] Target usualTarget(std::span<const Subject> subjects);

} // namespace vcost::commands
