#include "io/file.hpp"

#include "core/text.hpp"
#include "io/encoding.hpp"
#include "vcost/error.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>

namespace vcost::io {
namespace {

[[noreturn]] void failWithErrno(std::string_view action, std::string_view name) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(ErrorCode::Io, fmt::format("cannot {} {}: {}", action, inQuotes(name), cause));
}

/// Holds back the signals that end a program, so that none leaves a temporary file behind.
class SignalsDeferred {
public:
  SignalsDeferred() {
    sigset_t deferred;
    sigemptyset(&deferred);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) {
      sigaddset(&deferred, signal);
    }
    pthread_sigmask(SIG_BLOCK, &deferred, &previous_);
  }
  SignalsDeferred(const SignalsDeferred&) = delete;
  SignalsDeferred& operator=(const SignalsDeferred&) = delete;
  ~SignalsDeferred() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

private:
  sigset_t previous_{};
};

void writeAndClose(int descriptor, std::string_view contents, std::string_view name) {
  if (descriptor < 0) {
    failWithErrno("write", name);
  }
  try {
    writeAll(descriptor, contents, name);
  } catch (const Error&) {
    ::close(descriptor);
    throw;
  }
  if (::close(descriptor) != 0) {
    failWithErrno("write", name);
  }
}

/// Where a symbolic link leads, so that replacing the file keeps the link.
std::string resolved(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
  return real ? std::string(real.get()) : path;
}

/// Passes the pieces of a file to `append`, having made room for them in `contents`.
template <typename Append>
void readInto(std::string& contents, const std::string& path, std::size_t mostBytes,
              const Append& append) {
  const auto checkSize = [&](std::size_t size) {
    if (size > mostBytes) {
      throw Error(ErrorCode::Limit, fmt::format("{} is larger than the limit of {} MiB",
                                                inQuotes(path), (mostBytes + 1) >> 20));
    }
  };
  InputFile file(path);
  checkSize(file.knownSize());
  contents.reserve(file.knownSize());
  std::array<char, 1U << 16> buffer{};
  std::size_t size = 0;
  for (std::string_view piece; !(piece = file.read(buffer)).empty();) {
    checkSize(size += piece.size());
    append(piece);
  }
}

} // namespace

InputFile::InputFile(std::string path)
    : path_(std::move(path)),
      descriptor_(path_ == "-" ? STDIN_FILENO : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    failWithErrno("read", path_);
  }
}

InputFile::~InputFile() {
  if (path_ != "-") {
    ::close(descriptor_);
  }
}

std::size_t InputFile::knownSize() const {
  struct stat status{};
  const bool isKnown = ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
  return isKnown ? static_cast<std::size_t>(status.st_size) : 0;
}

std::string_view InputFile::read(std::span<char> buffer) {
  while (true) {
    const ssize_t size = ::read(descriptor_, buffer.data(), buffer.size());
    if (size >= 0) {
      return {buffer.data(), static_cast<std::size_t>(size)};
    }
    if (errno != EINTR) {
      failWithErrno("read", path_);
    }
  }
}

std::string readBytes(const std::string& path, std::size_t mostBytes) {
  std::string contents;
  readInto(contents, path, mostBytes, [&](std::string_view piece) { contents += piece; });
  return contents;
}

std::string readText(const std::string& path) {
  std::string text;
  TextDecoder decoder;
  readInto(text, path, kLargestTextFile,
           [&](std::string_view piece) { decoder.decode(piece, text); });
  decoder.finish(text);
  return fromLatin1UnlessUtf8(std::move(text));
}

void writeFile(const std::string& path, std::string_view contents) {
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) { // A device or a pipe cannot be replaced.
    writeAndClose(::open(path.c_str(), O_WRONLY | O_CLOEXEC), contents, path);
    return;
  }
  const std::string destination = resolved(path);
  const std::string temporary = fmt::format("{}.{}.tmp", destination, ::getpid());
  const SignalsDeferred deferred;
  const mode_t mode = exists ? status.st_mode & 0777U : 0666U;
  const int descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  try {
    writeAndClose(descriptor, contents, path);
    if (std::rename(temporary.c_str(), destination.c_str()) != 0) {
      failWithErrno("write", path);
    }
  } catch (const Error&) {
    if (descriptor >= 0) {
      ::unlink(temporary.c_str());
    }
    throw;
  }
}

void writeAll(int descriptor, std::string_view contents, std::string_view name) {
  while (!contents.empty()) {
    const ssize_t written = ::write(descriptor, contents.data(), contents.size());
    if (written >= 0) {
      contents.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      failWithErrno("write", name);
    }
  }
}

} // namespace vcost::io
