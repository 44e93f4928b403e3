// Names, files and mappings as targets. A loop may give the same one to each query, and to make a
// target takes many times as long as a query.

#include "commands/outputs.hpp"
#include "gil.hpp"
#include "io/target_chooser.hpp"
#include "io/target_file.hpp"
#include "native.hpp"
#include "xla/profiles/device_description.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <optional>
#include <unordered_map>

namespace vcost::python {
namespace {

using namespace std::chrono_literals;

/// What changes whenever a file is written or replaced.
struct FileStamp {
  /// Nothing unless `path` leads to a regular file.
  static std::optional<FileStamp> of(const std::string& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      return std::nullopt;
    }
    const timespec time = status.st_ctim;
    return FileStamp{status.st_dev, status.st_ino, status.st_size,
                     std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec)};
  }

  /// Whether another write now would give another stamp. A file system's clock ticks every few
  /// milliseconds, or every second or two if it keeps no fractions.
  [[nodiscard]] bool isSettled() const {
    const std::chrono::milliseconds tick = changed % 1s == 0s ? 2100ms : 30ms;
    return std::chrono::system_clock::now().time_since_epoch() - changed > tick;
  }

  friend bool operator==(const FileStamp&, const FileStamp&) = default;

  dev_t device;
  ino_t inode;
  off_t size;
  std::chrono::nanoseconds changed;
};

/// Bytes that two values share only if they are equal, and of the same types throughout.
class Fingerprint {
public:
  /// Nothing if it is large, or holds anything but Python's own numbers, texts and containers.
  std::optional<std::string_view> of(py::handle value) {
    size_ = 0;
    return add(value.ptr(), 0) ? std::optional(std::string_view(bytes_.data(), size_))
                               : std::nullopt;
  }

private:
  bool add(PyObject* value, int depth) {
    if (PyUnicode_CheckExact(value)) {
      Py_ssize_t size = 0;
      const char* const text = PyUnicode_AsUTF8AndSize(value, &size);
      if (text == nullptr) { // It has a lone surrogate.
        PyErr_Clear();
      }
      return text != nullptr && put('s', size) && append(text, static_cast<std::size_t>(size));
    }
    if (PyLong_CheckExact(value)) {
      int overflow = 0;
      return put('i', PyLong_AsLongLongAndOverflow(value, &overflow)) && overflow == 0;
    }
    if (PyFloat_CheckExact(value)) {
      return put('f', PyFloat_AS_DOUBLE(value));
    }
    return PyBool_Check(value) ? put('b', value == Py_True) : addContainer(value, depth + 1);
  }

  bool addContainer(PyObject* value, int depth) {
    constexpr int kDeepest = 8;
    if (depth > kDeepest) {
      return false;
    }
    if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) {
      const Py_ssize_t size = PySequence_Fast_GET_SIZE(value);
      PyObject* const* const items = PySequence_Fast_ITEMS(value);
      return put('[', size) &&
             std::all_of(items, items + size, [&](PyObject* item) { return add(item, depth); });
    }
    bool isPlain = PyDict_CheckExact(value) && put('{', PyDict_GET_SIZE(value));
    PyObject* key = nullptr;
    PyObject* member = nullptr;
    for (Py_ssize_t at = 0; isPlain && PyDict_Next(value, &at, &key, &member) != 0;) {
      isPlain = PyUnicode_CheckExact(key) && add(key, depth) && add(member, depth);
    }
    return isPlain;
  }

  bool put(char tag, auto number) { return append(&tag, 1) && append(&number, sizeof number); }

  bool append(const void* data, std::size_t size) {
    if (size > bytes_.size() - size_) {
      return false;
    }
    std::memcpy(bytes_.data() + size_, data, size);
    size_ += size;
    return true;
  }

  std::vector<char> bytes_ = std::vector<char>(std::size_t{1} << 16);
  std::size_t size_ = 0;
};

