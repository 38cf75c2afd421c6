#pragma once

#include "core/checks/trials/fault.h"

/// Cases as plain PyTorch scripts, and the check that such a script really shows its fault.
namespace stridescope::shrink {

struct ScriptParts {
    std::string header; ///< Comments.
    std::string prelude;
    std::string check; ///< Statements that raise or crash while the fault is there.

    std::string whole() const;
};

/// Its operands and statements, and no check.
ScriptParts caseScript(const trials::Case& one);
ScriptParts reproducerOf(const trials::Fault& fault);
/// Checks that a case gives these results, under the closeness rule.
ScriptParts regressionOf(const trials::Case& one, const std::vector<record::TrialOutput>& results);

/// `rtol=..., atol=...` for a test that has only this result to go by, and so cannot measure its sensitivity.
std::string toleranceArguments(const Values& expected);

/// The script's last comparison is the one that we have added.
bool failsInLastComparison(const std::string& script, const record::Failure& failure);

struct Verification {
    bool isVerified = false;
    std::string remark; ///< "it fails in a new process on cpu", or why it is not verified.
};

/// Runs the script in a new process, where it must fail for the same reason as the fault does.
Verification verify(const std::string& script, const trials::Fault& fault, trials::TrialRunner& runner);

} // namespace stridescope::shrink
