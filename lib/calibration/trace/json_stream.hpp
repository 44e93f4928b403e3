#pragma once

#include "calibration/measurements/unpacked_file.hpp"

#include <boost/json/value.hpp>

#include <cstddef>
#include <functional>
#include <string_view>

namespace vcost::calibration::trace {

/// A child of one of a document's members, such as one event of `traceEvents`.
struct Item {
  std::string_view member;
  std::string_view key; ///< Only if the member is an object.
  const boost::json::value* value;
  std::size_t line;
};

/// Reads a JSON object of any size, and holds only one item at a time. Unlike io::JsonParser it
/// allows a repeated key and bytes that are not UTF-8, since profilers write both.
void forEachItem(UnpackedFile& file, const std::function<void(const Item&)>& visit);

} // namespace vcost::calibration::trace
