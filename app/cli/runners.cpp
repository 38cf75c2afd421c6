#include "app/cli/runners.h"

#include "app/cli/files.h"
#include "core/record/saved_run.h"
#include "core/report/starter_script.h"

namespace stridescope::cli {

using namespace record;
using namespace trials;

TrialRunner trialRunnerFor(const Options& options, const std::string& target) {
    return {Target::parse(target), std::chrono::duration<double>(options.timeLimit)};
}

Runner runnerOf(TrialRunner runner, const Options& options) {
    return [runner = std::move(runner),
            origin = Origin{absolutePathOf(options.file), options.allowsNative}](Request request) mutable {
        request.origin = origin;
        return blamingDataFile(runner.run(request), origin.path);
    };
}

Runner runnerFor(const Options& options, const std::string& target) {
    if (isSavedRun(options.file))
        return [path = options.file](const Request&) { return readSavedRun(path).runs[0]; };
    return runnerOf(trialRunnerFor(options, target), options);
}

std::string shownName(const Options& options) {
    return options.file == "-" ? "<stdin>" : options.file;
}

ExitStatus statusOf(const Run& run) {
    return run.status == Status::Unsupported ? Unusable : run.isClean() ? Clean : Faulty;
}

Run blamingDataFile(Run run, const std::string& file) {
    if (run.status == Status::Error && run.failure && report::isDataFile(file)) {
        run.status = Status::Unsupported;
        run.failure->cause = ErrorCause::UnreadableInput;
    }
    return run;
}

} // namespace stridescope::cli
