#pragma once

#include "machines/kernels/kernel_pricer.hpp"
#include "machines/kernels/launcher.hpp"
#include "machines/kernels/traffic.hpp"

namespace vcost::model {

/// Decides which kernels do the steps of a task, and prices them under a runtime.
class TaskPricer {
public:
  /// It refers to all three.
  TaskPricer(const Machine& machine, const Runtime& runtime, KernelPricer& pricer)
      : machine_(&machine), runtime_(&runtime), pricer_(&pricer),
        launcher_(machine.target(), runtime, pricer.peaks()) {}

  [[nodiscard]] Price price(const work::Collective& collective);
  [[nodiscard]] Price price(const Tasks& tasks, const Task& task);

private:
  using Steps = boost::container::small_vector<const work::Step*, 8>;

  [[nodiscard]] Price priceOf(TaskTensors tensors, const Work& steps);
  [[nodiscard]] Price priceFused(TaskTensors tensors, Steps large, Steps rest);
  [[nodiscard]] Price priceLarge(const TaskTensors& tensors, const work::Step& step);
  [[nodiscard]] Price priceVertex(const TaskTensors& tensors, const work::Vertex& vertex);
  [[nodiscard]] Price priceProduct(const TaskTensors& tensors, const work::Product& product);
  [[nodiscard]] Price withChannelsLast(Price&& convolution, const work::Product& product);
  [[nodiscard]] Price priceMatmul(planner::Matmul matmul, Element element, ProductTraffic traffic);
  [[nodiscard]] Price priceConvolution(const work::Product& product, Element element,
                                       const ProductTraffic& traffic);
  [[nodiscard]] Price priceAttention(const TaskTensors& tensors, const work::Attention& attention);
  [[nodiscard]] Price priceStreaming(Streaming streaming, Count bytes);

  const Machine* machine_;
  const Runtime* runtime_;
  KernelPricer* pricer_;
  Launcher launcher_;
};

} // namespace vcost::model
