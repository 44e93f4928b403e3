#include "vcost/error.hpp"
#include "xla/profiles/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

namespace vcost::xla {
namespace {

/// Every count of a record was read from, or checked against, a signed 64-bit field.
std::int64_t asField(std::uint64_t count) { return static_cast<std::int64_t>(count); }

void writeShape(wire::Shape& shape, std::string type,
                std::initializer_list<std::uint64_t> extents) {
  std::transform(type.begin(), type.end(), type.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::toupper(letter)); });
  wire::ElementType number = wire::PRIMITIVE_TYPE_INVALID;
  wire::ElementType_Parse(type, &number);
  shape.set_element_type(number);
  for (const std::uint64_t extent : extents) {
    shape.add_dimensions(asField(extent));
  }
}

void writeDotRow(const Record& record, wire::InstructionTable::Row& row) {
  const auto addOperand = [&]() -> wire::Shape& {
    wire::Instruction& operand = *row.add_operands();
    operand.set_opcode("parameter");
    operand.set_parameter_number(row.operands_size() - 1);
    return *operand.mutable_shape();
  };
  writeShape(addOperand(), record.lhs, {record.b, record.m, record.k});
  writeShape(addOperand(), record.rhs, {record.b, record.k, record.n});
  writeShape(*row.mutable_instruction()->mutable_shape(), record.type,
             {record.b, record.m, record.n});
  wire::DotAxes& axes = *row.mutable_instruction()->mutable_dot_dimension_numbers();
  axes.add_lhs_batch_dimensions(0);
  axes.add_rhs_batch_dimensions(0);
  axes.add_lhs_contracting_dimensions(2);
  axes.add_rhs_contracting_dimensions(1);
}

void writeGroups(const DeviceGroups& groups, wire::Instruction& instruction) {
  const std::optional<std::int64_t> stride = strideOf(groups);
  if (!stride) {
    auto& listed = *instruction.mutable_collective_device_list()->mutable_replica_groups();
    const Ids devices = devicesOf(groups);
    for (std::size_t i = 0; i != devices.size(); ++i) {
      (i % groups.devicesPerGroup == 0 ? *listed.Add() : *listed.rbegin())
          .add_replica_ids(devices[i]);
    }
    return;
  }
  wire::IotaGroups& iota = *instruction.mutable_iota_collective_device_list();
  const std::int64_t count = asField(groups.groups);
  const std::int64_t size = asField(groups.devicesPerGroup);
  iota.set_num_replica_groups(count);
  iota.set_num_devices_per_group(size);
  const auto transpose = [&](std::initializer_list<std::int64_t> extents,
                             std::initializer_list<std::int32_t> order) {
    iota.mutable_iota_reshape_dims()->Add(extents.begin(), extents.end());
    iota.mutable_iota_transpose_perm()->Add(order.begin(), order.end());
  };
  if (*stride == 1) {
    transpose({count * size}, {0});
  } else if (*stride == count) {
    transpose({size, count}, {1, 0});
  } else {
    transpose({count / *stride, size, *stride}, {0, 2, 1});
  }
}

void writeCollectiveRow(const Record& record, wire::Instruction& instruction) {
  writeShape(*instruction.mutable_shape(), record.type, {record.bytes / record.bytesPerElement()});
  // XLA counts no bytes in a shape that has no layout, and would take any row for any size.
  instruction.mutable_shape()->mutable_layout()->add_minor_to_major(0);
  instruction.set_channel_id(1);
  if (record.permutes()) {
    for (const auto& [source, target] : pairsOf(record.devices)) {
      wire::Instruction::Pair& pair = *instruction.add_source_target_pairs();
      pair.set_source(source);
      pair.set_target(target);
    }
    return;
  }
  writeGroups(record.devices, instruction);
  instruction.set_use_global_device_ids(record.opcode != "all-to-all");
  if (record.opcode != "all-reduce") {
    instruction.add_dimensions(0);
  }
}

