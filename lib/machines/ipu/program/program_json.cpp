#include "machines/ipu/program/program_json.hpp"

#include "core/text.hpp"
#include "io/enumerator.hpp"
#include "io/field_reader.hpp"
#include "io/json_writer.hpp"
#include "io/target_file.hpp"

#include <fmt/core.h>

#include <array>

namespace vcost::graph {
namespace {

using io::Json;

constexpr std::uint64_t kProgramFormatVersion = 1;
constexpr std::array<std::string_view, 3> kCopyPatterns{"contiguous", "gather", "transpose"};

class ProgramReader {
public:
  explicit ProgramReader(const IpuTarget& ipu) : allTiles_{0, ipu.tiles.value()} {}

  [[nodiscard]] Program steps(Json list) const {
    Program program;
    for (const Json each : list.array()) {
      try {
        program.push_back(step(each));
      } catch (const Error& error) {
        throw error.within(fmt::format("steps[{}]", program.size()));
      }
    }
    return program;
  }

private:
  [[nodiscard]] Step step(Json json) const {
    const std::string name(json.find("name") ? json.at("name").string() : "");
    if (const auto count = json.find("repeat")) {
      json.allowOnly({"name", "note", "repeat", "steps"});
      return Repeat{name, count->count(), steps(json.at("steps"))};
    }
    if (json.find("compute")) {
      return ComputeSet{name, items(json, "compute", &ProgramReader::vertex)};
    }
    if (json.find("exchange")) {
      return Exchange{name, items(json, "exchange", &ProgramReader::transfer)};
    }
    if (json.find("copy")) {
      return Copy{name, items(json, "copy", &ProgramReader::copy)};
    }
    json.allowOnly({"name", "note", "compute", "exchange", "copy", "repeat", "steps"});
    json.reject("a list of steps that each have one of compute, exchange, copy and repeat");
  }

  template <typename Item>
  [[nodiscard]] std::vector<Item> items(Json json, std::string_view key,
                                        Item (ProgramReader::*read)(Json) const) const {
    json.allowOnly({"name", "note", key});
    std::vector<Item> all;
    all.reserve(json.at(key).size());
    for (const Json item : json.at(key).array()) {
      try {
        all.push_back((this->*read)(item));
      } catch (const Error& error) {
        throw error.within(fmt::format("{}[{}]", key, all.size()));
      }
    }
    return all;
  }

  [[nodiscard]] Tiles tiles(Json item) const {
    if (const auto tile = item.find("tile")) {
      if (item.find("tiles")) {
        throw Error(ErrorCode::BadInput, "give 'tile' or 'tiles', not both", "tiles");
      }
      return {tile->count(), 1};
    }
    const Json range = item.at("tiles");
    if (equalsIgnoringCase(trimmed(range.literal()), "all")) {
      return allTiles_;
    }
    if (!range.is(io::JsonKind::Object)) {
      range.reject(R"("all" or a range, such as {"first":0,"count":8}; for one, write "tile")");
    }
    range.allowOnly({"first", "count"});
    return {range.countOr("first", 0), range.at("count").count()};
  }

  [[nodiscard]] PlacedVertex statedVertex(Json json) const {
    json.allowOnly(
        {"cycles", "flops", "runsOn", "fidelity", "vertex", "tile", "tiles", "copies", "note"});
    Result stated{.cycles = json.at("cycles").count(), .flops = json.countOr("flops", 0)};
    if (const auto runsOn = json.find("runsOn")) {
      stated.runsOn = io::readEnumerator(*runsOn, RunsOn::Worker);
    }
    if (const auto fidelity = json.find("fidelity")) {
      stated.fidelity = io::readEnumerator(*fidelity, Fidelity::Placeholder);
    }
    const std::string label(json.find("vertex") ? json.at("vertex").string() : "");
    return {label, {}, tiles(json), json.countOr("copies", 1), stated};
  }

