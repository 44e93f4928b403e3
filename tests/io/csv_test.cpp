#include "io/csv_reader.hpp"
#include "io/encoding.hpp"
#include "support/testing.hpp"

namespace vcost::testing {
namespace {

/// Each row as "vertex=cycles;".
std::string readCyclesTable(std::string_view text) {
  const io::CsvTable table(io::decodeText(text), {"vertex", "cycles"});
  const std::size_t vertex = table.find("vertex").value_or(0);
  const std::size_t cycles = table.find("cycles").value_or(0);
  std::string read;
  for (const io::CsvTable::Row& row : table.rows()) {
    const auto number = table.number(row, cycles);
    read += row.cells[vertex] + '=' + (number ? number->text() : "nothing") + ';';
  }
  return read;
}

TEST_CASE("A table reads the same however it was saved", "[io]") {
  const char* text = GENERATE(
      "vertex,cycles\n\"A<x,y>\",402\nB,1467\n", "vertex,cycles\r\nA<x,y>,402\r\nB,\"1,467\"",
      "Run 3, March\n\n Cycles ;VERTEX;;\n402;A<x,y>;;\n;;;\n1.467;B;;\n",
      "sep=;\nvertex;cycles\nA<x,y>;402,0\nB;1\u00a0467,0\n",
      "vertex\tcycles\rA<x,y>\t402.0\rB\t1'467\r",
      "vertex,cycles\n# warm\nA<x,y>, 4.02e2\nvertex,cycles\nB,+1467.00,\n",
      "| vertex | cycles |\n|---|--:|\n| A<x,y> | 402 |\n| B | 1,467 |\n",
      "note,vertex,cycles\n\"two\nlines, \"\"quoted\"\"\",\"A<x,y>\",402\na < b,B,1467\n",
      "\"Best\" run\nnote,vertex,cycles\n\"Best\" of 3,\"A<x,y>\",402\n5\" disk,B,1467\n",
      "Caf\xe9\nvertex,cycles,note\nA<x,y>,402,\xb5s\nB,1\u00a0467\n");
  CHECK(readCyclesTable(text) == "A<x,y>=402;B=1467;");
}

TEST_CASE("Other cells of a column settle its decimal mark", "[io]") {
  CHECK(readCyclesTable("vertex;cycles\nA;1,467\nB;2,5\n") == "A=1.467;B=2.5;");
  CHECK(readCyclesTable("vertex;cycles\nA;1.467\nB;1.234.567\n") == "A=1467;B=1234567;");
  CHECK(readCyclesTable("vertex,cycles\nA,1.467\nB,\"12,34,567\"\n") == "A=1.467;B=1234567;");
}

TEST_CASE("An unclear table says where and why", "[io]") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>(
      {{"", "is empty"},
       {"vertex,time\nA,1\n", "no column cycles"},
       {"vertex,cycles,Cycles\n", "twice"},
       {"vertex;cycles\nA;1.467\n", "line 2: 'cycles' is '1.467', which could be 1.467 or 1467"},
       {"vertex,cycles\nA,402\nB,1.467\n", "could be"},
       {"vertex,cycles\nA,1,467\n", "line 2: it has 3 cells"},
       {"vertex,cycles\nA,1\n\"B,2\n", "line 3: a quote"},
       {"vertex,cycles\nA,12 34\n", "not a number"},
       {"vertex,cycles\nA,1." + std::string(2000, '0') + "\n", "not a number"},
       {"vertex,cycles\nA,1\xa0"
        "467\n",
        "not UTF-8"},
       {"vertex,cycles\nA,nan\n", "not a number"}}));
  const std::string contents = text;
  CHECK(mentions(errorOf([&] { readCyclesTable(contents); }), cause));
}

} // namespace
} // namespace vcost::testing
