#include "poplin/conv_fields.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::poplin {
namespace {

constexpr std::size_t kWorkersInConvExamples = 6;

FieldSpec replacingAll(FieldSpec spec, std::initializer_list<std::string_view> stored) {
  for (const std::string_view name : stored) {
    FieldSpec extended = std::move(spec).insteadOf(name);
    spec = std::move(extended);
  }
  return spec;
}

} // namespace

FieldSpecs joinedConvFields(std::initializer_list<FieldSpecs> parts) {
  FieldSpecs fields;
  for (const FieldSpecs& part : parts) {
    fields.insert(fields.end(), part.begin(), part.end());
  }
  return fields;
}

FieldSpecs convCountFields(std::string_view plain, std::string_view minusOne,
                           std::string_view meaning) {
  return {field::number(minusOne, fmt::format("'{}' minus one", plain)).forExample(0),
          field::number(plain, meaning).atLeast(1).insteadOf(minusOne).forExample(1)};
}

FieldSpecs convGroupFields(std::uint64_t leastInGroups) {
  return joinedConvFields(
      {convCountFields("numConvGroups", "numConvGroupsM1", "Independent convolutions"),
       {field::number("numInGroups", "Groups of input channels in each convolution")
            .atLeast(leastInGroups)
            .forExample(2)},
       convCountFields("numOutGroups", "numOutGroupsM1",
                       "Groups of output channels in each convolution")});
}

FieldSpecs convEdgeFields() {
  return {field::extent("in", "Inputs, a row for each group of channels").optional(),
          field::extent("out", "Partials, a row for each group of channels").optional(),
          field::extent("weights", "Weights, a row for each pass over the output").optional()};
}

FieldSpec kernelHeightField() {
  return field::number("kernelHeight", "Rows of the kernel")
      .atLeast(1)
      .onlyWith("kernelWidth")
      .byDefault(1)
      .forExample(3);
}

FieldSpec flatWorklistField(const RunFormat& format, const std::vector<std::uint64_t>& example) {
  std::vector<std::uint64_t> runs;
  for (std::size_t worker = 0; worker != kWorkersInConvExamples; ++worker) {
    runs.insert(runs.end(), example.begin(), example.end());
  }
  return field::list("worklists", fmt::format("One run for each worker: {}", format.contents))
      .forExample(runs);
}

FieldSpec worklistRowsField(std::string_view rows, const RunFormat& format,
                            const std::vector<std::uint64_t>& example) {
  return field::rows("worklists",
                     fmt::format("A row of runs for {}. A run is: {}", rows, format.contents))
      .forExample(std::vector<std::vector<std::uint64_t>>(kWorkersInConvExamples, example));
}

FieldSpecs plainWorkFields(std::initializer_list<std::string_view> stored,
                           std::string_view mapping) {
  const std::string meaning = fmt::format(
      "Output positions to compute (batch x height x width), split evenly over the workers. {}",
      mapping);
  return {replacingAll(field::number("outputPositions", meaning).forExample(48), stored),
          replacingAll(field::list("workerPositions", "As 'outputPositions', but the share of each "
                                                      "worker in turn; any left out are idle")
                           .forExample({16, 16, 8, 8}),
                       stored)};
}

FieldSpec plainWorkDetail(std::string_view name, std::string_view meaning) {
  return field::number(name, meaning)
      .atLeast(1)
      .onlyWith("outputPositions")
      .onlyWith("workerPositions");
}

FieldSpec outputWidthField() {
  return plainWorkDetail("outputWidth", "Positions computed in one row of the output, at whose end "
                                        "a run is cut; if left out, all of them")
      .forExample(8);
}

FieldSpec outputStrideField() {
  return plainWorkDetail("outputStride",
                         "Output positions held for each one computed, which is above 1 if the "
                         "input is dilated. Those in between are only zeroed")
      .byDefault(1);
}

void rejectWorkerPositions(const Vertex& v, Count workers) {
  v.reject("workerPositions", fmt::format("has {} entries, but there are only {} workers",
                                          v.size("workerPositions").value(), workers.value()));
}

} // namespace vcost::poplin
