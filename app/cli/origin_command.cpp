#include "app/cli/commands.h"

#include "app/cli/files.h"
#include "app/cli/runners.h"
#include "core/base/error.h"
#include "core/checks/inspect/verdict.h"
#include "core/checks/origin/link_text.h"
#include "core/checks/origin/origin.h"
#include "core/report/json_documents.h"
#include "core/report/origin_document.h"
#include "core/report/text_report.h"

namespace stridescope::cli {

ExitStatus originCommand(const Options& options) {
    using namespace record;
    // Its requests may end their worker, which the runner then replaces.
    std::map<std::string, Runner> runners;
    const origin::Means means{[&](const Target& target) {
        if (!runners.contains(target.text))
            runners[target.text] = runnerFor(options, target.text);
        return runners[target.text];
    }};
    const Request request{.script = readScriptFile(options.file),
                          .seed = options.seed,
                          .recording = Recording::History,
                          .origin = {absolutePathOf(options.file), options.allowsNative},
                          .program = programOf(options)};
    origin::Replay replay(Target::parse(options.target), request, means);
    const Run& run = replay.run();
    // A script that fails its own assertion still has the tensor that is asked about.
    const auto refuse = [&] {
        print(options.isJson ? report::runDocument(run, inspect::conclusionOf(run, request.script))
                             : report::failureReport(run, shownName(options), request.script));
        return statusOf(run);
    };
    if (run.failure && run.status != Status::Error)
        return refuse();
    origin::Question question;
    try {
        question = origin::questionIn(run, options.tensorName);
    } catch (const Error&) {
        if (!run.failure || run.tensor(options.tensorName.substr(0, options.tensorName.find('['))))
            throw;
        return refuse();
    }
    const origin::Chain chain = origin::originOf(replay, question, means);
    print(options.isJson ? report::originDocument(chain) : origin::chainText(chain));
    return Clean;
}

} // namespace stridescope::cli
