#include "io/field_reader.hpp"
#include "io/json_builder.hpp"
#include "io/json_writer.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

std::string rewrittenJson(std::string_view text) {
  io::JsonParser parser;
  std::string out;
  io::JsonWriter(out).value(parser.parse(text));
  return out;
}

Error jsonError(std::string_view text) {
  return errorOf([&] { rewrittenJson(text); });
}

TEST_CASE("Whole numbers are exact however they are written", "[io]") {
  const auto [text, expected] =
      GENERATE(table<std::string, std::uint64_t>({{"1024.0", 1024},
                                                  {"1e3", 1000},
                                                  {"1.5E+3", 1500},
                                                  {"12000e-2", 120},
                                                  {"-0", 0},
                                                  {"0.0e99", 0},
                                                  {"9007199254740993.0", 9007199254740993},
                                                  {"18446744073709551615", ~0ULL}}));
  io::JsonParser parser;
  CHECK(parser.parse(text).count() == expected);
}

TEST_CASE("A number that only rounds to a whole one is no count", "[io]") {
  const char* text = GENERATE("1.5", "-1", "1.00000000000000000001", "18446744073709551616",
                              "1e400", "1e-400", "\"3\"", "true");
  io::JsonParser parser;
  CHECK(errorOf([&] { static_cast<void>(parser.parse(text).count()); }).code() ==
        ErrorCode::BadInput);
}

TEST_CASE("JSON reads back as it was written", "[io]") {
  const std::string_view text = R"({"a\"b":[1,-2.50,true,null,{"c":"é\u0001\\"}],"d":{},"e":[]})";
  CHECK(rewrittenJson(text) == text);
  CHECK(rewrittenJson("[1, /* two */ 2,] // end") == "[1,2]");

  std::string out;
  io::JsonWriter(out).beginArray().value(0.1).value(1e-6).value(1.33e9).value("\xff").endArray();
  CHECK(out == R"([0.1,1e-06,1330000000,"\ufffd"])");
}

TEST_CASE("Strings with escapes keep their text, however many follow", "[io]") {
  std::string text = "{";
  for (int i = 0; i != 2000; ++i) {
    text += R"("k\")" + std::to_string(i) + R"(":["\\)" + std::to_string(i) + R"(","",true],)";
  }
  text.back() = '}';
  CHECK(rewrittenJson(text) == text);
}

TEST_CASE("A message quotes only the start of a large value", "[io]") {
  std::string text = R"({"a":[)";
  for (int i = 0; i != 10'000; ++i) {
    text += "[1,2],";
  }
  text += "]}";
  io::JsonParser parser;
  const std::string excerpt = parser.parse(text).excerpt();
  CHECK(excerpt.starts_with(R"({"a":[[1,2],[1,2],)"));
  CHECK(excerpt.size() < 300);
}

TEST_CASE("Broken JSON is located", "[io]") {
  CHECK(mentions(jsonError("{\"a\":1,\n \"b\" 2}"), "line 2, column 6"));
  CHECK(mentions(jsonError("{} x"), "column 4"));
  CHECK(mentions(jsonError("{\"a\":[1"), "cut short"));
  CHECK(mentions(jsonError(" "), "empty"));
  CHECK(jsonError(R"({"x":{"a":1,"b":2,"\u0061":3}})").field() == "a");
  CHECK(jsonError(std::string(100, '[')).code() == ErrorCode::Limit);
}

TEST_CASE("A character is escaped wherever in a string it stands", "[io]") {
  const auto [letter, escaped] = GENERATE(table<std::string, std::string>({{"\"", R"(\")"},
                                                                           {"\\", R"(\\)"},
                                                                           {"\x1f", R"(\u001f)"},
                                                                           {"\xff", R"(\ufffd)"},
                                                                           {" ", " "}}));
  for (std::size_t at = 0; at != 20; ++at) {
    std::string out;
    io::JsonWriter(out).value(std::string(20, 'a').insert(at, letter));
    CHECK(out == '"' + std::string(20, 'a').insert(at, escaped) + '"');
  }
}

TEST_CASE("Field values are read as the command line spells them", "[io]") {
  const auto [typed, value] =
      GENERATE(table<std::string, std::string>({{"1e3", "1000"},
                                                {"-3", "-3"},
                                                {"True", "true"},
                                                {"64,7", "[64,7]"},
                                                {"64,", "[64]"},
                                                {" [ 64 ] ", "[64]"},
                                                {"[[1,2],[]]", "[[1,2],[]]"}}));
  CHECK(io::parseValue("f", typed).view().text() == value);
}

TEST_CASE("A bad field value names its field", "[io]") {
  const char* typed = GENERATE("", "abc", "1 2", "[1,-2]", "[1.5]", "[1,[2]]", "[[1],2]", "[[[1]]]",
                               "1,\"g\":2", "{}", "\"1\"", "1,024");
  const Error error = errorOf([&] { static_cast<void>(io::parseValue("f", typed)); });
  CHECK(error.code() == ErrorCode::BadField);
  CHECK(error.field() == "f");
}

TEST_CASE("Indented JSON breaks only the containers that are too long for a line", "[io]") {
  const std::string word(70, 'w');
  const std::string text = io::indented([&](io::JsonWriter& json) {
    json.beginObject().array("short", std::vector{1, 2}).key("long").beginArray();
    json.beginObject().member("a", word).endObject().beginArray().endArray();
    json.endArray().endObject();
  });
  CHECK(text == "{\n  \"short\": [1,2],\n  \"long\": [\n    {\n      \"a\": \"" + word +
                    "\"\n    },\n    []\n  ]\n}\n");
}

TEST_CASE("A built document reads as a parsed one does", "[io]") {
  io::JsonBuilder built;
  built.beginObject().key("list").beginArray().scalar(UINT64_MAX).scalar(-0.5).endArray();
  built.key("name").text("a").key("flag").scalar(true).key("none").scalar({}).endObject();
  CHECK(built.root().excerpt() ==
        R"({"list":[18446744073709551615,-0.5],"name":"a","flag":true,"none":null})");
  CHECK(errorOf([&] { (void)(*++built.root().at("list").begin()).count(); }).field() == "list");
  io::JsonBuilder twice;
  twice.beginObject().key("a").scalar(1).key("a").copy(built.root());
  CHECK(errorOf([&] { twice.endObject(); }).field() == "a");
}

} // namespace
} // namespace vcost::testing
