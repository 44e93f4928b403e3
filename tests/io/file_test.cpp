#include "io/line_reader.hpp"
#include "support/testing.hpp"

#include <filesystem>

namespace vcost::testing {
namespace {

using namespace std::string_view_literals;

/// Each line as "number:text;".
std::string numberedLines(std::string_view contents) {
  const TemporaryFolder folder;
  io::LineReader reader(folder.file("lines", contents));
  std::string lines;
  for (io::LineBlock block; reader.next(block);) {
    lines += block.tooLong ? std::to_string(block.firstLine) + ":too long;" : "";
    io::forEachLine(block, [&](std::string_view line, std::size_t number) {
      lines.append(std::to_string(number) + ':').append(line) += ';';
    });
  }
  return lines;
}

TEST_CASE("Lines read the same however the file was saved", "[io]") {
  const std::string_view contents = GENERATE("a\n\né\n"sv, "a\r\n \t\r\né"sv, "a\r\ré\r"sv,
                                             "\xef\xbb\xbf"
                                             "a\n\né\n\n"sv,
                                             "\xff\xfe"
                                             "a\0\r\0\n\0\n\0\xe9\0"sv,
                                             "\xfe\xff\0a\0\n\0\n\0\xe9"sv);
  CHECK(numberedLines(contents) == "1:a;3:é;");
}

TEST_CASE("A line beyond the limit is skipped, and counted", "[io]") {
  const std::string huge(io::LineReader::kLongestLine + 300000, 'x');
  CHECK(numberedLines("a\n" + huge + "\nb\n") == "1:a;2:too long;3:b;");
}

TEST_CASE("UTF-16 may be cut anywhere, and a stray byte spoils only itself", "[io]") {
  io::TextDecoder decoder;
  std::string text;
  for (const char byte : "\xff\xfe"
                         "a\0\x3d\xd8\x00\xde"sv) {
    decoder.decode({&byte, 1}, text);
  }
  decoder.finish(text);
  CHECK(text == "a\U0001F600");
  CHECK(io::decodeText("caf\xe9, café") == "caf\ufffd, café");
  CHECK(mentions(errorOf([] { numberedLines("a\0\n\0"sv); }), "UTF-16 without a byte order mark"));
}

TEST_CASE("A file is replaced whole, through a link, or not at all", "[io]") {
  const TemporaryFolder folder;
  const std::string real = folder.file("real", "old");
  std::filesystem::create_symlink(real, folder.path("link"));
  io::writeFile(folder.path("link"), "new");
  CHECK(io::readText(real) == "new");
  CHECK(errorOf([&] { io::writeFile(folder.path("no/file"), "x"); }).code() == ErrorCode::Io);
  CHECK(mentions(errorOf([&] { static_cast<void>(io::readText(folder.path(""))); }), "directory"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path("")), {}) == 2);
}

} // namespace
} // namespace vcost::testing
