#include "xla/collective.hpp"

#include "vcost/error.hpp"
#include "xla/collective_table.hpp"
#include "xla/device_keys.hpp"
#include "xla/element_type.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <mutex>

namespace vcost::xla {
namespace {

enum class Collective : std::uint8_t { AllReduce, AllGather, ReduceScatter, AllToAll, Permute };

std::string_view spelling(Collective collective) {
  constexpr std::array<std::string_view, 5> kOpcodes{"all-reduce", "all-gather", "reduce-scatter",
                                                     "all-to-all", "collective-permute"};
  return kOpcodes[static_cast<std::size_t>(collective)];
}

/// The share of the data that each device sends, in one pass: all but its own part. All-reduce
/// makes two passes whatever the group, so they cancel in a ratio.
double shareSent(std::uint64_t devices) { return 1 - 1 / static_cast<double>(devices); }

struct CollectiveQuery {
  Collective opcode;
  std::string_view type;
  GroupShape shape;
  std::uint64_t bytes;
};

/// The rows that answer a query, and how they differ from it.
struct CollectiveMatch {
  const CollectiveSeries* series;
  std::string_view device; ///< The table's key.
  bool otherCard;
  bool otherType;
  bool otherShape;

  [[nodiscard]] bool isExact() const { return !otherCard && !otherType && !otherShape; }
};

/// The size at which the matched rows put as much on each link as the query does.
double equivalentBytes(const CollectiveQuery& query, const CollectiveMatch& match) {
  const std::uint64_t asked = query.shape.devicesPerGroup;
  const std::uint64_t measured = match.series->shape.devicesPerGroup;
  const double scale = asked == measured || query.opcode == Collective::Permute
                           ? 1
                           : shareSent(asked) / shareSent(measured);
  return static_cast<double>(query.bytes) * scale;
}

std::string_view placeOn(const TransferCurve& curve, double bytes) {
  if (bytes < static_cast<double>(curve.fewestBytes())) {
    return "below them, at their latency floor";
  }
  return bytes > static_cast<double>(curve.mostBytes())
             ? "above them, at the bandwidth of the largest"
             : "within them, on a rising curve through their times";
}

[[gnu::cold, gnu::noinline]] void explainCollective(Explanation& explanation,
                                                    const CollectiveQuery& query,
                                                    const CollectiveMatch& match, bool isOnRow) {
  const auto& [type, shape, patterns, curve] = *match.series;
  const double bytes = equivalentBytes(query, match);
  explanation.notes.push_back(
      fmt::format("{} has {} rows for {}x{} devices from {} to {} bytes; this is {}", match.device,
                  type, shape.groups, shape.devicesPerGroup, curve.fewestBytes(), curve.mostBytes(),
                  isOnRow ? "one of them" : placeOn(curve, bytes)));
  if (patterns.front().empty() && patterns.size() > 1) {
    explanation.notes.push_back(
        fmt::format("the rows for groups of consecutive devices count, not those for: {}",
                    fmt::join(patterns.begin() + 1, patterns.end(), "; ")));
  } else if (!patterns.front().empty()) {
    explanation.notes.push_back(fmt::format(
        "{}: {}",
        patterns.size() > 1 ? "at each size, the slowest pattern counts" : "their pattern",
        fmt::join(patterns, "; ")));
  }

  if (match.otherCard) {
    explanation.warnings.push_back(
        fmt::format("the table has no {} rows for this card, so those of {} stand in",
                    spelling(query.opcode), match.device));
  }
  if (match.otherType) {
    explanation.warnings.push_back(
        fmt::format("the table has no {} rows for these groups, so its {} rows stand in, byte for "
                    "byte",
                    query.type, type));
  }
  if (match.otherShape) {
    explanation.warnings.push_back(fmt::format(
        "the table has no rows for {}x{} devices, so those for {}x{} stand in, scaled by what each "
        "device sends; the links and the latency are taken to be the same",
        query.shape.groups, query.shape.devicesPerGroup, shape.groups, shape.devicesPerGroup));
  }
}

/// Indexes the rows on first use, so that other families do not wait for it.
class CollectiveModel {
public:
  explicit CollectiveModel(std::shared_ptr<const Tables> tables) : tables_(std::move(tables)) {}

  [[nodiscard]] CollectiveMatch match(const CollectiveQuery& query, const Target& target) const {
    const auto& keys = target.view<DeviceKeys>();
    for (const std::string_view key : keys) {
      const auto table = byDevice().find(key);
      if (table == byDevice().end()) {
        continue;
      }
      if (const auto* series =
              table->second.closest(spelling(query.opcode), query.type, query.shape)) {
        return {.series = series,
                .device = table->first,
                .otherCard = keys.isBorrowed(key),
                .otherType = series->type != query.type,
                .otherShape = series->shape != query.shape};
      }
    }
    throwNoRows(query.opcode, target);
  }

private:
  [[gnu::noinline]] const CollectiveTable::ByDevice& byDevice() const {
    std::call_once(indexed_, [this] {
      if (tables_ != nullptr) {
        byDevice_ = CollectiveTable::index(tables_->collectives);
      }
    });
    return byDevice_;
  }

