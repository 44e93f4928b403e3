// Lines may break anywhere, so this reads by words and brackets.

#include "core/text.hpp"
#include "frontends/hlo/module.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"

#include <algorithm>
#include <array>

namespace vcost::model::hlo {
namespace {

constexpr std::size_t kEnd = std::string_view::npos;

bool isOfWord(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '.' || c == '_' || c == '-' ||
         (c >= 'A' && c <= 'Z');
}

bool isBlank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// Those of one width cost the same. A complex number moves as 64 bits, which are f64 only if its
/// parts are.
std::optional<Element> elementOfType(std::string_view type) {
  using enum Element;
  static constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, Element>>({{"f32", F32},
                                                           {"bf16", Bf16},
                                                           {"s32", S32},
                                                           {"pred", Bool},
                                                           {"f16", F16},
                                                           {"f64", F64},
                                                           {"s64", S64},
                                                           {"s16", S16},
                                                           {"s8", S8},
                                                           {"s4", S4},
                                                           {"s2", S2},
                                                           {"s1", S2},
                                                           {"c64", S64},
                                                           {"c128", F64},
                                                           {"token", S32},
                                                           {"opaque", S32}});
  if (type.starts_with("f8e") || type.starts_with("f6e") || type.starts_with("f4e")) {
    return type[1] == '4' ? F4 : F8;
  }
  const auto* const found = std::ranges::find_if(kTypes, [&](const auto& each) {
    return each.first == type || (type.starts_with('u') && each.first.starts_with('s') &&
                                  each.first.substr(1) == type.substr(1));
  });
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

bool isMlir(std::string_view text) {
  text = trimmed(text);
  return text.starts_with("module ") || text.starts_with("#loc") || text.starts_with("func.func") ||
         text.starts_with("ML\xEFR");
}

class Parser {
public:
  explicit Parser(std::string_view text) : text_(text), module_{text} {}

  Module parse() && {
    try {
      readAll();
    } catch (const Error& error) {
      throw error.within(module_.lineOf(text_.substr(std::min(at_, text_.size()))));
    }
    return std::move(module_);
  }

private:
  void readAll() {
    if (takeWord("HloModule")) {
      word("the module's name");
      readAttributes(module_.attributes);
    }
    std::optional<std::size_t> entry;
    while (peek() != 0) {
      if (skipTable()) {
        continue;
      }
      entry = takeWord("ENTRY") ? module_.computations.size() : entry;
      readComputation();
    }
    if (module_.computations.empty()) {
      expected("a computation");
    }
    module_.entry = entry.value_or(module_.computations.size() - 1);
  }

  /// The next letter that is no blank and in no comment; zero at the end.
  char peek() {
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == '/' && text_.substr(at_, 2) == "/*") {
        at_ = std::min(text_.find("*/", at_), text_.size()) + 1;
      } else if (c == '/' && text_.substr(at_, 2) == "//") {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (!isBlank(c)) {
        requireOfNode(c != 0, "there is a zero byte, which no text has");
        return c;
      }
    }
    at_ = text_.size();
    return 0;
  }

  [[noreturn]] void expected(std::string_view what) {
    constexpr std::size_t kShown = 24;
    const std::string found =
        peek() == 0
            ? "the text ends"
            : "found " + inQuotes(text_.substr(at_, std::min(kShown, text_.find('\n', at_) - at_)));
    rejectNode("expected " + std::string(what) + ", but " + found);
  }

  bool take(char c) {
    const bool isNext = peek() == c;
    at_ += isNext ? 1 : 0;
    return isNext;
  }

  void expect(char c) {
    if (!take(c)) {
      expected(inQuotes({&c, 1}));
    }
  }

  std::string_view nextWord() {
    peek();
    std::size_t end = at_;
    while (end != text_.size() && isOfWord(text_[end])) {
      ++end;
    }
    return text_.substr(at_, end - at_);
  }

  std::string_view word(std::string_view what) {
    take('%');
    const std::string_view found = nextWord();
    if (found.empty()) {
      expected(what);
    }
    at_ += found.size();
    return found;
  }

  bool takeWord(std::string_view wanted) {
    const bool isNext = peek() == wanted.front() && nextWord() == wanted;
    at_ += isNext ? wanted.size() : 0;
    return isNext;
  }

  void skipString() {
    const std::size_t start = at_++;
    for (; at_ < text_.size() && text_[at_] != '"'; at_ += text_[at_] == '\\' ? 2 : 1) {
    }
    if (at_ >= text_.size()) {
      at_ = start;
      rejectNode("a quote is never closed");
    }
  }

  /// Up to a comma, a blank or a closing bracket that is outside its own brackets and quotes.
  std::string_view value(bool isOneGroup = false) {
    peek();
    const std::size_t start = at_;
    std::size_t depth = 0;
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      const bool closes = c == '}' || c == ')' || c == ']';
      if (depth == 0 && (closes || c == ',' || isBlank(c) || (isOneGroup && at_ != start))) {
        break;
      }
      depth += static_cast<std::size_t>(c == '{' || c == '(' || c == '[') -
               static_cast<std::size_t>(closes);
      if (c == '"') {
        skipString();
      }
    }
    if (depth != 0) {
      at_ = start;
      rejectNode("a bracket is never closed");
    }
    return text_.substr(start, at_ - start);
  }

