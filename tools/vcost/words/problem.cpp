#include "words/problem.hpp"

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "io/json_builder.hpp"
#include "machines/ipu/planner/problem_json.hpp"

namespace vcost::cli {
namespace {

void addWord(io::JsonBuilder& keys, std::string_view word) {
  word = trimmed(word);
  if (const std::optional<ValueView> number = io::parseNumber(word)) {
    keys.scalar(*number);
  } else if (word == "true" || word == "false") {
    keys.scalar(word == "true");
  } else {
    keys.text(word);
  }
}

void addWords(io::JsonBuilder& keys, std::string_view typed) {
  std::string value(typed);
  std::erase_if(value, [](char letter) { return letter == '[' || letter == ']' || letter == '"'; });
  const bool isGrid = value.find_first_not_of("0123456789x") == std::string::npos;
  const std::vector<std::string_view> words = split(value, isGrid ? 'x' : ',');
  if (words.size() == 1 && !typed.starts_with('[')) {
    addWord(keys, words.front());
    return;
  }
  keys.beginArray();
  for (const std::string_view word : words) {
    addWord(keys, word);
  }
  keys.endArray();
}

} // namespace

planner::Problem parseProblem(std::string_view operation,
                              const std::vector<std::string>& assignments) {
  io::JsonBuilder keys;
  keys.beginObject().key("op").text(operation);
  for (const std::string& assignment : assignments) {
    const auto [key, typed] = io::splitAssignment(assignment);
    if (key == "target") {
      throw Error(ErrorCode::BadInput, "name the target with --target", key);
    }
    addWords(keys.key(key), typed);
  }
  return planner::readProblem(keys.endObject().root());
}

} // namespace vcost::cli