/// A cell of CSV counts the pairs that XLA's formats list one by one.
void checkPairsToWrite(const std::vector<Record>& records) {
  constexpr std::uint64_t kMostPairs = 1U << 20U;
  std::uint64_t pairs = 0;
  for (const Record& record : records) {
    pairs += record.permutes() ? record.devices.groups : 0;
    if (pairs > kMostPairs) {
      throw Error(ErrorCode::Limit,
                  fmt::format("{}: the permutations so far have more than {} pairs, which is too "
                              "many to list; keep the table as CSV",
                              record.place, kMostPairs));
    }
  }
}

bool fitsGemmTable(const Record& record) {
  return record.work() == Record::Work::Dot && record.cycles == 0 && record.bytesPerSecond == 0 &&
         record.fingerprint.empty();
}

/// Calls `write` with each record and the rows of its device, which XLA needs in one block.
template <typename Table, typename Write>
void writeByDevice(Table& table, const std::vector<Record>& records, Write write) {
  std::map<std::string, typename Table::Rows*> blocks;
  for (const Record& record : records) {
    typename Table::Rows*& rows = blocks[record.device];
    if (rows == nullptr) {
      typename Table::Device& device = *table.add_entries();
      device.set_key(record.device);
      rows = device.mutable_value();
    }
    write(record, *rows);
  }
}

void writeGemmTable(wire::GemmTable& table, const std::vector<Record>& records) {
  std::map<std::pair<std::string, std::array<std::uint64_t, 4>>, wire::GemmTable::Row*> bySize;
  writeByDevice(table, records, [&](const Record& record, wire::GemmTable::Rows& rows) {
    wire::GemmTable::Row*& row = bySize[{record.device, {record.b, record.m, record.n, record.k}}];
    if (row == nullptr) {
      row = rows.add_entries();
      row->set_b(asField(record.b));
      row->set_m(asField(record.m));
      row->set_n(asField(record.n));
      row->set_k(asField(record.k));
    }
    wire::GemmTable::Rate& rate = *row->add_flops();
    rate.set_key(fmt::format("{}x{}->{}", record.lhs, record.rhs, record.type));
    rate.set_value(asField(record.flopsPerSecond));
  });
}

} // namespace

wire::InstructionTable::Row instructionRowOf(const Record& record) {
  wire::InstructionTable::Row row;
  row.mutable_instruction()->set_opcode(record.opcode);
  row.set_clock_cycles(asField(record.cycles));
  row.set_flops(asField(record.flopsPerSecond));
  row.set_network_throughput_bytes_per_sec(asField(record.bytesPerSecond));
  row.set_fingerprint(record.fingerprint);
  switch (record.work()) {
  case Record::Work::Op:
    writeShape(*row.mutable_instruction()->mutable_shape(), record.type, {});
    break;
  case Record::Work::Dot:
    writeDotRow(record, row);
    break;
  case Record::Work::Collective:
    writeCollectiveRow(record, *row.mutable_instruction());
    break;
  }
  return row;
}

void fillTable(Document& document, const std::vector<Record>& records) {
  if (std::all_of(records.begin(), records.end(), fitsGemmTable)) {
    document.kind = Document::Kind::Gemms;
    writeGemmTable(document.gemms, records);
    return;
  }
  checkPairsToWrite(records);
  document.kind = Document::Kind::Instructions;
  writeByDevice(document.instructions, records,
                [](const Record& record, wire::InstructionTable::Rows& rows) {
                  if (record.work() == Record::Work::Collective &&
                      record.bytes % record.bytesPerElement() != 0) {
                    rejectProfile(fmt::format("{}: XLA's formats count elements, so the bytes of "
                                              "this row must be a multiple of {}",
                                              record.place, record.bytesPerElement()));
                  }
                  *rows.add_entries() = instructionRowOf(record);
                });
}

} // namespace vcost::xla
