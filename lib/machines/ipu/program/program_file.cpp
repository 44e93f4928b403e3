#include "machines/ipu/program/program_file.hpp"

#include "io/file.hpp"
#include "machines/ipu/program/program_json.hpp"

namespace vcost::graph {

ProgramFile readProgramFile(io::Json document, const Registry& registry,
                            const io::TargetOverride& wanted) {
  const Target target = wanted.applyTo(document.find("target"), registry);
  return {readProgram(document, target.ipu()), target};
}

ProgramFile readProgramFile(const std::string& path, const Registry& registry,
                            const io::TargetOverride& wanted) {
  return io::readJsonFile(
      path, [&](io::Json document) { return readProgramFile(document, registry, wanted); });
}

ProgramFile ProgramFile::fromFile(const std::string& path, const Registry& registry,
                                  const std::optional<Target>& instead) {
  return readProgramFile(path, registry, {instead});
}

ProgramFile ProgramFile::fromJson(std::string_view json, const Registry& registry,
                                  const std::optional<Target>& instead) {
  return readProgramFile(io::JsonParser().parse(json), registry, {instead});
}

std::string ProgramFile::json() const { return programJson(program, target); }

void ProgramFile::save(const std::string& path) const { io::writeFile(path, json()); }

} // namespace vcost::graph
