#pragma once

#include "core/record/run.h"

/// A run's outcome in words: one headline, and the chain from the script's line down to the call that failed.
namespace stridescope::inspect {

/// What a run comes to, in one sentence, with a second for the next thing to know.
struct Summary {
    enum Tone { Good, Doubtful, Bad };

    Tone tone = Good;
    std::string headline;
    std::string detail;
    int line = 0; ///< The line that it speaks of, if any.
    int step = -1;
    int side = 0;                   ///< Of two runs, the one whose step that is.
    std::optional<Finding> finding; ///< If the headline is one.
    std::string tensor;             ///< The name of the one that it is about, if no step is.
    bool hasChecked = true;         ///< False for a good run in which there was nothing that we check.
};

/// "It saw 900 calls, and repeated 120 of them."
std::string auditCoverage(const record::Audit& audit);

/// "Also found: race (rowsum.cu:9)." Empty if `told` is the only warning or error.
std::string otherFindingsText(const record::Run& run, const Finding& told);

/// With a headline only.
Summary summaryOf(const Finding& finding);
/// A finding that came before a failure, and may have caused it, is the headline.
/// With the script, it also says if that has tests which were never called.
Summary summaryOf(const record::Run& run, std::string_view script = {});

/// One link in the chain from the top-level statement down to what failed.
struct ErrorLink {
    enum Kind { ScriptLine, Op, BackwardNode, Call };

    Kind kind;
    std::string text;
    int line = 0;
};

/// Script lines, ops, each backward node with the forward line that made it, and the backend call, outermost first.
std::vector<ErrorLink> errorTrace(const record::Run& run, std::string_view script);

} // namespace stridescope::inspect
