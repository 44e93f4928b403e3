// Writes a well-known network as an ONNX file without weights.

#include "core/text.hpp"
#include "io/file.hpp"
#include "networks/networks.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <exception>

namespace {

int writeNetwork(const std::string& name, const std::string& path) {
  using namespace vcost;
  const std::map<std::string, networks::Model (*)()> generators{
      {"bert", [] { return networks::bertBase(); }},
      {"gated", networks::gatedBlock},
      {"resnet50", networks::resnet50}};
  if (const auto found = generators.find(name); found != generators.end()) {
    io::writeFile(path, found->second().bytes());
    return 0;
  }
  std::vector<std::string> names;
  names.reserve(generators.size());
  for (const auto& generator : generators) {
    names.push_back(generator.first);
  }
  fmt::print(stderr, "usage: scripts/network NAME FILE; {}\n", suggest(name, "networks", names));
  return 2;
}

} // namespace

int main(int argc, char** argv) {
  try {
    return argc == 3 ? writeNetwork(argv[1], argv[2]) : writeNetwork("", "");
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "error: %s\n", exception.what());
    return 1;
  }
}
