#pragma once

#include "core/checks/origin/elements.h"
#include "core/record/write_journal.h"

/// Which cells a write has read to make some of its elements.
namespace stridescope::origin {

struct SourceCells {
    int64_t storage = 0;
    RangeSet bytes;
};

using PickReader = std::function<Values(const record::JournalValues& picks)>;

struct WriteTrace {
    RangeSet writtenBytes; ///< Of those that were asked about.
    std::vector<SourceCells> sources;
};

/// Not for an allocation or a launch. Indices and masks are no sources. If the journal had no room for them, all that
/// they could have picked is one.
WriteTrace traceWrite(const record::Write& write, const RangeSet& bytes, const PickReader& readPicks);

} // namespace stridescope::origin
