#pragma once

#include "core/base/error.h"
#include "core/teach/marking.h"

/// What the two ways of marking share.
namespace stridescope {

UsageError brokenExercise(const Exercise& exercise, const std::string& cause);
Run runOn(const Target& target, const std::string& script, const RunnerFactory& runnerFor, const Origin& origin = {});
/// "line 3: ShapeError: ...", or its first finding that is an error.
std::string troubleOf(const Run& run);
/// The one called `name`, or without a name the one that was bound last. Null if there is none.
const NamedTensor* subjectOf(const Run& run, const std::string& name);
/// The first tensor that was bound before `tensor` and has its storage.
const NamedTensor* baseOf(const NamedTensor& tensor, const Run& run);
/// The first index, in row-major order, that two layouts of the same sizes put into different cells.
std::optional<Dims> firstDisagreement(const Layout& a, const Layout& b);

/// For the exercises that are not hands-on.
Feedback markPrediction(const Exercise& exercise, const std::string& answer, const RunnerFactory& runnerFor);
std::string rightPrediction(const Exercise& exercise, const RunnerFactory& runnerFor);

} // namespace stridescope
