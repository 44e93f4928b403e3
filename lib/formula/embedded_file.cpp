// An estimator file that is part of a program, which pays for a formula only when it uses it.

#include "formula/entry_estimator.hpp"
#include "formula/entry_family.hpp"
#include "formula/entry_reader.hpp"
#include "io/enumerator.hpp"
#include "vcost/fit.hpp"

#include <mutex>
#include <unordered_map>
#include <utility>

namespace vcost::formula {
namespace {

struct ParsedFile {
  explicit ParsedFile(std::string_view text) : document(parser.parse(text)) {}

  io::JsonParser parser;
  io::Json document;
};

/// The vertices of one member of the file's "estimators".
class DeferredEntries {
public:
  DeferredEntries(std::shared_ptr<const ParsedFile> file, io::Json json)
      : file_(std::move(file)), json_(json) {}

  struct Compiled {
    FieldSpecs fields;
    EntryEstimator estimator;
  };

  [[nodiscard]] const Compiled& of(const std::string& vertex) const {
    std::call_once(listing_, [&] {
      for (const VertexName& name : verticesOf(json_)) {
        slots_[name.text()].name = name;
      }
    });
    Slot& slot = slots_.at(vertex);
    std::call_once(slot.compiling, [&] {
      Entry entry = EntryReader(file_->document).read(json_, slot.name);
      FieldSpecs fields = familyOf(entry, std::nullopt).fields.value_or(FieldSpecs());
      slot.compiled = std::make_unique<const Compiled>(
          Compiled{std::move(fields), EntryEstimator(std::move(entry), false)});
    });
    return *slot.compiled;
  }

private:
  struct Slot {
    VertexName name;
    std::once_flag compiling;
    std::unique_ptr<const Compiled> compiled;
  };

  std::shared_ptr<const ParsedFile> file_;
  io::Json json_;
  mutable std::once_flag listing_;
  mutable std::unordered_map<std::string, Slot> slots_;
};

Family deferredFamily(const std::shared_ptr<const ParsedFile>& file, io::Json json) {
  const auto entries = std::make_shared<const DeferredEntries>(file, json);
  const VertexName pattern = VertexName::parse(json.at("vertex").string());
  Family family{.name = pattern.family,
                .summary = std::string(json.at("summary").string()),
                .parameters = parametersOf(json),
                .runsOn = readEnumerator(json.at("runsOn"), RunsOn::Device),
                .fidelity = readEnumerator(json.at("fidelity"), Fidelity::Placeholder)};
  family.combinations = [file, json] {
    std::vector<Arguments> lists;
    for (VertexName& name : verticesOf(json)) {
      lists.push_back(std::move(name.arguments));
    }
    return Combinations(std::move(lists));
  };
  family.fieldsFor = [entries, name = pattern.family](const Arguments& arguments) {
    return entries->of(VertexName{name, arguments}.text()).fields;
  };
  family.estimator = [entries](const Vertex& vertex, const Target& target) {
    return entries->of(vertex.name()).estimator(vertex, target);
  };
  return family;
}

} // namespace
} // namespace vcost::formula

void vcost::fit::addEmbeddedEstimators(Registry& registry, std::string_view text) {
  const auto file = std::make_shared<const formula::ParsedFile>(text);
  for (const io::Json json : file->document.at("estimators").array()) {
    registry.add(formula::deferredFamily(file, json));
  }
}
