#include "cases.hpp"

#include "io/line_reader.hpp"
#include "io/query.hpp"

#include <set>

namespace vcost::bench {

std::filesystem::path& casesFolder() {
  static std::filesystem::path folder = VCOST_TEST_DATA "/poplibs";
  return folder;
}

std::vector<Case> poplibsCases() {
  std::set<std::filesystem::path> files;
  for (const auto& file : std::filesystem::directory_iterator(casesFolder())) {
    if (file.path().extension() == ".jsonl") {
      files.insert(file.path());
    }
  }
  io::TargetChooser targets(Target::named("ipu2"));
  io::JsonParser parser;
  io::Query query;
  std::vector<Case> cases;
  for (const std::filesystem::path& file : files) {
    io::LineReader reader(file);
    for (io::LineBlock block; reader.next(block);) {
      io::forEachLine(block, [&](std::string_view line, std::size_t /*number*/) {
        const io::Json json = parser.parse(line);
        if (!json.at("expect").find("error")) {
          io::readQuery(json, targets, query);
          cases.push_back({std::string(query.vertex), query.fields, *query.target});
        }
      });
    }
  }
  return cases;
}

} // namespace vcost::bench
