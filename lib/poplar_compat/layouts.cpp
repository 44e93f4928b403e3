#include "common/pointers.hpp"
#include "core/field_checks.hpp"
#include "poputil/cyclesTables.hpp"

namespace {

using poplar::layout::Vector;
using poplar::layout::VectorList;

// The two enumerations list the pointer layouts in one order, so a cast converts them.
static_assert(static_cast<int>(Vector::ScaledPtr128) ==
              static_cast<int>(vcost::Layout::ScaledPtr128));

void checkLayoutUse(const vcost::Vertex& vertex, const std::string& field, vcost::LayoutUse use) {
  const vcost::Layouts layouts = vertex.value(field).layouts();
  if (layouts.depth() != 0) {
    vcost::checkLayouts(vcost::field::list(field, "").pricedByLayout(use), layouts);
  }
}

vcost::Layout listLayoutOf(VectorList layout) {
  if (layout != VectorList::DeltaN && layout != VectorList::DeltaNElements) {
    throw poputil::poplibs_error(
        "only DeltaN and DeltaNElements vector lists have an unpacking cost");
  }
  return layout == VectorList::DeltaN ? vcost::Layout::DeltaN : vcost::Layout::DeltaNElements;
}

} // namespace

namespace poplar {

Vector FieldData::getProfilerVectorLayout(std::size_t level) const {
  checkLayoutUse(*vertex_, name_, vcost::LayoutUse::Pointer);
  return static_cast<Vector>(vertex_->layout(name_, level));
}

VectorList FieldData::getProfilerVectorListLayout() const {
  checkLayoutUse(*vertex_, name_, vcost::LayoutUse::VectorList);
  return vertex_->listLayout(name_) == vcost::Layout::DeltaN ? VectorList::DeltaN
                                                             : VectorList::DeltaNElements;
}

} // namespace poplar

namespace poputil::internal {

std::uint64_t getUnpackCost(Vector layout) {
  return layout == Vector::NotAVector
             ? 0
             : vcost::ipu::unpackCycles(static_cast<vcost::Layout>(layout)).value();
}

std::uint64_t getUnpackCost(VectorList layout) {
  return vcost::ipu::unpackCycles(listLayoutOf(layout)).value();
}

std::uint64_t getVectorListDeltaUnpackCost(VectorList layout) {
  return listLayoutOf(layout) == vcost::Layout::DeltaN ? 3 : 2;
}

} // namespace poputil::internal
