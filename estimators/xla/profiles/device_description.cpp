#include "xla/profiles/device_description.hpp"

#include "io/file.hpp"
#include "io/target_file.hpp"
#include "io/text.hpp"
#include "vcost/error.hpp"
#include "vcost/modules/xla.hpp"
#include "xla/profiles/document.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace vcost::xla {
namespace {

/// The file's 1.98 is a float, which is 1.98000002.
double hertzOf(float gigahertz) {
  const std::string shortest = fmt::format("{}", gigahertz);
  double written = 0;
  std::from_chars(shortest.data(), shortest.data() + shortest.size(), written);
  return std::round(written * 1e9);
}

std::string architectureOf(const wire::Gpu& gpu) {
  if (gpu.has_cuda_compute_capability()) {
    const wire::Gpu::Cuda& cuda = gpu.cuda_compute_capability();
    return fmt::format("sm_{}{}", cuda.major(), cuda.minor());
  }
  if (gpu.has_rocm_compute_capability()) {
    const std::string& withFeatures = gpu.rocm_compute_capability().gcn_arch_name();
    return withFeatures.substr(0, withFeatures.find(':'));
  }
  return gpu.has_oneapi_compute_capability()
             ? io::lowercase(gpu.oneapi_compute_capability().architecture())
             : "unknown";
}

/// What XLA's model takes from the architecture, where that is not the keys' defaults.
Settings memoryConstantsOf(std::string_view architecture) {
  if (architecture == "gfx908" || architecture == "gfx90a") {
    return {{"l1BytesPerSm", 16384}};
  }
  if (architecture == "gfx942" || architecture == "gfx950") {
    return {{"l1BytesPerSm", 32768}, {"dramTransferBytes", 128}, {"bytesPerBlockCycle", 16}};
  }
  return {};
}

/// The formats of one width share a key, which takes the best of their rates.
void addMatrixRates(const wire::Gpu& gpu, Settings& settings) {
  for (const std::string_view key :
       {"f64", "f32", "f16", "bf16", "f8", "f6", "f4", "s32", "s8", "s4"}) {
    double best = 0;
    for (const auto& entry : gpu.matrix_unit_description().rate_infos()) {
      const std::string type = typeNumbered(entry.key());
      const wire::MatrixUnits::Rate& rate = entry.value();
      if (type.substr(0, type.find('e')) == key) {
        best = std::max(best, 2 * hertzOf(rate.clock_rate_ghz()) * rate.ops_per_clock() *
                                  rate.units_per_core() * gpu.core_count());
      }
    }
    if (best != 0) {
      settings.emplace_back(fmt::format("matrixFlopsPerSecond.{}", key), best);
    }
  }
}

Target targetOf(const wire::DeviceDescription& description, std::string_view fileName) {
  const wire::Gpu& gpu = description.gpu_device_info();
  const std::string architecture = architectureOf(gpu);
  std::string_view name = gpu.name().empty() ? description.device_description_str() : gpu.name();
  name = name.empty() ? fileName.substr(0, fileName.rfind('.')) : name;

  Settings settings = memoryConstantsOf(architecture);
  settings.insert(
      settings.end(),
      {{"name", name}, {"kind", "gpu"}, {"architecture", architecture}, {"card", name}});
  struct Figure {
    std::string_view field;
    Setting setting;
    bool required = true;
  };
  for (const Figure& figure : std::to_array<Figure>({
           {"clock_rate_ghz", {"clockHz", hertzOf(gpu.clock_rate_ghz())}},
           {"core_count", {"sms", gpu.core_count()}},
           {"fpus_per_core", {"fpusPerSm", gpu.fpus_per_core()}},
           {"memory_bandwidth", {"memoryBytesPerSecond", gpu.memory_bandwidth()}},
           {"l2_cache_size", {"l2Bytes", gpu.l2_cache_size()}},
           {"threads_per_core_limit", {"threadsPerSm", gpu.threads_per_core_limit()}, false},
           {"threads_per_warp", {"warpSize", gpu.threads_per_warp()}, false},
           {"device_memory_size", {"memoryBytes", gpu.device_memory_size()}, false},
       })) {
    // XLA writes -1 for a figure that it does not know.
    if (figure.setting.number != 0 && figure.setting.number != -1) {
      settings.push_back(figure.setting);
    } else if (figure.required) {
      throw Error(ErrorCode::BadTarget,
                  fmt::format("'gpu_device_info' must give '{}'", figure.field),
                  figure.setting.key);
    }
  }
  addMatrixRates(gpu, settings);
  return Target(settings);
}

/// Whether `path` is a regular file that holds something other than JSON.
bool mayDescribeDevice(const std::string& path) {
  // A pipe could not be read a second time.
  if (struct stat status{}; ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return false;
  }
  std::array<char, 4096> start{};
  const Content content = openingOf(io::InputFile(path).read(start));
  const std::string_view text = io::trimmed(content.data);
  return content.isBinary ||
         (!text.empty() && std::string_view("{[/\"").find(text.front()) == std::string_view::npos);
}

} // namespace

Target loadDeviceDescription(const std::string& path) {
  std::string bytes = io::readBytes(path, io::kLargestTextFile);
  try {
    const Content content = contentOf(std::move(bytes));
    const Document document(content);
    if (document.kind == Document::Kind::Other) {
      rejectProfile(content.isBinary
                        ? "it is truncated, or is not a binary GpuTargetConfigProto"
                        : "line 1: expected a target in JSON, or XLA's 'gpu_device_info {'");
    }
    if (document.kind != Document::Kind::Device) {
      throw Error(ErrorCode::BadInput,
                  vcost::Message{"it holds profiles and describes no device; load it with ",
                                 Hint{"profiles"}});
    }
    return targetOf(document.device, std::string_view(path).substr(path.rfind('/') + 1));
  } catch (const Error& error) {
    throw error.within(io::printable(path));
  }
}

Target loadTargetOrDevice(const Registry& registry, const std::string& nameOrPath) {
  return io::looksLikePath(nameOrPath) && mayDescribeDevice(nameOrPath)
             ? loadDeviceDescription(nameOrPath)
             : registry.target(nameOrPath);
}

} // namespace vcost::xla