  void readAttributes(HloAttributes& attributes) {
    while (take(',')) {
      const std::string_view key = word("an attribute");
      expect('=');
      std::string_view text = value();
      // A mesh, perhaps its order of devices, and then the axes of a group.
      while (text.starts_with("mesh[") && !text.ends_with('}') && peek() != 0) {
        take(',');
        requireOfNode(!value().empty(), "a mesh needs the axes of its groups");
        text = text_.substr(0, at_).substr(static_cast<std::size_t>(text.data() - text_.data()));
      }
      attributes.add(key, text);
    }
  }

  /// Of source locations: a title, and rows that start with their numbers.
  bool skipTable() {
    if (!takeWord("FileNames") && !takeWord("FunctionNames") && !takeWord("FileLocations") &&
        !takeWord("StackFrames")) {
      return false;
    }
    while (peek() >= '0' && peek() <= '9') {
      word("a row");
      value();
    }
    return true;
  }

  HloShape readShape(std::size_t depth = 0) {
    if (depth == kDeepestNesting) {
      throw Error(ErrorCode::Limit, "tuples nest more than " + std::to_string(depth) + " deep");
    }
    HloShape shape;
    shape.isTuple = take('(');
    if (shape.isTuple) {
      while (!take(')')) {
        shape.members.push_back(readShape(depth + 1));
        take(',');
      }
      return shape;
    }
    const std::string_view type = nextWord();
    const std::optional<Element> element = elementOfType(type);
    if (!element || text_.substr(at_ + type.size(), 1) != "[") {
      expected("a shape, such as f32[8,128]");
    }
    at_ += type.size();
    shape.element = *element;
    if (type.starts_with('c')) {
      shape.part = type == "c64" ? Element::F32 : Element::F64;
    }
    const std::string_view extents = value(true);
    requireOfNode(extents.find_first_not_of("[]0123456789,<= \r\n") == kEnd,
                  "each dimension must have a size, or a bound");
    shape.extents = numbersIn(extents);
    checkShapeLimits(shape.extents);
    if (text_.substr(at_, 1) == "{") {
      value(true);
    }
    return shape;
  }

  void readComputation() {
    const std::string_view name = word("a computation");
    if (peek() == '(') { // Its signature repeats what its instructions say.
      value(true);
      expect('-');
      expect('>');
      readShape();
    }
    expect('{');
    Computation computation;
    std::optional<std::size_t> root;
    positions_.clear();
    do {
      root = takeWord("ROOT") ? computation.instructions.size() : root;
      computation.instructions.push_back(readInstruction());
    } while (!take('}'));
    computation.root = root.value_or(computation.instructions.size() - 1);
    HloAttributes unused;
    readAttributes(unused);
    if (!module_.byName.emplace(name, module_.computations.size()).second) {
      rejectNode("there are two computations " + inQuotes(name));
    }
    module_.computations.push_back(std::move(computation));
  }

  Instruction readInstruction() {
    Instruction instruction{word("an instruction")};
    expect('=');
    instruction.shape = readShape();
    instruction.opcode = word("an opcode");
    if (peek() != '(') {
      expected("'('");
    }
    if (instruction.opcode == "constant" || instruction.opcode == "parameter") {
      const std::string_view all = value(true);
      instruction.literal = trimmed(all.substr(1, all.size() - 2));
    } else {
      for (++at_; !take(')'); take(',')) {
        instruction.operands.push_back(readOperand());
      }
    }
    if (!positions_.emplace(instruction.name, positions_.size()).second) {
      rejectNode("there are two instructions " + inQuotes(instruction.name));
    }
    readAttributes(instruction.attributes);
    return instruction;
  }

  std::size_t readOperand() {
    if (const std::size_t length = nextWord().size();
        peek() == '(' || text_.substr(at_ + length, 1) == "[") {
      readShape();
    }
    const std::string_view name = word("an operand");
    const auto found = positions_.find(name);
    if (found == positions_.end()) {
      rejectNode("no earlier instruction of this computation is called " + inQuotes(name));
    }
    return found->second;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  Module module_;
  /// Of the instructions of the computation at hand.
  decltype(Module::byName) positions_;
};

} // namespace

Module parseModule(std::string_view text) {
  if (isMlir(text)) {
    throw Error(ErrorCode::BadInput, "this is MLIR, such as StableHLO, and not HLO; in JAX, write "
                                     "lowered.as_text(\"hlo\") or lowered.compile().as_text()");
  }
  return Parser(text).parse();
}

bool looksLikeHlo(std::string_view start) {
  return isMlir(start) || start.find("HloModule") != kEnd || start.find(" parameter(") != kEnd ||
         start.find("ENTRY ") != kEnd;
}

} // namespace vcost::model::hlo
