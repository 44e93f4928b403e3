// Follows a module's control flow. Calls are inlined and tuples are taken apart, and each
// instruction that does work becomes a layer.

#include "core/text.hpp"
#include "frontends/hlo/branches.hpp"
#include "frontends/hlo/entry.hpp"
#include "frontends/hlo/trips.hpp"
#include "io/file.hpp"
#include "vcost/error.hpp"
#include "vcost/hlo.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace vcost::model {
namespace hlo {
namespace {

constexpr std::size_t kMostInstructions = 2'000'000;

template <typename Test> bool anyInstruction(const Module& module, const Test& test) {
  return std::ranges::any_of(module.computations, [&](const Computation& computation) {
    return std::ranges::any_of(computation.instructions, test);
  });
}

Known knownOf(const Value& value) {
  Known known{value.number};
  std::ranges::transform(value.members, std::back_inserter(known.members), knownOf);
  return known;
}

class Importer {
public:
  explicit Importer(const Module& module)
      : module_(&module), g_(meshOf(module)),
        isCompiled_(
            module.attributes["is_scheduled"] == "true" ||
            anyInstruction(module, [](const Instruction& i) { return i.opcode == "fusion"; })) {}

  Network network() && {
    const Computation& entry = module_->computations[module_->entry];
    std::vector<Value> arguments = argumentsOf(*module_, g_);
    const Instruction& root = entry.instructions[entry.root];
    at_ = &root; // An error may come before the first instruction.
    try {
      Value result = run(entry, arguments, {});
      at_ = &root;
      giveResult(*module_, g_, arguments, std::move(result));
    } catch (const Error& error) {
      throw error.within(fmt::format("{}: {}", module_->lineOf(at_->name), inQuotes(at_->name)));
    }
    const auto isSharded = [](const Instruction& i) {
      return i.attributes["sharding"].find("devices=") != std::string_view::npos;
    };
    if (!isCompiled_ && g_.mesh().empty() && anyInstruction(*module_, isSharded) &&
        !anyInstruction(*module_, entersShardMap)) {
      warnings_.emplace(
          "the module has shardings but is not partitioned, so it is costed whole, on "
          "one device; compile it to cost one device's share");
    }
    Network network = std::move(g_).network();
    network.warnings.assign(warnings_.begin(), warnings_.end());
    network.runtime = "xla";
    return network;
  }

private:
  /// Where a computation is called from.
  struct Caller {
    std::string_view path{};
    std::size_t depth = 0;
    bool isInFusion = false;
  };

  Value run(const Computation& computation, std::span<const Value> arguments,
            const Caller& caller) {
    instructions_ += computation.instructions.size();
    if (caller.depth == kDeepestNesting || instructions_ > kMostInstructions) {
      throw Error(ErrorCode::Limit,
                  fmt::format("a module may have {} instructions once its calls are inlined, and "
                              "those may nest {} deep",
                              kMostInstructions, kDeepestNesting));
    }
    const Instruction* outer = at_;
    std::vector<Value> values;
    values.reserve(computation.instructions.size());
    for (const Instruction& instruction : computation.instructions) {
      at_ = &instruction;
      const Translation t{
          &g_, module_, &computation, &instruction, &values, &instruction.shape, caller.isInFusion};
      std::optional<Value> value = withoutWork(t, arguments);
      values.push_back(value ? std::move(*value) : translate(t, caller));
    }
    at_ = outer == nullptr ? at_ : outer;
    return std::move(values[computation.root]);
  }

  std::optional<Value> withoutWork(const Translation& t, std::span<const Value> arguments) {
    const Instruction& instruction = *t.instruction;
    const std::string_view op = instruction.opcode;
    if (op == "parameter") {
      const Shape number = numbersIn(instruction.literal);
      requireOfNode(!number.empty() && number.front() < arguments.size(),
                    "there is no such argument");
      return arguments[number.front()];
    }
    if (op == "constant" || op == "after-all") {
      return constantOf(g_, instruction.shape, literalOf(instruction));
    }
    if (op == "tuple") {
      return Value{.members = operandsOf(t)};
    }
    if (op == "get-tuple-element") {
      const std::uint64_t index = instruction.attributes.number("index", 0);
      requireOfNode(index < t.value(0).members.size(), "its operand has no such member");
      return t.value(0).members[index];
    }
    // Before optimisation, copies and barriers only guide the compiler.
    const bool passesOn =
        op == "opt-barrier" || op == "add-dependency" || op == "domain" ||
        op.ends_with("-update") ||
        (op == "copy" && (!isCompiled_ || t.isInFusion || instruction.shape.isTuple));
    return passesOn ? std::optional(t.value(0)) : std::nullopt;
  }

