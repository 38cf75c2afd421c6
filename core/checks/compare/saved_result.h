#pragma once

#include "core/checks/compare/result.h"
#include "core/record/saved_run.h"
#include "core/record/saved_values.h"

/// Between a `Result` and a saved run. The comparison is saved as it was made, since its float64 runs cannot be made
/// again.
namespace stridescope::compare {

/// `readTile` may be empty. The script's kernels and imported files are read from the disk.
record::SavedRun savedRunOf(Result result, record::SavedReport report, const record::TileReader& readTile = {});

struct SavedResult {
    record::SavedRun saved; ///< Without its runs, which are the result's.
    std::shared_ptr<const Result> result;
};

/// Throws `ProtocolError` if the comparison does not fit the runs.
SavedResult savedResultOf(record::SavedRun saved);
/// Throws a `UsageError` that names the file and the cause.
SavedResult readSavedResult(const std::string& path);

} // namespace stridescope::compare
