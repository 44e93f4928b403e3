// ROI align pools a region of a feature map into a grid of bins. One vertex takes one sample in
// each bin, for one channel, by bilinear interpolation between the four nearest elements.

#include "popnn/compiled_code.hpp"
#include "popnn/families.hpp"
#include "popnn/unpriced.hpp"

#include <utility>

namespace vcost::popnn {
namespace {

constexpr Count kRoiAlignConstant = 10;

/// Scales the region's corners, and divides its sides into bins and those into samples.
constexpr Operations kPlaceRegion{
    .loads = 22, .integer = 8, .branches = 1, .floating = 15, .divisions = 4};
constexpr Operations kStartRowOfBins{.branches = 1, .floating = 1};
/// Clamps a sample to the map, and finds its four neighbours and its distances from them.
constexpr Operations kLocateSample{.integer = 19, .branches = 3, .floating = 9};

constexpr Operations kInterpolate{.loads = 4, .valueStores = 1, .floating = 11};
/// Each neighbour gains its weight of the gradient, over the samples in a bin.
constexpr Operations kSpreadGradient{.loads = 8, .valueStores = 4, .floating = 12, .divisions = 4};

template <const Operations& UseSample>
Estimate roiAlign(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  if (!v.has("aligned_height") || !v.has("aligned_width")) {
    return withoutWork(v, kRoiAlignConstant, "'aligned_height' and 'aligned_width'");
  }
  const Count rows = v.number("aligned_height");
  const Count bins = rows * v.number("aligned_width");
  return {.cycles =
              v.part("setup", kPlaceRegion.cycles(type) + rows * kStartRowOfBins.cycles(type)) +
              v.part("locating samples", bins * kLocateSample.cycles(type)) +
              v.part("interpolating", bins * UseSample.cycles(type)),
          .flops = kPlaceRegion.flops() + rows * kStartRowOfBins.flops() +
                   bins * (kLocateSample.flops() + UseSample.flops())};
}

/// The fields of both directions, after those of one.
FieldSpecs withRoiAlignFields(FieldSpecs fields) {
  fields.insert(fields.end(),
                {workField("aligned_height", "Bins down a region", 7),
                 workField("aligned_width", "Bins across a region", 7),
                 field::real("spatial_scale", "Scale from a region to the feature map").optional(),
                 field::boolean("aligned", "Whether regions shift by half a pixel").optional()});
  return withUnpriced(std::move(fields), {{"bottom_rois", "Coordinates of the region"},
                                          {"batch_index", "Image indices, one for each region"},
                                          {"iter", "Which entry of 'batch_index' to use"},
                                          {"height", "Height of the feature map"},
                                          {"width", "Width of the feature map"},
                                          {"iy", "Row of the sample within a bin"},
                                          {"ix", "Column of the sample within a bin"},
                                          {"bin_grid_h", "Samples down a bin"},
                                          {"bin_grid_w", "Samples across a bin"}});
}

Combinations roiAlignTypes() { return oneOf(Type::Half, Type::Float); }

} // namespace

void addRoiAlign(Registry& registry) {
  registry.add(compiledFamily<roiAlign<kInterpolate>>({
      .name = "popnn::ROIAlignForward",
      .summary = "Takes one sample in each bin of a region, for one channel",
      .parameters = {"type"},
      .combinations = roiAlignTypes,
      .fields = withRoiAlignFields(
          withUnpriced({field::extent("bottom_data", "Feature map elements by image").optional()},
                       {{"top_data_grid", "Samples"}})),
  }));
  registry.add(compiledFamily<roiAlign<kSpreadGradient>>({
      .name = "popnn::ROIAlignBackward",
      .summary = "Spreads the gradient of one sample in each bin of a region, for one channel",
      .parameters = {"type"},
      .combinations = roiAlignTypes,
      .fields = withRoiAlignFields(withUnpriced(
          {field::extent("bottom_diff", "Gradient elements by image").optional()},
          {{"top_diff", "Incoming gradients"}, {"group", "An offset added to 'iter'"}})),
  }));
}

} // namespace vcost::popnn