  /// The modules in `op_name`, which may go on from those of the caller, and then its own name.
  static std::string pathOf(const Instruction& instruction, std::string_view outer) {
    std::string_view own = valueIn(instruction.attributes["metadata"], "op_name");
    own = own.substr(0, own.find_first_of(";["));
    if (own.starts_with("jit(") || own.starts_with("pjit(")) {
      outer = {};
      own.remove_prefix(std::min(own.find('/'), own.size() - 1) + 1);
    }
    return std::string(outer).append(own.substr(0, own.rfind('/') + 1));
  }

  Value translate(Translation t, const Caller& caller) {
    const Instruction& instruction = *t.instruction;
    const std::string path = caller.isInFusion ? "" : pathOf(instruction, caller.path);
    const std::string name = path + std::string(instruction.name);
    const Caller inner{path, caller.depth + 1, caller.isInFusion};
    std::string_view op = instruction.opcode;
    const bool starts = op.ends_with("-start");
    if (starts) {
      op.remove_suffix(std::string_view("-start").size());
      t.result = op == "all-reduce" ? t.result : &t.result->member(op == "copy" ? 0 : 1);
    }
    if (op == "while") {
      return loop(t, inner);
    }
    if (op == "conditional") {
      return branch(t, inner);
    }
    if (op == "call" || op == "async") {
      const Computation& called =
          module_->computation(t.attribute(op == "call" ? "to_apply" : "calls"));
      const bool wasAsync = std::exchange(isAsync_, starts);
      Value value = run(called, operandsOf(t), inner);
      isAsync_ = wasAsync;
      return value;
    }
    if (!isCompiled_) {
      g_.named(name);
      if (std::optional<Value> value = translateElementwise(t)) {
        return withFoldedScalar(t, std::move(*value));
      }
    }
    if (caller.isInFusion) {
      return work(t, op, inner);
    }
    const std::string_view target = unquoted(t.attribute("custom_call_target"));
    g_.named(name).beginLayer(target.empty() ? instruction.opcode : target);
    Value value = isCollective(op) || op.ends_with("-done")
                      ? translateCollective(t, op, isCompiled_, starts || isAsync_)
                      : kernel(t, op, inner);
    g_.end();
    return withFoldedScalar(t, std::move(value));
  }

  static Value withFoldedScalar(const Translation& t, Value value) {
    if (t.result->extents.empty() && !t.result->isTuple && !value.number) {
      std::vector<std::optional<double>> numbers;
      for (std::size_t index = 0; index != t.operands(); ++index) {
        numbers.push_back(t.value(index).number);
      }
      value.number = folded(*t.instruction, numbers);
    }
    return value;
  }

  /// A compiled module's instruction is one kernel as it stands.
  Value kernel(const Translation& t, std::string_view op, const Caller& inner) {
    const std::string_view target = unquoted(t.attribute("custom_call_target"));
    const auto sorts = [](const Instruction& each) { return each.opcode == "sort"; };
    const bool holdsSort =
        op == "fusion" &&
        std::ranges::any_of(module_->computation(t.attribute("calls")).instructions, sorts);
    const bool takesSeveral = holdsSort || op == "sort" || op == "reduce-window" ||
                              target.find("ackward") != std::string_view::npos;
    const bool isOne = isCompiled_ && !takesSeveral;
    if (isOne) {
      g_.beginKernel();
    }
    Value value = work(t, op, inner);
    if (op == "fusion") { // It stores its results, though it may only have picked them.
      forEachArray(value, *t.result, [&](Value& array, const HloShape& shape) {
        if (array.isView || g_[array.id].constant || g_.shapeOf(array.id) != shape.extents) {
          array = {.id = t.written(shape, {array.id}), .number = array.number};
        }
      });
    }
    if (isOne) {
      g_.end();
    }
    return value;
  }

