#include "io/file.hpp"

#include "core/text.hpp"
#include "io/encoding.hpp"
#include "vcost/error.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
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

constexpr std::size_t kPieceSize = std::size_t{1} << 16;
constexpr int kForEver = -1;

[[noreturn]] void failWithErrno(std::string_view action, std::string_view name) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(ErrorCode::Io, fmt::format("cannot {} {}: {}", action, inQuotes(name), cause));
}

/// False if the time ran out. Errors are left for the read or write to report.
bool awaitReady(int descriptor, short event, int milliseconds) {
  pollfd request{descriptor, event, 0};
  return ::poll(&request, 1, milliseconds) != 0;
}

/// Whether a read or write that failed is worth another try. The other end of a pipe may have made
/// it non-blocking.
bool mayRetry(int descriptor, short event) {
  return errno == EINTR || (errno == EAGAIN && awaitReady(descriptor, event, kForEver));
}

/// Holds back the signals that end a program, so that none leaves a temporary file behind.
class SignalsDeferred {
public:
  SignalsDeferred() {
    sigset_t deferred;
    sigemptyset(&deferred);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) {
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

bool isStandardOutput(const struct stat& file) {
  struct stat output{};
  return ::fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev &&
         output.st_ino == file.st_ino;
}

/// Opens a new file in the folder of `neighbour`, and sets `name`.
int createBeside(const std::string& neighbour, mode_t mode, std::string& name) {
  const std::string folder = neighbour.substr(0, neighbour.rfind('/') + 1);
  for (std::size_t attempt = 0;; ++attempt) {
    name = fmt::format("{}.vcost-{}-{}.tmp", folder, ::getpid(), attempt);
    const int descriptor = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0 || errno != EEXIST) {
      return descriptor;
    }
  }
}

} // namespace

InputFile::InputFile(std::string path, std::size_t mostBytes)
    : path_(std::move(path)),
      descriptor_(path_ == "-" ? STDIN_FILENO : ::open(path_.c_str(), O_RDONLY | O_CLOEXEC)),
      mostBytes_(mostBytes) {
  if (descriptor_ < 0) {
    failWithErrno("read", path_);
  }
  if (knownSize() > mostBytes_) {
    close();
    rejectSize();
  }
}

InputFile::~InputFile() { close(); }

void InputFile::close() const {
  if (path_ != "-") {
    ::close(descriptor_);
  }
}

void InputFile::rejectSize() const {
  throw Error(ErrorCode::Limit, fmt::format("{} is larger than the limit of {} MiB",
                                            path_ == "-" ? "standard input" : inQuotes(path_),
                                            (mostBytes_ + 1) >> 20));
}

std::size_t InputFile::knownSize() const {
  struct stat status{};
  const bool isKnown = ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
  return isKnown ? static_cast<std::size_t>(status.st_size) : 0;
}

bool InputFile::becomesReady() const {
  constexpr int kMilliseconds = 100;
  return awaitReady(descriptor_, POLLIN, kMilliseconds);
}

std::string_view InputFile::read(std::span<char> buffer) {
  ssize_t size = 0;
  while ((size = ::read(descriptor_, buffer.data(), buffer.size())) < 0) {
    if (!mayRetry(descriptor_, POLLIN)) {
      failWithErrno("read", path_);
    }
  }
  bytesRead_ += static_cast<std::size_t>(size);
  if (bytesRead_ > mostBytes_) {
    rejectSize();
  }
  return {buffer.data(), static_cast<std::size_t>(size)};
}

std::string readBytes(const std::string& path, std::size_t mostBytes) {
  InputFile file(path, mostBytes);
  std::string contents;
  contents.reserve(std::max(file.knownSize(), kPieceSize));
  std::array<char, kPieceSize> buffer{};
  for (std::string_view piece; !(piece = file.read(buffer)).empty();) {
    contents += piece;
  }
  return contents;
}

std::string readText(const std::string& path) {
  InputFile file(path, kLargestTextFile);
  std::string text;
  text.reserve(std::max(file.knownSize(), kPieceSize));
  TextDecoder decoder;
  std::array<char, kPieceSize> buffer{};
  for (std::string_view piece; !(piece = file.read(buffer)).empty();) {
    try {
      decoder.decode(piece, text);
    } catch (const Error& error) {
      throw error.within(path);
    }
  }
  decoder.finish(text);
  return validUtf8(std::move(text));
}

void writeFile(const std::string& path, std::string_view contents) {
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (exists && isStandardOutput(status)) { // Replacing it would lose what else is printed.
    writeAll(STDOUT_FILENO, contents, path);
    return;
  }
  if (exists && !S_ISREG(status.st_mode)) { // A device or a pipe cannot be replaced.
    writeAndClose(::open(path.c_str(), O_WRONLY | O_CLOEXEC), contents, path);
    return;
  }
  if (exists && ::access(path.c_str(), W_OK) != 0) {
    failWithErrno("write", path);
  }
  const std::string destination = resolved(path);
  const SignalsDeferred deferred;
  std::string temporary;
  const int descriptor =
      createBeside(destination, exists ? status.st_mode & 0777U : 0666U, temporary);
  try {
    writeAndClose(descriptor, contents, path);
    if (std::rename(temporary.c_str(), destination.c_str()) != 0) {
      failWithErrno("write", path);
    }
  } catch (...) {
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
    } else if (!mayRetry(descriptor, POLLOUT)) {
      failWithErrno("write", name);
    }
  }
}

} // namespace vcost::io
