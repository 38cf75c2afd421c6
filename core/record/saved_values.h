#pragma once

#include "core/record/messages.h"

/// The values of large tensors in a saved run. A live run leaves them in its worker or in a temporary file. A saved one
/// holds the last values of as many as fit, in their `Change`.
namespace stridescope::record {

/// For all tensors of more than `maxInlineValues` elements together.
inline constexpr int64_t savedValueBudget = int64_t{256} << 20;

using TileReader = std::function<std::optional<protocol::Tile>(size_t side, const protocol::TileRequest&)>;

/// Moves values into the runs until the budget is used up, those of `wanted` first and then the smallest. `readTile`
/// may be empty. Returns the names of the tensors that are left without.
std::vector<std::string> gatherLargeValues(std::vector<Run>& runs, const std::vector<std::string>& wanted,
                                           const TileReader& readTile);

/// What the run's worker would have answered. It has no rows if the values were not saved.
protocol::Tile savedTile(const Run& run, const protocol::TileRequest& request);

} // namespace stridescope::record
