#pragma once

#include "core/checks/trials/case_checker.h"
#include "core/picture/misread.h"

/// From a case that fails to why it fails: which operands' layouts matter, and which strides the code used instead.
namespace stridescope::trials {

struct Fault {
    Case example;
    CaseFailure failure;
    Oracle oracle = Oracle::ContiguousCopies;
    std::string target;
    std::string reference;     ///< The other target, if that is the oracle.
    std::vector<int> culprits; ///< The operands without whose layout it does not fail.
    std::optional<picture::Misread> misread;

    /// What goes wrong and when, short enough for a title.
    std::string headline() const;
    /// The same with its cause, in one sentence without its full stop.
    std::string sentence() const;
    /// "[0, 1] is 3 where it should be 5"; empty unless a result has wrong elements.
    std::string worstElement() const;
};

/// Without a trial: every operand that is not contiguous counts as a culprit.
Fault undiagnosed(const CaseChecker& checker, Case failing, CaseFailure failure);
/// Makes contiguous every operand whose layout does not matter. If it is stopped, `fault` is still true.
void findCulprits(CaseChecker& checker, Fault& fault);
/// Both of those, and the search of stride_search.h.
Fault diagnose(CaseChecker& checker, Case failing, CaseFailure failure, Deadline deadline = Deadline::max());

/// A script's inputs as they are written, against contiguous copies. Nothing if they agree, or cannot be told apart.
std::optional<Fault> diagnoseAgainstDense(const record::Request& request, TrialRunner& runner);

/// Which of two targets has the script's own layouts, if the other is the same with `dense`.
std::optional<int> stridedSideOf(const record::Target& left, const record::Target& right);

} // namespace stridescope::trials
