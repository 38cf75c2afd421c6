#include "core/teach/lesson_check.h"

#include "core/base/temporary_folder.h"
#include "core/checks/inspect/picture_choice.h"
#include "core/teach/exercise_run.h"

#include <filesystem>
#include <fstream>

namespace stridescope::teach {
namespace {

using namespace inspect;
using namespace record;

/// A script may fail on purpose, but not through a slip of the pen.
PartCheck checkScript(const LiveScript& script, const RunnerFactory& runnerFor) {
    const Run run = runOn(script.target, script.text, runnerFor);
    if (run.failure)
        return {script.line, !isUnfinishedText(run), "the script fails on its " + troubleOf(run)};
    if (!script.tensor.empty() && !run.tensor(script.tensor))
        return {script.line, false, "the script leaves no tensor " + script.tensor};
    return {script.line, true, "the script runs"};
}

PartCheck checkExercise(const Exercise& exercise, const RunnerFactory& runnerFor, bool allowsNative) {
    const LiveScript& script = exercise.script;
    if (!script.kernel.empty() && !allowsNative)
        return {script.line, true, "skipped: its kernel is compiled only with --allow-native"};
    const TemporaryFolder folder;
    const auto marked = [&](Attempt attempt, const std::string& kernel) {
        if (!script.kernel.empty())
            std::ofstream(folder.pathOf(script.kernelFile)) << kernel;
        attempt.origin = {folder.pathOf("exercise.py"), allowsNative};
        return mark(exercise, attempt, runnerFor);
    };
    const Attempt model = modelAttempt(exercise, runnerFor);
    if (const Feedback feedback = marked(model, exercise.solution); !feedback.isRight)
        return {script.line, false, "its solution is wrong: " + feedback.text};
    if (!exercise.isHandsOn())
        return {script.line, true, "the answer is " + model.answer};
    const bool isSolvedAlready = marked({script.text, script.target}, script.kernel).isRight;
    return {script.line, !isSolvedAlready,
            isSolvedAlready ? "it is solved before the student starts" : "it starts wrong, and its solution is right"};
}

} // namespace

std::vector<PartCheck> checkLesson(const Lesson& lesson, const RunnerFactory& runnerFor, bool allowsNative) {
    std::vector<PartCheck> checks;
    for (const Lesson::Part& part : lesson.parts) {
        try {
            if (const auto* script = std::get_if<LiveScript>(&part))
                checks.push_back(checkScript(*script, runnerFor));
            else if (const auto* exercise = std::get_if<Exercise>(&part))
                checks.push_back(checkExercise(*exercise, runnerFor, allowsNative));
        } catch (const UsageError& error) {
            if (!error.span.isValid())
                throw;
            checks.push_back({error.span.line, false, error.message});
        }
    }
    return checks;
}

} // namespace stridescope::teach
