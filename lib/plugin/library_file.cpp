#include "plugin/library_file.hpp"

#include "core/text.hpp"
#include "io/file.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>
#include <link.h>

#include <array>
#include <bit>
#include <filesystem>

namespace vcost::plugin {
namespace {

using ElfHeader = ElfW(Ehdr);

[[noreturn]] void rejectAsNoLibrary(const std::string& path) {
  throw Error(ErrorCode::BadInput, fmt::format("{} is not a shared library; give the .so file that "
                                               "vcost_add_module(NAME LOADABLE ...) builds",
                                               inQuotes(path)));
}

} // namespace

void checkLibraryFile(const std::string& path) {
  std::error_code failure;
  const std::filesystem::file_status status = std::filesystem::status(path, failure);
  if (failure) {
    throw Error(ErrorCode::Io,
                fmt::format("cannot read the plug-in {}: {}", inQuotes(path), failure.message()));
  }
  if (!is_regular_file(status)) {
    rejectAsNoLibrary(path);
  }
  std::array<char, sizeof(ElfHeader)> start{};
  if (!io::InputFile(path == "-" ? "./-" : path).read(start).starts_with(ELFMAG)) {
    rejectAsNoLibrary(path);
  }
  // The table of sections comes last. The loader itself refuses another word size.
  const auto header = std::bit_cast<ElfHeader>(start);
  const std::uintmax_t end = header.e_shoff + std::uintmax_t{header.e_shnum} * header.e_shentsize;
  if (header.e_ehsize == sizeof(ElfHeader) && std::filesystem::file_size(path, failure) < end) {
    throw Error(ErrorCode::BadInput,
                fmt::format("the plug-in {} is cut short; build or copy it again", inQuotes(path)));
  }
}

} // namespace vcost::plugin
