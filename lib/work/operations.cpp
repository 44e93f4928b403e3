#include "work/operations.hpp"

#include <cmath>

namespace vcost::model {
namespace {

work::Product productOf(Count groups, Count m, Count k, Count n, Type type) {
  return {.operation = planner::Matmul{m.value(), k.value(), n.value(), groups.value()},
          .type = type,
          .macs = groups * m * k * n};
}

} // namespace

bool applies(const Work& operations, work::Op op) {
  return std::ranges::any_of(operations, [&](const work::Step& operation) {
    const auto* map = std::get_if<work::Map>(&operation);
    return map != nullptr && map->op == op;
  });
}

Element elementOf(Type type) {
  if (type == Type::Bool) {
    return Element::Bool;
  }
  const bool isReal = isFloating(type);
  switch (sizeOf(type).value()) {
  case 1:
    return isReal ? Element::F8 : Element::S8;
  case 2:
    return isReal ? Element::F16 : Element::S16;
  case 4:
    return isReal ? Element::F32 : Element::S32;
  default:
    return Element::S64;
  }
}

Type typeOf(Element element) {
  const unsigned bits = bitsOf(element);
  if (element == Element::Bool) {
    return Type::Bool;
  }
  if (isFloating(element)) {
    return bits > 16 ? Type::Float : Type::Half;
  }
  if (bits <= 16) {
    return bits <= 8 ? Type::SignedChar : Type::Short;
  }
  return bits == 32 ? Type::Int : Type::LongLong;
}

void forEachOperation(const Work& operations,
                      const std::function<void(const work::Step&, Count times)>& visit,
                      Count times) {
  for (const work::Step& operation : operations) {
    if (const auto* repeat = std::get_if<work::Repeat>(&operation)) {
      forEachOperation(repeat->body, visit, times * repeat->count);
    } else {
      visit(operation, times);
    }
  }
}

Count macsOf(const Work& operations) {
  Count macs;
  forEachOperation(operations, [&](const work::Step& operation, Count times) {
    if (const auto* product = std::get_if<work::Product>(&operation)) {
      macs += times * product->macs;
    } else if (const auto* vertex = std::get_if<work::Vertex>(&operation)) {
      macs += times * vertex->macs;
    } else if (const auto* attention = std::get_if<work::Attention>(&operation)) {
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
  const auto onEachRow = [&](work::Op op, Type type) { return work::Map{op, type, rows.rows}; };
  if (rows.kind == work::Rows::Kind::Softmax) {
    return {reduce(Fold::Extreme), pass(Subtract, rows.rows),        pass(Exp, 1),
            reduce(Fold::Sum),     onEachRow(Reciprocal, rows.type), pass(Multiply, rows.rows)};
  }
  Work steps;
  if (rows.kind == work::Rows::Kind::LayerNorm) {
    steps = {reduce(Fold::Sum), onEachRow(Multiply, Type::Float), pass(Subtract, rows.rows)};
  }
  steps.insert(steps.end(), {reduce(Fold::SumOfSquares), onEachRow(Add, Type::Float),
                             onEachRow(Rsqrt, Type::Float), pass(Multiply, rows.rows)});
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
  return {productOf(groups, rows, a.headSize, a.keys, a.type),
          work::Rows{.type = a.type, .rows = groups * rows, .columns = a.keys},
          productOf(groups, rows, a.keys, a.valueSize == 0 ? a.headSize : a.valueSize, a.type)};
}

Count busyExperts(Count experts, Count chosen, Count tokens) {
  const double idle = std::pow(1 - (chosen.real() / experts.real()), tokens.real());
  return max(Count::round(experts.real() * (1 - idle)), max(chosen, 1));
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
