#include "commands/spellers.hpp"

#include "support/testing.hpp"

namespace vcost::testing {
namespace {

TEST_CASE("Each interface spells the options of an error in its own way", "[commands]") {
  const Message message{"give ", Hint{"dims", {{"N", 1.0}, {"a \"b\"", 2.0}}},
                        Hint{"inputs", {{"x", std::vector<std::uint64_t>{1, 8}}}}, " or ",
                        Hint{"weightType"}};
  const Error error = Error(ErrorCode::BadInput, message).within("f");
  CHECK(error.text(commands::spellAsFlags) ==
        R"(f: give --dim N=1 --dim 'a "b"=2' --input x=1x8 or --weight-type)");
  CHECK(error.text(commands::spellAsPython) ==
        R"(f: give dims={"N": 1, "a \"b\"": 2}, inputs={"x": [1, 8]} or the keyword weight_type)");
  CHECK(std::string(error.what()) ==
        R"(f: give .dims = {{"N", 1}, {"a \"b\"", 2}}, .inputs = {{"x", {1, 8}}})"
        " or the option weightType");
}

} // namespace
} // namespace vcost::testing
