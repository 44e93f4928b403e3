#include "io/text.hpp"
#include "vcost/count.hpp"
#include "vcost/error.hpp"
#include "xla/element_type.hpp"
#include "xla/profiles/document.hpp"

#include <fmt/core.h>

#include <limits>

namespace vcost::xla {
namespace {

using LineTree = google::protobuf::TextFormat::ParseInfoTree;
template <typename Each> using Numbers = google::protobuf::RepeatedField<Each>;

template <typename Each> Ids idsOf(const Numbers<Each>& numbers) {
  return {numbers.begin(), numbers.end()};
}

std::uint64_t figureOf(std::string_view field, std::int64_t value) {
  if (value < 0) {
    rejectProfile(fmt::format("'{}' is {}, but it cannot be negative", field, value));
  }
  return static_cast<std::uint64_t>(value);
}

/// A number that this schema has no name for may be a type of a later XLA.
std::string typeOfShape(const wire::Shape& shape, Record& record) {
  std::string name = typeNumbered(shape.element_type());
  if (name.empty() && shape.element_type() != wire::PRIMITIVE_TYPE_INVALID) {
    record.obstacle = "is not on an array of a known type";
  }
  return name;
}

Count elementsOf(const wire::Shape& shape) {
  Count elements = 1;
  for (const std::int64_t extent : shape.dimensions()) {
    elements *= figureOf("dimensions", extent);
  }
  return elements;
}

struct DotSide {
  Count batch = 1;
  Count contracted = 1;
  Count free = 1;
};

DotSide sideOfDot(const wire::Shape& shape, const Numbers<std::int64_t>& batchAxes,
                  const Numbers<std::int64_t>& contractedAxes) {
  wire::Shape rest = shape;
  std::set<std::int64_t> taken;
  const auto take = [&](const Numbers<std::int64_t>& axes) {
    Count product = 1;
    for (const std::int64_t axis : axes) {
      if (axis < 0 || axis >= shape.dimensions_size() || !taken.insert(axis).second) {
        rejectProfile(fmt::format(
            "'dot_dimension_numbers' names axis {} twice, or an operand lacks it", axis));
      }
      product *= figureOf("dimensions", shape.dimensions(static_cast<int>(axis)));
      rest.set_dimensions(static_cast<int>(axis), 1);
    }
    return product;
  };
  return {take(batchAxes), take(contractedAxes), elementsOf(rest)};
}

void readDotRow(const wire::InstructionTable::Row& row, Record& record) {
  if (row.operands_size() != 2 || !row.instruction().has_dot_dimension_numbers()) {
    rejectProfile("a dot needs two 'operands' and its 'dot_dimension_numbers'");
  }
  const wire::DotAxes& axes = row.instruction().dot_dimension_numbers();
  const wire::Shape& lhs = row.operands(0).shape();
  const wire::Shape& rhs = row.operands(1).shape();
  const DotSide left =
      sideOfDot(lhs, axes.lhs_batch_dimensions(), axes.lhs_contracting_dimensions());
  const DotSide right =
      sideOfDot(rhs, axes.rhs_batch_dimensions(), axes.rhs_contracting_dimensions());
  if (left.batch != right.batch || left.contracted != right.contracted) {
    rejectProfile("the operands of the dot differ in their batch or contracted extents");
  }
  record.lhs = typeOfShape(lhs, record);
  record.rhs = typeOfShape(rhs, record);
  record.b = left.batch.value();
  record.m = left.free.value();
  record.n = right.free.value();
  record.k = left.contracted.value();
}

DeviceGroups readIotaGroups(const wire::IotaGroups& iota) {
  const Ids grid{iota.num_replica_groups(), iota.num_devices_per_group()};
  const Ids devices =
      transposedIota(iota.iota_reshape_dims().empty() ? grid : idsOf(iota.iota_reshape_dims()),
                     idsOf(iota.iota_transpose_perm()));
  if (devices.size() != deviceCount(grid)) {
    rejectProfile(fmt::format("'iota_reshape_dims' holds {} devices, not {} groups of {}",
                              devices.size(), grid[0], grid[1]));
  }
  return groupsOf(devices, static_cast<std::size_t>(grid[1]));
}

DeviceGroups readMeshGroups(const wire::MeshGroups& groups) {
  const wire::Mesh& mesh = groups.mesh();
  Ids extents;
  for (const wire::Mesh::Axis& axis : mesh.axes()) {
    extents.push_back(axis.size());
  }
  std::vector<MeshAxis> axes;
  for (const wire::MeshGroups::Axis& axis : groups.axes()) {
    const auto& part = axis.sub_axis_info();
    axes.push_back(axis.has_sub_axis_info()
                       ? MeshAxis{axis.mesh_axis_index(), part.pre_size(), part.size()}
                       : MeshAxis{axis.mesh_axis_index(), 1, std::nullopt});
  }
  if (!mesh.device_ids().empty()) {
    return groupsAlong(idsOf(mesh.device_ids()), extents, axes);
  }
  const wire::Mesh::Order& order = mesh.iota_transform();
  return groupsAlong(
      transposedIota(order.reshape_dims().empty() ? extents : idsOf(order.reshape_dims()),
                     idsOf(order.transpose_perm())),
      extents, axes);
}

/// No groups if they are not stated, or differ in size.
DeviceGroups readListedGroups(const google::protobuf::RepeatedPtrField<wire::Group>& groups) {
  Ids devices;
  for (const wire::Group& group : groups) {
    if (group.replica_ids_size() != groups[0].replica_ids_size()) {
      return {};
    }
    devices.insert(devices.end(), group.replica_ids().begin(), group.replica_ids().end());
  }
  return devices.empty()
             ? DeviceGroups()
             : groupsOf(devices, static_cast<std::size_t>(groups[0].replica_ids_size()));
}

DeviceGroups readDeviceGroups(const wire::Instruction& instruction, const Record& record) {
  if (record.permutes()) {
    IdPairs pairs;
    for (const wire::Instruction::Pair& pair : instruction.source_target_pairs()) {
      pairs.emplace_back(pair.source(), pair.target());
    }
    return permutationOf(std::move(pairs));
  }
  if (instruction.has_iota_collective_device_list()) {
    return readIotaGroups(instruction.iota_collective_device_list());
  }
  if (instruction.has_mesh_axes_replica_group_list()) {
    return readMeshGroups(instruction.mesh_axes_replica_group_list());
  }
  const wire::DeviceList& list = instruction.collective_device_list();
  if (list.has_iota_replica_group_list()) {
    return readIotaGroups(list.iota_replica_group_list());
  }
  return readListedGroups(list.replica_groups().empty() ? instruction.replica_groups()
                                                        : list.replica_groups());
}

/// The arrays of a tuple travel together.
Count transferredBytes(const wire::Shape& shape, Record& record) {
  if (shape.element_type() == wire::TUPLE) {
    Count bytes = 0;
    for (const wire::Shape& member : shape.tuple_shapes()) {
      bytes += transferredBytes(member, record);
    }
    return bytes;
  }
  record.type = typeOfShape(shape, record);
  const Count packedBits = figureOf("element_size_in_bits", shape.layout().element_size_in_bits());
  const std::optional<ElementType> type = parseElementType(record.type);
  if (packedBits != 0 || !type) {
    return ceilDiv(elementsOf(shape) * packedBits, 8);
  }
  return elementsOf(shape) * bytesOf(*type, 1);
}

void readCollectiveRow(const wire::Instruction& instruction, Record& record) {
  const wire::Shape* result = &instruction.shape();
  // Except for all-reduce, an asynchronous one's shape is a tuple of the operand and the result.
  if (io::lowercase(instruction.opcode()) != record.opcode && record.opcode != "all-reduce" &&
      result->tuple_shapes_size() > 1) {
    result = &result->tuple_shapes(1);
  }
  record.devices = readDeviceGroups(instruction, record);
  record.bytes = (transferredBytes(*result, record) * record.shards()).value();
  if (record.bytes > std::numeric_limits<std::int64_t>::max()) {
    rejectProfile("the shape is too large: its size does not fit in 64 bits");
  }
  if (record.devices.groups == 0) {
    record.obstacle = "does not name groups of devices of one size";
  }
}

/// Each `readRow` completes `record`, which has its place and device, and adds it to `records`.
void readRow(const wire::InstructionTable::Row& row, Record record, std::vector<Record>& records) {
  record.setOpcode(row.instruction().opcode());
  record.cycles = figureOf("clock_cycles", row.clock_cycles());
  record.flopsPerSecond = figureOf("flops", row.flops());
  record.bytesPerSecond =
      figureOf("network_throughput_bytes_per_sec", row.network_throughput_bytes_per_sec());
  record.fingerprint = row.fingerprint();
  if (record.work() == Record::Work::Collective) {
    readCollectiveRow(row.instruction(), record);
  } else {
    record.type = typeOfShape(row.instruction().shape(), record);
  }
  if (record.work() == Record::Work::Dot) {
    readDotRow(row, record);
  }
  checkRecord(records.emplace_back(std::move(record)));
}

void readRow(const wire::GemmTable::Row& row, Record record, std::vector<Record>& records) {
  record.opcode = "dot";
  record.b = figureOf("b", row.b());
  record.m = figureOf("m", row.m());
  record.n = figureOf("n", row.n());
  record.k = figureOf("k", row.k());
  if (row.flops().empty()) {
    if ((record.b | record.m | record.n | record.k) == 0) {
      rejectProfile("the row is empty");
    }
    record.obstacle = "has no 'flops'";
    checkRecord(records.emplace_back(record));
  }
  for (const wire::GemmTable::Rate& rate : row.flops()) {
    const std::string types = io::lowercase(rate.key());
    const std::size_t times = types.find('x');
    const std::size_t arrow = types.find("->", times);
    if (arrow == std::string::npos) {
      rejectProfile(fmt::format("the key {} must name three types, as in 'bf16xbf16->f32'",
                                io::inQuotes(rate.key())));
    }
    record.lhs = types.substr(0, times);
    record.rhs = types.substr(times + 1, arrow - times - 1);
    record.type = types.substr(arrow + 2);
    record.flopsPerSecond = figureOf("flops", rate.value());
    checkRecord(records.emplace_back(record));
  }
}

/// What a message of type `Parent` holds in `field`; null in a binary file.
template <typename Parent>
const LineTree* linesBelow(const LineTree* parent, const char* field, int index) {
  return parent == nullptr
             ? nullptr
             : parent->GetTreeForNested(Parent::descriptor()->FindFieldByName(field), index);
}

template <typename Table> std::vector<Record> readTable(const Table& table, const LineTree& lines) {
  const auto* rowField = Table::Rows::descriptor()->FindFieldByName("entries");
  std::vector<Record> records;
  for (int block = 0; block != table.entries_size(); ++block) {
    const auto& device = table.entries(block);
    const LineTree* rowLines = linesBelow<typename Table::Device>(
        linesBelow<Table>(&lines, "entries", block), "value", -1);
    for (int row = 0; row != device.value().entries_size(); ++row) {
      const int line = rowLines == nullptr ? -1 : rowLines->GetLocation(rowField, row).line;
      Record record;
      record.device = device.key();
      record.place = line < 0 ? fmt::format("row {} of {}", row + 1, io::inQuotes(device.key()))
                              : fmt::format("line {}", line + 1);
      try {
        readRow(device.value().entries(row), record, records);
      } catch (const Error& error) {
        rejectProfile(fmt::format("{}: {}", record.place,
                                  error.code() == ErrorCode::Overflow
                                      ? "the shape is too large: its size does not fit in 64 bits"
                                      : error.what()));
      }
    }
  }
  return records;
}

} // namespace

std::vector<Record> recordsOf(const Document& document) {
  return document.kind == Document::Kind::Gemms ? readTable(document.gemms, document.lines)
                                                : readTable(document.instructions, document.lines);
}

} // namespace vcost::xla
