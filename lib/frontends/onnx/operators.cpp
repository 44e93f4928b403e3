#include "core/text.hpp"
#include "frontends/onnx/operators/table.hpp"
#include "work/attributes.hpp"
#include "work/decompose.hpp"

namespace vcost::model {
namespace operators {
namespace {

const Table::Records& records() {
  static const Table kTable = [] {
    Table table;
    for (const auto add : {addAttention, addEinsum, addElementwise, addExperts, addFunctions,
                           addGenerators, addMovements, addNormalisations, addProducts,
                           addQuantised, addRecurrent, addReductions, addSampling}) {
      add(table);
    }
    table.differentiateInOnePass("CumSum DepthToSpace GatherElements GatherND LRN LogSoftmax "
                                 "MaxUnpool Resize SpaceToDepth TopK Upsample");
    return table;
  }();
  return kTable.records();
}

} // namespace

void Table::add(std::string_view names, std::size_t inputs, shapes::Rule* infer, Operator rules) {
  for (const std::string_view name : split(names, ' ')) {
    rules.name = name;
    records_.emplace(name, Record{inputs, infer, rules});
  }
}

void Table::differentiateInOnePass(std::string_view names) {
  for (const std::string_view name : split(names, ' ')) {
    records_.find(name)->second.rules.gradient = [](const Site& site, Builder& builder,
                                                    TensorId dy) {
      return TensorIds{builder.apply("derived", {dy}, {{"shape", listOf(site.input().extents())}})};
    };
  }
}

// A file may declare the shape of a result but not the values that its work depends on. The node is
// then unmodelled.

void Table::add(std::string_view names, std::size_t inputs, shapes::Rule* infer, Expand expand,
                Operator others) {
  others.decompose = [expand = std::move(expand)](const Site& site, Builder& builder) {
    try {
      return expand(Expansion(site, builder));
    } catch (const shapes::Undetermined&) {
      return TensorIds();
    }
  };
  add(names, inputs, infer, std::move(others));
}

void Table::add(std::string_view names, std::size_t inputs, shapes::Rule* infer, Lowering lower,
                Operator others) {
  others.lowering = [lower = std::move(lower)](const Site& site) {
    try {
      return lower(site);
    } catch (const shapes::Undetermined&) {
      return Work();
    }
  };
  add(names, inputs, infer, std::move(others));
}

const Record* recordOf(std::string_view op) {
  const auto found = records().find(op);
  return found == records().end() ? nullptr : &found->second;
}

const Operator* rulesOf(std::string_view op) {
  const Record* record = recordOf(op);
  return record == nullptr ? nullptr : &record->rules;
}

std::vector<std::string_view> knownOperators() {
  std::vector<std::string_view> names;
  for (const auto& [name, record] : records()) {
    if (record.infer != nullptr) {
      names.push_back(name);
    }
  }
  return names;
}

} // namespace operators

Lowerings standardLowerings() {
  Lowerings all;
  for (const auto& [name, record] : operators::records()) {
    if (const Operator& rules = record.rules; rules.lowering || rules.decompose) {
      all.emplace(name, [&rules](const Site& site) { return workOfNode(site, rules); });
    }
  }
  return all;
}

} // namespace vcost::model