/// Finds the targets of one registry, and keeps the last few hundred. The GIL guards it.
class TargetFinder {
public:
  explicit TargetFinder(py::object registry)
      : registry_(std::move(registry)),
        chooser_(Target::named("ipu2"), {}, registry_.cast<const Registry&>()) {}

  /// A str is a name, unless it looks like a path. Anything else must be a path.
  py::object named(py::handle given) {
    std::string name = fileSystemBytes(given);
    if (PyUnicode_Check(given.ptr()) == 0 && !io::looksLikePath(name)) {
      name.insert(0, "./");
    }
    if (const auto found = named_.find(name); found != named_.end() && found->second.isCurrent()) {
      return found->second.target;
    }
    // The stamps come first, so that a write during the reading shows as a change.
    std::optional<Loaded> loaded = stampsFor(name);
    py::object target = py::cast(xla::loadTargetOrDevice(registry_.cast<const Registry&>(), name));
    if (loaded) {
      loaded->target = target;
      keep(named_, name, std::move(*loaded));
    }
    return target;
  }

  py::object described(py::handle keys) {
    const std::optional<std::string_view> print = fingerprint_.of(keys);
    if (!print) {
      return built(keys);
    }
    if (const auto found = described_.find(*print); found != described_.end()) {
      return found->second;
    }
    const std::string kept(*print);
    py::object target = built(keys);
    keep(described_, kept, target);
    return target;
  }

private:
  using Clock = std::chrono::steady_clock;

  struct Loaded {
    [[nodiscard]] bool isCurrent() const {
      const auto isUnchanged = [](const auto& file) {
        return FileStamp::of(file.first) == file.second;
      };
      return files.empty() || (Clock::now() < expiry && std::ranges::all_of(files, isUnchanged));
    }

    py::object target{};
    /// Its file, and those of its bases.
    std::vector<std::pair<std::string, FileStamp>> files{};
    /// A network's file system may show an old stamp until the file is opened again.
    Clock::time_point expiry = Clock::now() + 20ms;
  };

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void; // NOLINT(readability-identifier-naming)
  };
  template <typename Kept>
  using ByText = std::unordered_map<std::string, Kept, TextHash, std::equal_to<>>;

  template <typename Kept> static void keep(ByText<Kept>& all, const std::string& key, Kept kept) {
    constexpr std::size_t kMostKept = 256;
    if (all.size() == kMostKept) {
      all.clear();
    }
    all.insert_or_assign(key, std::move(kept));
  }

  static std::string fileSystemBytes(py::handle given) {
    const py::object path = owned(sleepingAtExit([&] { return PyOS_FSPath(given.ptr()); }));
    return PyUnicode_Check(path.ptr()) != 0
               ? owned<py::bytes>(PyUnicode_EncodeFSDefault(path.ptr()))
               : py::reinterpret_borrow<py::bytes>(path);
  }

  /// Nothing if they could not tell of a later change.
  static std::optional<Loaded> stampsFor(const std::string& name) {
    Loaded loaded;
    for (std::string& path : commands::filesBehind(name)) {
      const std::optional<FileStamp> stamp = FileStamp::of(path);
      if (!stamp || !stamp->isSettled()) {
        return std::nullopt;
      }
      loaded.files.emplace_back(std::move(path), *stamp);
    }
    return loaded;
  }

  py::object built(py::handle keys) {
    const io::JsonBuilder document = toDocument("target", keys);
    return py::cast(Target(chooser_.choose(document.root())));
  }

  py::object registry_;
  io::TargetChooser chooser_;
  Fingerprint fingerprint_;
  ByText<Loaded> named_;
  ByText<py::object> described_;
};

} // namespace

void defineTargetFinder(py::module_& module) {
  py::class_<TargetFinder>(module, "TargetFinder")
      .def(py::init<py::object>())
      .def("named", &TargetFinder::named)
      .def("described", &TargetFinder::described);
}

} // namespace vcost::python