  [[nodiscard]] PlacedVertex vertex(Json json) const {
    if (json.find("cycles") || json.find("flops") || json.find("runsOn") || json.find("fidelity")) {
      return statedVertex(json);
    }
    json.allowOnly({"vertex", "fields", "layouts", "cycles", "tile", "tiles", "copies", "note"});
    PlacedVertex placed{
        std::string(json.at("vertex").string()), {}, tiles(json), json.countOr("copies", 1)};
    io::readFields(json.find("fields"), json.find("layouts"), placed.fields);
    return placed;
  }

  [[nodiscard]] Transfer transfer(Json json) const {
    json.allowOnly({"tile", "tiles", "sent", "received", "receivedJointly", "note"});
    return {tiles(json), json.countOr("sent", 0), json.countOr("received", 0),
            json.countOr("receivedJointly", 0)};
  }

  [[nodiscard]] TileCopy copy(Json json) const {
    json.allowOnly({"tile", "tiles", "bytes", "pattern", "note"});
    const std::optional<Json> pattern = json.find("pattern");
    for (std::size_t i = 0; i != kCopyPatterns.size(); ++i) {
      if (!pattern || equalsIgnoringCase(trimmed(pattern->string()), kCopyPatterns[i])) {
        return {tiles(json), json.at("bytes").count(), static_cast<CopyPattern>(i)};
      }
    }
    json.at("pattern").reject("contiguous, gather or transpose");
  }

  Tiles allTiles_;
};

class ProgramWriter {
public:
  explicit ProgramWriter(io::JsonWriter& json) : json_(&json) {}

  void steps(const Program& program) {
    json_->key("steps").beginArray();
    for (const Step& step : program) {
      std::visit(
          [&](const auto& each) { json_->beginObject().member("name", each.name), write(each); },
          step);
      json_->endObject();
    }
    json_->endArray();
  }

private:
  template <typename Item> void items(std::string_view key, const std::vector<Item>& all) {
    json_->key(key).beginArray();
    for (const Item& item : all) {
      json_->beginObject().key("tiles").beginObject().member("first", item.tiles.first);
      json_->member("count", item.tiles.count).endObject();
      write(item);
      json_->endObject();
    }
    json_->endArray();
  }

  void write(const ComputeSet& set) { items("compute", set.vertices); }
  void write(const Exchange& exchange) { items("exchange", exchange.transfers); }
  void write(const Copy& copy) { items("copy", copy.copies); }
  void write(const Repeat& repeat) {
    json_->member("repeat", repeat.count);
    steps(repeat.body);
  }

  void write(const PlacedVertex& placed) {
    json_->member("vertex", placed.vertex).member("copies", placed.copies);
    if (const std::optional<Result>& stated = placed.stated) {
      json_->member("cycles", stated->cycles).member("flops", stated->flops);
      json_->member("runsOn", spelling(stated->runsOn))
          .member("fidelity", spelling(stated->fidelity));
      return;
    }
    json_->member("fields", placed.fields).key("layouts").beginObject();
    for (const Field& field : placed.fields) {
      if (field.view().layouts().depth() != 0) {
        json_->array(field.name(), io::levelsOf(field.view().layouts()));
      }
    }
    json_->endObject();
  }
  void write(const Transfer& transfer) {
    json_->member("sent", transfer.sent).member("received", transfer.received);
    json_->member("receivedJointly", transfer.receivedJointly);
  }
  void write(const TileCopy& copy) {
    json_->member("bytes", copy.bytes)
        .member("pattern", kCopyPatterns.at(static_cast<std::size_t>(copy.pattern)));
  }

  io::JsonWriter* json_;
};

} // namespace

Program readProgram(Json document, const IpuTarget& ipu) {
  io::checkVersion(document, kProgramFormatVersion);
  document.allowOnly({"version", "target", "steps", "note"});
  return ProgramReader(ipu).steps(document.at("steps"));
}

void writeProgram(io::JsonWriter& json, const Program& program) {
  ProgramWriter(json.beginObject().member("version", kProgramFormatVersion)).steps(program);
  json.endObject();
}

std::string programJson(const Program& program, const Target& target) {
  return io::indented([&](io::JsonWriter& json) {
    io::writeTarget(json.beginObject().member("version", kProgramFormatVersion).key("target"),
                    target);
    ProgramWriter(json).steps(program);
    json.endObject();
  });
}

} // namespace vcost::graph
