#pragma once

#include "core/checks/inspect/verdict.h"
#include "core/checks/shrink/case_script.h"
#include "core/checks/shrink/shrink.h"
#include "core/layout/awkward_layouts.h"

/// All that a sweep has to say: what it found, what it checked, and what it excused or could not reach.
namespace stridescope::sweep {

/// All the cases that fail for one cause.
struct SweepFinding {
    trials::Fault fault; ///< The first of them, or the first whose strides could be inferred.
    std::string id;
    bool isKnown = false; ///< The baseline lists it.
    std::string caseName;
    std::vector<std::string> operands; ///< Whose layout matters, or else whose sizes or dtype do.
    int64_t cases = 1;
    shrink::Shrunk shrunk; ///< The fault again, until it has been shrunk.
    std::string reproducer;
    shrink::Verification verification;
    /// Of the first of its cases in which a kernel's line was to blame. A kernel that misreads a transposed operand
    /// stays inside it, so that need not be the case of `fault`.
    std::optional<trials::BadAccess> access;
    std::string accessCaseName;
    std::string module; ///< With `op`, the first call that goes wrong, if that was found.
    std::string op;

    /// "It first goes wrong in mm, in the module layers.1.mlp." Empty if that is not known.
    std::string placeSentence() const;
    void noteAccess(const trials::CaseFailure& failure, const std::string& name);
    bool isFault() const { return fault.failure.severity == Severity::Error && !isKnown; }
};

/// The cases that give one operand a layout of one family, and leave the others contiguous.
struct GridCell {
    enum State { Impossible, Waiting, Excused, Agrees, Warns, Fails };

    State state = Impossible;
    int64_t cases = 0;
    int64_t failures = 0;
    std::string caseName; ///< The first with that state.
    std::optional<trials::Case> example;
};

struct ExcusedCases {
    int64_t count = 0;
    std::string example; ///< The name of the first.
};

struct SweepReport {
    std::string target;
    std::vector<std::string> devices;
    uint64_t seed = 0;
    std::vector<std::string> operands;
    std::vector<std::array<GridCell, layoutFamilyNames.size()>> grid; ///< By operand.
    std::vector<SweepFinding> findings;                               ///< The gravest first, once it has ended.
    std::map<trials::Excuse, ExcusedCases> excused;
    int64_t cases = 0;   ///< That ran, whether they were excused or not.
    int64_t planned = 0; ///< So far. The plan grows after the first cases.
    double seconds = 0;
    double buildSeconds = 0;        ///< Those of them that went into compiling, and did not count against the deadline.
    bool isCutShort = false;        ///< Some systematic cases were not reached.
    std::string contiguousFailure;  ///< Why the script fails on contiguous operands too, if it does.
    inspect::Conclusion unchecked;  ///< The parts that were not checked at all.
    std::vector<std::string> notes; ///< Sentences on what was checked only in part.

    int64_t countOf(trials::Excuse excuse) const;
    /// Those that ran, and whose outcome says nothing either way.
    int64_t excusedAfterRunning() const;
    inspect::Conclusion conclusion() const;
};

} // namespace stridescope::sweep
