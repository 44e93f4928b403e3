#include "calibration/trace/operators.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace vcost::calibration::trace {
namespace {

std::string vertexName(std::string_view family, Element type) {
  return fmt::format("gpu::{}<{}>", family, spelling(type));
}

/// Of matrices, of batches of them, or of a matrix and a vector.
template <std::size_t Left> Query matmul(const Site& site) {
  const Extents left = site.call.shape(Left);
  const Extents right = site.call.shape(Left + 1);
  if (left.size() < 2 || right.empty()) {
    leaveOut("its operands are not matrices");
  }
  const Element type = site.productType(Left);
  const Count perStored = type == Element::F4 ? 2 : 1;
  return {vertexName("Matmul", type),
          {{"b", volumeOf(std::span(left).first(left.size() - 2))},
           {"m", left[left.size() - 2]},
           {"n", right.size() == 1 ? 1 : right.back()},
           {"k", perStored * left.back()}}};
}

/// Its input is quantised already, and its result has that type unless another is asked for.
template <std::size_t OutputType> Query scaledMatmul(const Site& site) {
  constexpr std::int64_t kHalf = 5; // As c10::ScalarType numbers them.
  constexpr std::int64_t kFloat = 6;
  constexpr std::int64_t kBfloat16 = 15;
  Query query = matmul<0>(site);
  query.fields.emplace_back("inputBits", bitsOf(site.call.type(0)));
  const std::vector<std::int64_t> asked = site.call.values(OutputType);
  const std::int64_t output = asked.empty() ? -1 : asked.front();
  if (site.call.hasValues() && output != kHalf && output != kBfloat16) {
    query.fields.emplace_back("outputBits", output == kFloat ? 32 : 8);
  }
  return query;
}

Query integerMatmul(const Site& site) {
  Query query = matmul<0>(site);
  query.fields.emplace_back("outputBits", 32);
  return query;
}

/// Positions among an attention's arguments, or 0 for what it lacks.
struct AttentionSchema {
  std::size_t headAxis = 1;
  std::size_t causal = 0;
  std::size_t bias = 0;
  std::size_t window = 0;
  bool masksFromFirstKey = false; ///< Whether the first query of a causal one sees only one key.
};

template <AttentionSchema Schema> Query attention(const Site& site) {
  const Call& call = site.call;
  const Extents q = call.shape(0, 4);
  const Extents k = call.shape(1, 4);
  const Extents v = call.shape(2, 4);
  const std::size_t tokenAxis = 3 - Schema.headAxis;
  const bool isCausal = call.value(Schema.causal) != 0;
  const bool seesFewer = isCausal && Schema.masksFromFirstKey && q[tokenAxis] < k[tokenAxis];
  Query query{vertexName("Attention", call.type(0)),
              {{"batch", q[0]},
               {"heads", q[Schema.headAxis]},
               {"kvHeads", k[Schema.headAxis]},
               {"queries", q[tokenAxis]},
               {"keys", (seesFewer ? q : k)[tokenAxis]},
               {"headSize", q[3]},
               {"causal", isCausal},
               {"writesCache", false}}};
  if (v[3] != q[3]) {
    query.fields.emplace_back("valueSize", v[3]);
  }
  if (Schema.bias != 0 && !call.shape(Schema.bias).empty()) {
    query.fields.emplace_back("extraBytes", call.storedBytes(Schema.bias));
  }
  if (Schema.window != 0) {
    if (const auto before = call.values(Schema.window); !before.empty() && before.front() >= 0) {
      query.fields.emplace_back("window", static_cast<std::uint64_t>(before.front()) + 1);
    }
  }
  return query;
}

/// The last `axes` of the first operand make a row.
Query rows(const Call& call, std::string_view op, std::size_t axes) {
  const Extents shape = call.shape(0);
  if (axes == 0 || axes > shape.size()) {
    leaveOut("the trace does not say which axes make a row");
  }
  return {fmt::format("gpu::Rows<{},{}>", op, spelling(call.type(0))),
          {{"rows", volumeOf(std::span(shape).first(shape.size() - axes))},
           {"columns", volumeOf(std::span(shape).last(axes))}}};
}

/// The number of axes that the second argument lists. They must be the last ones.
std::size_t lastAxes(const Call& call) {
  const auto rank = static_cast<std::int64_t>(call.shape(0).size());
  const std::vector<std::int64_t> axes = call.values(1);
  for (const std::int64_t axis : axes) {
    if ((axis < 0 ? axis : axis - rank) < -std::ssize(axes)) {
      leaveOut("it does not run along the last axes");
    }
  }
  return axes.size();
}

Query softmax(const Site& site) {
  const Call& call = site.call;
  Query query = rows(call, "softmax", lastAxes(call));
  if (call.value(2) != 0) { // From 16 bits to 32.
    query.fields.emplace_back("bytes", 3 * call.storedBytes(0));
  }
  return query;
}

Query reduction(const Site& site) { return rows(site.call, "reduce", lastAxes(site.call)); }

/// The weight has the shape of a row too, and old traces record only that.
std::size_t normalisedAxes(const Call& call) {
  return std::max(call.values(1).size(), call.shape(2).size());
}

Query layerNorm(const Site& site) {
  return rows(site.call, "layernorm", normalisedAxes(site.call));
}

Query rmsNorm(const Site& site) { return rows(site.call, "rmsnorm", normalisedAxes(site.call)); }

Query vllmRmsNorm(const Site& site) { return rows(site.call, "rmsnorm", 1); }

/// It reads and writes both the input and the residual.
Query vllmAddRmsNorm(const Site& site) {
  Query query = vllmRmsNorm(site);
  query.fields.emplace_back("bytes", 4 * site.call.storedBytes(0));
  return query;
}

Query vllmSwiglu(const Site& site) {
  return {fmt::format("gpu::Map<swiglu,{}>", spelling(site.call.type(0))),
          {{"elements", volumeOf(site.call.shape(0))}}};
}

Query exchange(std::string_view op, Count bytes, std::uint64_t devices) {
  if (devices < 2) {
    leaveOut("it names no other devices");
  }
  return {fmt::format("gpu::Collective<{}>", op), {{"bytes", bytes}, {"devices", devices}}};
}

/// Each has several names, such as "all_gather" and "_allgather_base".
Query collective(const Site& site) {
  const Call& call = site.call;
  const std::string_view written = call.member("Collective name").string();
  std::string name = lowercase(written);
  std::erase(name, '_');
  for (const std::string_view op : {"all-reduce", "all-gather", "reduce-scatter", "all-to-all"}) {
    std::string letters(op);
    std::erase(letters, '-');
    if (name.starts_with(letters)) {
      const Count elements =
          std::max(call.member("In msg nelems").count(), call.member("Out msg nelems").count());
      return exchange(op, bytesOf(elements, elementNamed(call.member("dtype").string())),
                      call.member("Group size").count());
    }
  }
  leaveOut(fmt::format("no vertex stands for {}", inQuotes(written)));
}

Query symmetricAllReduce(const Site& site) {
  Query query = exchange("all-reduce", site.call.storedBytes(0), site.events->worldSize);
  query.assumption = "its all-reduces in symmetric memory name no group, so they are taken to span "
                     "all the processes";
  return query;
}

using Rule = Query (*)(const Site&);

constexpr AttentionSchema kWithBias{.causal = 6, .bias = 3, .masksFromFirstKey = true};

/// `linear`, `matmul`, `conv2d` and the like launch nothing themselves, but call one of these.
constexpr auto kRules = std::to_array<std::pair<std::string_view, Rule>>({
    {"aten::mm", matmul<0>},
    {"aten::bmm", matmul<0>},
    {"aten::mv", matmul<0>},
    {"aten::addmm", matmul<1>},
    {"aten::addmm_", matmul<1>},
    {"aten::_addmm_activation", matmul<1>},
    {"aten::baddbmm", matmul<1>},
    {"aten::baddbmm_", matmul<1>},
    {"aten::addmv", matmul<1>},
    {"aten::addmv_", matmul<1>},
    {"aten::_scaled_mm", scaledMatmul<6>},
    {"aten::_scaled_mm_v2", scaledMatmul<9>},
    {"aten::_int_mm", integerMatmul},
    {"aten::convolution", convolutionOf},
    {"aten::_convolution", convolutionOf},
    {"aten::_scaled_dot_product_flash_attention", attention<AttentionSchema{.causal = 4}>},
    {"aten::_scaled_dot_product_efficient_attention", attention<kWithBias>},
    {"aten::_scaled_dot_product_cudnn_attention", attention<kWithBias>},
    {"aten::_flash_attention_forward",
     attention<AttentionSchema{.headAxis = 2, .causal = 8, .window = 11}>},
    {"flash_attn::_flash_attn_forward",
     attention<AttentionSchema{.headAxis = 2, .causal = 5, .window = 6}>},
    {"aten::_softmax", softmax},
    {"aten::_log_softmax", softmax},
    {"aten::native_layer_norm", layerNorm},
    {"aten::_fused_rms_norm", rmsNorm},
    {"aten::sum", reduction},
    {"aten::mean", reduction},
    {"aten::amax", reduction},
    {"_C::rms_norm", vllmRmsNorm},
    {"_C::fused_add_rms_norm", vllmAddRmsNorm},
    {"_C::silu_and_mul", vllmSwiglu},
    {"record_param_comms", collective},
    {"symm_mem::multimem_all_reduce_", symmetricAllReduce},
    {"symm_mem::one_shot_all_reduce", symmetricAllReduce},
    {"symm_mem::two_shot_all_reduce_", symmetricAllReduce},
});

Rule ruleOf(std::string_view name) {
  const auto* const found = std::ranges::find(kRules, name, &decltype(kRules)::value_type::first);
  return found == kRules.end() ? nullptr : found->second;
}

} // namespace

