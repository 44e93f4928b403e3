#include "work/steps.hpp"

#include "work/attributes.hpp"

namespace vcost::model {

bool hasShapes(const Site& site) {
  const auto isKnown = [&](std::optional<TensorId> id) {
    return !id || site.network->tensors[*id].shape;
  };
  const TensorIds& outputs = site.node->outputs;
  const auto first = std::ranges::find_if(outputs, &std::optional<TensorId>::has_value);
  return first != outputs.end() && isKnown(*first) &&
         std::ranges::all_of(site.node->inputs, isKnown);
}

Work work::operator+(Work first, const Work& then) {
  first.insert(first.end(), then.begin(), then.end());
  return first;
}

bool isView(const Node& node) {
  const std::string_view op = node.op;
  return op == "reshape" || op == "bitcast" || op == "barrier" || op == "shard" ||
         op == "unshard" || op == "in_place" || (node.has("view") && op != "concat");
}

Work workOf(const Site& site, const Operator* rules) {
  const Node& node = *site.node;
  if (node.has("view")) {
    return {work::View{}};
  }
  if (rules == nullptr || !rules->lowering || !hasShapes(site)) {
    return {};
  }
  Work steps = rules->lowering(site);
  if (node.has("multiplies") || node.has("weightBits")) {
    forEachStep(steps, [&](work::Step& step, Count /*times*/) {
      if (auto* product = std::get_if<work::Product>(&step)) {
        product->type = elementIn(node, "multiplies", product->type);
        product->weightBits =
            static_cast<unsigned>(node.integer("weightBits", product->weightBits));
      } else if (auto* attention = std::get_if<work::Attention>(&step)) {
        attention->productType = elementIn(node, "multiplies", attention->type);
      }
    });
  }
  return steps;
}

work::Product matmulProduct(Element type, Count groups, Count m, Count k, Count n) {
  return {.operation = planner::Matmul{m.value(), k.value(), n.value(), groups.value()},
          .type = type,
          .macs = groups * m * k * n};
}

Count macsOf(const Work& steps) {
  Count macs;
  forEachStep(steps, [&](const work::Step& step, Count times) {
    if (const auto* product = std::get_if<work::Product>(&step)) {
      macs += times * product->macs;
    } else if (const auto* vertex = std::get_if<work::Vertex>(&step)) {
      macs += times * vertex->macs;
    } else if (const auto* attention = std::get_if<work::Attention>(&step)) {
      macs += times * macsOf(spelledOut(*attention));
    }
  });
  return macs;
}

Work spelledOut(const work::Rows& rows) {
  using enum work::Op;
  using Fold = work::Reduce::Kind;
  const auto reduce = [&](Fold kind) {
    return work::Reduce{kind, rows.type, rows.rows, rows.columns};
  };
  const auto pass = [&](work::Op op, Count operand, bool fetched = false) {
    return work::Map{op, rows.type, rows.rows * rows.columns, operand, fetched};
  };
  const auto onEachRow = [&](work::Op op, Element type) { return work::Map{op, type, rows.rows}; };
  if (rows.kind == work::Rows::Kind::Softmax) {
    return {reduce(Fold::Extreme), pass(Subtract, rows.rows),        pass(Exp, 1),
            reduce(Fold::Sum),     onEachRow(Reciprocal, rows.type), pass(Multiply, rows.rows)};
  }
  Work steps;
  if (rows.kind == work::Rows::Kind::LayerNorm) {
    steps = {reduce(Fold::Sum), onEachRow(Multiply, Element::F32), pass(Subtract, rows.rows)};
  }
  steps.insert(steps.end(), {reduce(Fold::SumOfSquares), onEachRow(Add, Element::F32),
                             onEachRow(Rsqrt, Element::F32), pass(Multiply, rows.rows)});
  if (rows.scaled) {
    steps.emplace_back(pass(Multiply, rows.columns, true));
  }
  if (rows.shifted) {
    steps.emplace_back(pass(Add, rows.columns, true));
  }
  return steps;
}

Work spelledOut(const work::Attention& attention) {
  const work::Attention& a = attention;
  // The heads that share their keys make one product.
  const Count groups = a.batch * a.kvHeads;
  const Count rows = a.queries * ceilDiv(a.heads, a.kvHeads);
  const Element type = a.productType.value_or(a.type);
  return {matmulProduct(type, groups, rows, a.headSize, a.keys),
          work::Rows{.type = a.type, .rows = groups * rows, .columns = a.keys},
          matmulProduct(type, groups, rows, a.keys, a.valueSize == 0 ? a.headSize : a.valueSize)};
}

work::Attention withinWindow(work::Attention attention) {
  if (const Count window = attention.window; window != 0) {
    attention.keys = min(attention.keys, window + min(window, max(1, attention.queries)) - 1);
  }
  return attention;
}

Work quantising(Element real, Element narrow, Count elements, Count scales) {
  using enum work::Op;
  Work steps{work::Map{Multiply, real, elements, scales}};
  for (const work::Op op : {Round, Add, Maximum, Minimum}) {
    steps.emplace_back(work::Map{op, real, elements});
  }
  steps.emplace_back(work::Cast{real, narrow, elements});
  return steps;
}

Work dequantising(Element narrow, Element real, Count elements, Count scales) {
  return {work::Cast{narrow, real, elements}, work::Map{work::Op::Subtract, real, elements},
          work::Map{work::Op::Multiply, real, elements, scales, scales > 1}};
}

planner::Matmul equivalentMatmul(const work::Product& product) {
  if (const auto* matmul = std::get_if<planner::Matmul>(&product.operation)) {
    return *matmul;
  }
  const auto& conv = std::get<planner::Convolution>(product.operation);
  Count k = Count(conv.inChannels) / conv.groups;
  for (const std::uint64_t taps : conv.kernel) {
    k *= taps;
  }
  return {.m = ceilDiv(product.macs, k * conv.outChannels).value(),
          .k = k.value(),
          .n = conv.outChannels / conv.groups,
          .groups = conv.groups};
}

} // namespace vcost::model
