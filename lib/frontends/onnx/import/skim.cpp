#include "frontends/onnx/import/skim.hpp"

#include "core/text.hpp"
#include "frontends/onnx/import/budget.hpp"
#include "io/file.hpp"
#include "vcost/error.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <vcost_onnx.pb.h>

#include <array>
#include <limits>
#include <utility>

namespace vcost::model {
namespace {

namespace wire = google::protobuf::io;
using WireFormat = google::protobuf::internal::WireFormatLite;

/// Protobuf's own limit.
constexpr std::size_t kLargestOnnxFile = std::numeric_limits<int>::max();
/// More than any tensor takes whose elements are read.
constexpr int kLongestDataKept = 1 << 14;
constexpr std::size_t kOpeningLength = 64;

enum class Part : std::uint8_t { Model, Graph, Node, Attribute, Tensor, Data };

struct Nesting {
  Part outer;
  int field;
  Part inner;
};

/// The ways from a model to the data of a tensor.
constexpr auto kNestings = std::to_array<Nesting>({
    {Part::Model, onnx::ModelProto::kGraphFieldNumber, Part::Graph},
    {Part::Graph, onnx::GraphProto::kNodeFieldNumber, Part::Node},
    {Part::Graph, onnx::GraphProto::kInitializerFieldNumber, Part::Tensor},
    {Part::Node, onnx::NodeProto::kAttributeFieldNumber, Part::Attribute},
    {Part::Attribute, onnx::AttributeProto::kGFieldNumber, Part::Graph},
    {Part::Attribute, onnx::AttributeProto::kTFieldNumber, Part::Tensor},
    {Part::Tensor, onnx::TensorProto::kRawDataFieldNumber, Part::Data},
    {Part::Tensor, onnx::TensorProto::kFloatDataFieldNumber, Part::Data},
    {Part::Tensor, onnx::TensorProto::kDoubleDataFieldNumber, Part::Data},
    {Part::Tensor, onnx::TensorProto::kInt32DataFieldNumber, Part::Data},
    {Part::Tensor, onnx::TensorProto::kInt64DataFieldNumber, Part::Data},
    {Part::Tensor, onnx::TensorProto::kUint64DataFieldNumber, Part::Data},
});

std::optional<Part> partAt(Part outer, std::uint32_t tag) {
  for (const Nesting& nesting : kNestings) {
    if (nesting.outer == outer &&
        tag == WireFormat::MakeTag(nesting.field, WireFormat::WIRETYPE_LENGTH_DELIMITED)) {
      return nesting.inner;
    }
  }
  return std::nullopt;
}

class FileSource : public wire::CopyingInputStream {
public:
  FileSource(const std::string& path, std::string& opening)
      : file_(path, kLargestOnnxFile), opening_(&opening) {}

  int Read(void* buffer, int size) override {
    const std::string_view piece =
        file_.read({static_cast<char*>(buffer), static_cast<std::size_t>(size)});
    *opening_ += piece.substr(0, kOpeningLength - opening_->size());
    return static_cast<int>(piece.size());
  }

private:
  io::InputFile file_;
  std::string* opening_;
};

/// Its functions return nothing, or false, for bytes that are not protobuf.
class Skimmer {
public:
  explicit Skimmer(wire::ZeroCopyInputStream& stream) : input_(&stream) {}

  /// `graphs` is how many enclose the message's fields.
  std::optional<std::string> message(Part part, std::size_t graphs) {
    std::string kept;
    {
      wire::StringOutputStream stream(&kept);
      wire::CodedOutputStream output(&stream);
      while (const std::uint32_t tag = input_.ReadTag()) {
        const std::optional<Part> inner = partAt(part, tag);
        if (inner && part == Part::Graph && graphs == 1) {
          checkNodeCount(++nodesAndWeights_);
        }
        if (!(inner ? nested(*inner, tag, graphs, output)
                    : WireFormat::SkipField(&input_, tag, &output))) {
          return std::nullopt;
        }
      }
    }
    return input_.ConsumedEntireMessage() ? std::optional(std::move(kept)) : std::nullopt;
  }

private:
  bool nested(Part part, std::uint32_t tag, std::size_t graphs, wire::CodedOutputStream& output) {
    int length = 0;
    if (!input_.ReadVarintSizeAsInt(&length)) {
      return false;
    }
    if (part == Part::Data && length > kLongestDataKept) {
      return input_.Skip(length);
    }
    const std::optional<std::string> kept = contents(part, length, graphs);
    if (kept) {
      output.WriteTag(tag);
      output.WriteVarint64(kept->size());
      output.WriteString(*kept);
    }
    return kept.has_value();
  }

  std::optional<std::string> contents(Part part, int length, std::size_t graphs) {
    if (part == Part::Data) {
      std::string data;
      return input_.ReadString(&data, length) ? std::optional(std::move(data)) : std::nullopt;
    }
    if (part == Part::Graph) {
      checkNesting(graphs++);
    }
    const int start = input_.CurrentPosition();
    const wire::CodedInputStream::Limit outer = input_.PushLimit(length);
    std::optional<std::string> kept = message(part, graphs);
    input_.PopLimit(outer);
    return input_.CurrentPosition() - start == length ? std::move(kept) : std::nullopt;
  }

  wire::CodedInputStream input_;
  std::size_t nodesAndWeights_ = 0;
};

} // namespace

SkimmedModel skimModel(const std::string& path) {
  constexpr int kBufferSize = 1 << 16;
  SkimmedModel skimmed;
  FileSource source(path, skimmed.opening);
  wire::CopyingInputStreamAdaptor stream(&source, kBufferSize);
  try {
    skimmed.bytes = Skimmer(stream).message(Part::Model, 0);
  } catch (const Error& error) {
    throw error.code() == ErrorCode::Io ? error : error.within(printable(path));
  }
  return skimmed;
}

SkimmedModel skimBytes(std::string_view bytes) {
  if (!std::in_range<int>(bytes.size())) {
    throw Error(ErrorCode::Limit, "an ONNX model has less than 2 GiB");
  }
  wire::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  return {std::string(bytes.substr(0, kOpeningLength)), Skimmer(stream).message(Part::Model, 0)};
}

} // namespace vcost::model