  Value work(const Translation& t, std::string_view op, const Caller& inner) {
    if (op == "fusion") {
      std::vector<Value> operands = operandsOf(t);
      for (Value& operand : operands) {
        operand.isView = operand.isView || !t.isInFusion;
        operand.isBorrowed = false; // The compiler has made any copy that it needs.
      }
      return run(module_->computation(t.attribute("calls")), operands, {{}, inner.depth, true});
    }
    if (op == "custom-call") {
      if (unquoted(t.attribute("custom_call_target")) == "MoveToHost") {
        warnings_.emplace(
            "what the module moves to the host is costed as if it stayed on the device");
      }
      return translateCustomCall(t);
    }
    std::optional<Value> value = translateElementwise(t);
    value = value ? value : translateArray(t, op);
    value = value ? value : translateProduct(t, op);
    if (!value && op == "recv") {
      return t.givingAll(t.written(t.result->member(0)));
    }
    return value ? withFoldedScalar(t, std::move(*value)) : translateUnknown(t, op);
  }

  /// Whether the body passes this member of its state on unchanged.
  static bool isInvariant(const Computation& body, std::size_t member) {
    const Instruction& root = body.instructions[body.root];
    if (root.opcode != "tuple" || member >= root.operands.size()) {
      return false;
    }
    const Instruction& next = body.instructions[root.operands[member]];
    return next.opcode == "get-tuple-element" && next.attributes.number("index", 0) == member &&
           !next.operands.empty() && body.instructions[next.operands[0]].opcode == "parameter";
  }

  Value loop(const Translation& t, const Caller& inner) {
    const Computation& body = module_->computation(t.attribute("body"));
    const std::optional<std::uint64_t> trips =
        tripCountOf(*module_, *t.instruction, knownOf(t.value(0)));
    if (!trips) {
      warnings_.insert(fmt::format(
          "the trips of the loop {} depend on data or on an outer loop, so it is costed for one",
          inQuotes(t.instruction->name)));
    }
    Value state = t.value(0);
    if (trips == 0) {
      return state;
    }
    const auto forEachCarried = [&](Value& all, const auto& visit) {
      requireOfNode(all.members.size() == t.result->members.size(),
                    "its state does not have the shape that is stated");
      for (std::size_t at = 0; at != (t.result->isTuple ? all.members.size() : 1); ++at) {
        if (!isInvariant(body, at)) {
          forEachArray(t.result->isTuple ? all.members[at] : all, t.result->member(at), visit);
        }
      }
    };
    std::vector<TensorId> ids;
    const auto collect = [&](Value& array, const HloShape& shape) {
      array = {ids.emplace_back(filled(g_, array.id, shape))};
    };
    forEachCarried(state, collect);
    const std::vector<TensorId> seen =
        g_.named(t.instruction->name).beginLoop(trips.value_or(1), ids);
    auto id = seen.begin();
    forEachCarried(state, [&](Value& array, const HloShape& /*shape*/) { array = {*id++}; });
    state = run(body, {&state, 1}, inner);
    ids.clear();
    forEachCarried(state, collect);
    g_.end(ids);
    return state;
  }

  /// The branch that is known to be taken, or else the costliest.
  Value branch(const Translation& t, const Caller& inner) {
    const std::vector<std::string_view> names = branchesOf(*t.instruction);
    std::size_t chosen = branches_.costliestOf(names);
    if (const std::optional<double> index = t.value(0).number) {
      const double place = t.attribute("branch_computations").empty() ? 1 - *index : *index;
      chosen = place >= 0 && place < static_cast<double>(names.size())
                   ? static_cast<std::size_t>(place)
                   : names.size() - 1;
    }
    return run(module_->computation(names[chosen]), {&t.value(chosen + 1), 1}, inner);
  }

  const Module* module_;
  Graph g_;
  /// Whether its fusions and its order are the compiler's.
  bool isCompiled_;
  bool isAsync_ = false;
  const Instruction* at_ = nullptr; ///< The one that an error is about.
  std::size_t instructions_ = 0;
  Branches branches_{module_};
  std::set<std::string> warnings_;
};

} // namespace
} // namespace hlo

Network parseHlo(std::string_view text) {
  const hlo::Module module = hlo::parseModule(text);
  return hlo::Importer(module).network();
}

Network loadHlo(const std::string& path) {
  const std::string text = io::readText(path);
  try {
    Network network = parseHlo(text);
    network.name = std::filesystem::path(path).stem().string();
    return network;
  } catch (const Error& error) {
    throw error.within(path);
  }
}

} // namespace vcost::model