  /// What is loaded instead, for a message.
  [[nodiscard]] std::string loadedFor(const Target& target) const {
    for (const std::string_view key : target.view<DeviceKeys>()) {
      if (const auto table = byDevice().find(key); table != byDevice().end()) {
        return fmt::format("{} has only {}", key, fmt::join(table->second.opcodes(), ", "));
      }
    }
    std::vector<std::string> devices;
    for (const auto& [device, table] : byDevice()) {
      devices.push_back(device);
    }
    return devices.empty() ? "no collective table is loaded"
                           : fmt::format("there are rows only for {}", fmt::join(devices, ", "));
  }

  [[noreturn, gnu::cold, gnu::noinline]] void throwNoRows(Collective opcode,
                                                          const Target& target) const {
    throw Error(
        ErrorCode::BadInput,
        vcost::Message{fmt::format("needs measurements of {} on {}, and {}; load such rows with ",
                                   spelling(opcode), target.architecture(), loadedFor(target)),
                       Hint{"profiles"},
                       " (XLA's default_collective_perf_table.txtpb has them for sm_90, sm_100, "
                       "sm_103 and gfx950)"},
        "profiles");
  }

  std::shared_ptr<const Tables> tables_;
  mutable std::once_flag indexed_;
  mutable CollectiveTable::ByDevice byDevice_;
};

Estimate estimateCollective(const CollectiveModel& model, const Vertex& v, const Target& target,
                            Collective opcode, ElementType type) {
  const CollectiveQuery query{
      .opcode = opcode,
      .type = spelling(type),
      .shape = {v.number("groups").value(), v.number("devicesPerGroup").value()},
      .bytes = v.number("bytes").value()};
  const CollectiveMatch match = model.match(query, target);
  const TransferCurve& curve = match.series->curve;
  const std::optional<double> measured =
      query.shape.devicesPerGroup != match.series->shape.devicesPerGroup
          ? std::nullopt
          : curve.measured(query.bytes);
  if (v.explanation() != nullptr) {
    explainCollective(*v.explanation(), query, match, measured.has_value());
  }

  const double seconds = measured ? *measured : curve.fitted(equivalentBytes(query, match));
  const Count cycles = std::max<Count>(1, Count::round(seconds * target.clockHz()));
  if (!match.isExact()) {
    return {.cycles = cycles, .fidelity = Fidelity::Rough};
  }
  return {.cycles = cycles, .fidelity = measured ? Fidelity::Measured : Fidelity::Fitted};
}

FieldSpecs collectiveFields(const Arguments& arguments) {
  const auto opcode = arguments[0].as<Collective>();
  const std::string_view array = opcode == Collective::ReduceScatter ? "input" : "result";
  FieldSpecs fields{field::number("bytes", fmt::format("Bytes of the {} on each device", array))
                        .forExample(4194304)};
  if (opcode == Collective::Permute) {
    fields.push_back(
        field::number("groups", "Pairs of a source and a target").atLeast(1).forExample(2));
    fields.push_back(
        field::number("devicesPerGroup", "Devices in a pair").between(2, 2).byDefault(2));
  } else {
    fields.push_back(
        field::number("groups", "Groups of devices that run it at once").atLeast(1).byDefault(1));
    fields.push_back(
        field::number("devicesPerGroup", "Devices in each group").atLeast(1).forExample(8));
  }
  return fields;
}

Combinations collectiveCombinations() {
  using enum Collective;
  Combinations types = only(ElementType::F32); // First, so that examples use what tables have.
  for (const ElementType type : elementTypes()) {
    if (type != ElementType::F32) {
      types += only(type);
    }
  }
  return oneOf(AllReduce, AllGather, ReduceScatter, AllToAll, Permute) * types;
}

} // namespace

Family collectiveFamily(std::shared_ptr<const Tables> tables) {
  return {
      .name = "xla::Collective",
      .summary = "Communication between GPUs, from a loaded table of measurements",
      .parameters = {"opcode", "type"},
      .combinations = collectiveCombinations,
      .fields = FieldSpecs{},
      .fieldsFor = collectiveFields,
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator =
          [model = std::make_shared<const CollectiveModel>(std::move(tables))](
              const Vertex& v, const Target& target, Collective opcode, ElementType type) {
            return estimateCollective(*model, v, target, opcode, type);
          },
  };
}

} // namespace vcost::xla
