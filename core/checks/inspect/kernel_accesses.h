#pragma once

#include "core/picture/cell_span.h"
#include "core/record/run.h"

#include <map>

/// What the trace of a user's kernel says about its lines, threads and cells.
namespace stridescope::inspect {

/// Which accesses to show. The default is all.
struct AccessFilter {
    uint64_t firstThread = 0;
    uint64_t threadCount = 0; ///< 0 for all.
    std::optional<KernelSite> line;

    /// That thread, or in a Triton kernel its program.
    static AccessFilter around(const KernelTrace& trace, uint64_t thread);

    bool passes(const KernelTrace& trace, const KernelAccess& access) const;
    /// "warp 1 of block (2, 0, 0)"; empty for all.
    std::string text(const KernelTrace& trace) const;
    bool operator==(const AccessFilter&) const = default;
};

/// A request is what the lanes of a warp ask for when each runs one load or store for the nth time.
struct LineCost {
    KernelSite line;
    int64_t reads = 0;
    int64_t writes = 0;
    int64_t faults = 0;
    int64_t globalRequests = 0;
    int64_t sectors = 0; ///< Of 32 bytes, over all those requests.
    int64_t sharedRequests = 0;
    int64_t worstConflict = 0; ///< The most different words that one request asks of one bank; 1 is no conflict.
};

std::vector<LineCost> costsByLine(const KernelTrace& trace);

/// The gravest verdict on each cell of a storage that is read, or else written.
std::map<int64_t, KernelAccess::Verdict> cellsAccessed(const KernelTrace& trace, const record::TensorInfo& tensor,
                                                       bool areWrites, const AccessFilter& filter);
/// The stretches of cells that are read, or else written, in order. Within one, the same blocks have touched each cell,
/// and the gravest verdict is the same. None unless at least two blocks take part.
std::vector<picture::CellSpan> blockSpans(const KernelTrace& trace, const record::TensorInfo& tensor, bool areWrites);
std::vector<KernelAccess> accessesTo(const KernelTrace& trace, const record::TensorInfo& tensor, int64_t cell);

/// The access that a finding of this launch is about; null if it is about none, or the trace was cut before it.
const KernelAccess* accessBehind(const KernelTrace& trace, const Finding& finding);
/// The whole path of the file that such a finding names, which may be a header beside the kernel's own file.
std::string pathOfFinding(const KernelTrace& trace, const Finding& finding);

/// "3", or "(3, 1)" for a block or a grid of more than one dimension.
std::string coordinateText(uint64_t number, const Dims& sizes);
/// "block 1, thread 3", or "program 1".
std::string briefThreadText(const KernelTrace& trace, uint64_t thread);

/// "gap", "race" and so on; empty for an access that is fine.
std::string_view verdictWord(KernelAccess::Verdict verdict);

/// The steps that ran a user's kernel.
std::vector<int> launchesOf(const record::Run& run);
/// The one at or inside `step`; else the first with a finding; else the last. -1 if there is none.
int launchToShow(const record::Run& run, int step);
/// "On line 9 of square.cu, 4 reads fall into the gaps of g. The kernel ran in the backward of line 17 of the script."
/// Empty without a bad access.
std::string kernelDetail(const record::Run& run);

} // namespace stridescope::inspect
