// Recurrent layers. Each time step multiplies the concatenated input and state by the weights.

#include "core/text.hpp"
#include "frontends/onnx/operators/table.hpp"

namespace vcost::model::operators {
namespace {

using work::Op;

class Cell {
public:
  Cell(const Site& site, Count gates) : site_(&site), type_(site.input().element) {
    const Shape& x = site.input().extents(3);
    const bool batchFirst = site.node->integer("layout", 0) != 0;
    const Count directions = site.input(1).extents(3)[0];
    steps_ = directions * x[batchFirst ? 1 : 0];
    batch_ = x[batchFirst ? 0 : 1];
    inputs_ = x[2];
    hidden_ = site.input(1).elements() / max(directions * gates * inputs_, 1);
  }

  /// So many gates, from the input and the state together.
  [[nodiscard]] Work fromBoth(Count gates) const {
    return Work{work::Move{bytesOf(batch_ * (inputs_ + hidden_), type_)}} +
           weighing(inputs_ + hidden_, gates);
  }
  [[nodiscard]] Work fromInput(Count gates) const { return weighing(inputs_, gates); }
  [[nodiscard]] Work fromState(Count gates) const { return weighing(hidden_, gates); }

  /// Applies the layer's `index`th activation to so many gates.
  [[nodiscard]] Work activating(std::size_t index, std::string_view usual, Count gates = 1) const {
    const std::string listed = site_->node->text("activations", "");
    const std::vector<std::string_view> names = split(listed, ',');
    return functionWork(listed.empty() || index >= names.size() ? usual : names[index], type_,
                        batch_ * hidden_ * gates);
  }

  /// Passes that each combine two vectors of the state's size.
  [[nodiscard]] Work combining(std::initializer_list<Op> ops) const {
    Work steps;
    for (const Op op : ops) {
      steps.emplace_back(work::Map{op, type_, batch_ * hidden_, batch_ * hidden_});
    }
    return steps;
  }

  [[nodiscard]] Work repeating(const Work& step) const {
    const work::Move storeState{bytesOf(batch_ * hidden_, type_)};
    return steps_ == 0 || batch_ * hidden_ == 0
               ? Work{work::View{"it takes no step"}}
               : Work{work::Repeat{steps_, step + Work{storeState}}};
  }

private:
  [[nodiscard]] Work weighing(Count depth, Count gates) const {
    const Count width = gates * hidden_;
    const Element stored = site_->input(1).element;
    Work steps{matmulProduct(stored, 1, batch_, depth, width)};
    if (!isFloating(stored)) {
      steps = quantisingDynamically(type_, batch_ * depth) + steps +
              dequantising(Element::S32, type_, batch_ * width);
    }
    if (site_->hasInput(3)) {
      steps.emplace_back(work::Map{Op::Add, type_, batch_ * width, width});
    }
    return steps;
  }

  const Site* site_;
  Element type_;
  Count steps_; ///< In all directions.
  Count batch_;
  Count inputs_;
  Count hidden_;
};

Work lowerRnn(const Site& site) {
  const Cell cell(site, 1);
  return cell.repeating(cell.fromBoth(1) + cell.activating(0, "Tanh"));
}

/// The candidate needs the reset gate, either before its product or after the state's part of it.
Work lowerGru(const Site& site) {
  const Cell cell(site, 3);
  const Work candidate =
      site.node->integer("linear_before_reset", 0) != 0
          ? cell.fromInput(1) + cell.fromState(1) + cell.combining({Op::Multiply, Op::Add})
          : cell.combining({Op::Multiply}) + cell.fromBoth(1);
  return cell.repeating(cell.fromBoth(2) + cell.activating(0, "Sigmoid", 2) + candidate +
                        cell.activating(1, "Tanh") +
                        cell.combining({Op::Subtract, Op::Multiply, Op::Add}));
}

Work lowerLstm(const Site& site) {
  using enum work::Op;
  const Cell cell(site, 4);
  const Work peepholes =
      site.hasInput(7) ? cell.combining({Multiply, Add, Multiply, Add, Multiply, Add}) : Work();
  return cell.repeating(cell.fromBoth(4) + peepholes + cell.activating(0, "Sigmoid", 3) +
                        cell.activating(1, "Tanh") + cell.combining({Multiply, Multiply, Add}) +
                        cell.activating(2, "Tanh") + cell.combining({Multiply}));
}

} // namespace

void addRecurrent(Table& table) {
  table.add("RNN", 3, shapes::recurrent, lowerRnn);
  table.add("GRU", 3, shapes::recurrent, lowerGru);
  table.add("LSTM com.microsoft.DynamicQuantizeLSTM", 3, shapes::recurrent, lowerLstm);
}

} // namespace vcost::model::operators