Element Site::productType(std::size_t position) const {
  // Only a kernel's name shows that it gives f32 operands to the matrix units.
  constexpr std::array kSignsOfTf32{"tf32", "tensorop", "s1688", "nvjet_s"};
  const auto isTf32 = [&](const Event* kernel) {
    return std::ranges::any_of(kSignsOfTf32, [&](const char* sign) {
      return kernel->name->find(sign) != std::string::npos;
    });
  };
  const Element type = call.type(position);
  return type == Element::F32 && std::ranges::any_of(run->kernels, isTf32) ? Element::Tf32 : type;
}

bool ownsCallees(std::string_view operatorName) { return ruleOf(operatorName) != nullptr; }

bool isElementwise(const Event& kernel) {
  return kernel.name->find("elementwise_kernel") != std::string::npos;
}

Query queryOf(const Run& run, const Events& events) {
  if (!run.hasOperator() && run.owner->arguments == nullptr) {
    leaveOut("no operator in the trace launched it");
  }
  const Rule rule = run.hasOperator() ? ruleOf(*run.owner->name) : collective;
  if (rule == nullptr) {
    return elementwiseOf(run);
  }
  if (isElementwise(run.longestKernel())) {
    leaveOut("it is an element-wise kernel beside the operator's own");
  }
  return rule({Call(*run.owner), &run, &events});
}

} // namespace vcost::calibration::trace
