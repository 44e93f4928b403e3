#pragma once

#include "commands/grid/grid.hpp"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::cli {

/// Reads what a sweep varies: one value, values with commas between them, or a range, which is
/// FIRST:LAST, FIRST:LAST:STEP or FIRST:LAST:xFACTOR. It checks the size of the grid at each axis,
/// since a few long ranges would fill the memory.
class GridReader {
public:
  /// Whether "4,6" is two values, or one value that is a list.
  enum class Commas : std::uint8_t { Separate, MakeList };
  using AddValue = std::function<void(io::JsonBuilder& list, std::string_view word)>;

  /// `settings` are the words of `--set`.
  GridReader(std::vector<Target> targets, const std::vector<std::string>& settings,
             std::size_t mostPoints);

  /// Adds an axis of the command's own. By default a value is read by `addWords`.
  void add(std::string_view name, std::string_view text, Commas commas = Commas::Separate,
           const AddValue& addValue = {});

  [[nodiscard]] const commands::Grid& grid() const { return grid_; }

private:
  [[nodiscard]] commands::Axis read(std::string_view name, std::string_view text, Commas commas,
                                    const AddValue& addValue) const;

  commands::Grid grid_;
};

/// Adds a number, a boolean, a text, or a list of them such as "3,3", "3x3" or "[3]".
void addWords(io::JsonBuilder& document, std::string_view text);

/// Throws BadInput for text such as "1,024", which as a list would be 1 and 24.
void rejectThousands(std::string_view name, std::string_view text);

} // namespace vcost::cli
