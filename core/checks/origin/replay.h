#pragma once

#include "core/base/temporary_folder.h"
#include "core/record/capture_folder.h"
#include "core/record/run_builder.h"
#include "core/record/write_journal.h"
#include "core/targets/debugger_process.h"

#include <list>

/// Looks inside a run by running its request again. The new run leaves a journal of the engine's writes and captures of
/// its launches in a temporary folder, and debugger processes replay those. Use it from one thread at a time.
namespace stridescope::origin {

/// What a question may use while it is answered.
struct Means {
    record::RunnerFactory runners;
    std::stop_token stop;
};

/// Nothing unless the step launches a kernel of the user's.
std::optional<record::LaunchName> launchNameOf(const record::Run& run, int step);

/// Its functions throw an `Error` that says why they have no answer.
class Replay {
public:
    /// Of a run that has been made.
    Replay(record::Target target, record::Request request, std::shared_ptr<const record::Run> run);
    /// Makes the run itself, which spares running it twice.
    Replay(record::Target target, record::Request request, const Means& means);

    const record::Run& run() const { return *m_run; }

    record::DebugState debug(int step, const record::DebugCommand& command, const Means& means);
    record::LaunchFlow flowIn(int step, const record::FlowQuery& query, const Means& means);

    /// The oldest first. For another framework they are made from the steps, and only launches can be looked into.
    /// If the script must run again for them, the launch of `likelyStep` is replayed meanwhile.
    const std::vector<record::Write>& writes(const Means& means, std::optional<int> likelyStep = {});
    Values valuesOf(const record::JournalValues& values, int64_t first, int64_t count) const;

private:
    struct Debugger {
        int step;
        bool isForStepping;
        std::unique_ptr<targets::DebuggerProcess> process;
    };

    bool hasJournal() const;
    record::Request recordingRequest() const;
    std::filesystem::path captureOf(int step, const Means& means);
    void recordAgain(const Means& means, std::optional<int> likelyStep);
    Debugger newDebugger(int step, bool isForStepping, const std::filesystem::path& capture) const;
    targets::DebuggerProcess& debuggerFor(int step, bool isForStepping, const Means& means);

    record::Target m_target;
    record::Request m_request;
    std::shared_ptr<const record::Run> m_run;
    TemporaryFolder m_folder;
    int m_runCount = 0;
    std::vector<std::filesystem::path> m_captureFolders;
    bool m_isRecorded = false;
    std::optional<std::vector<record::Write>> m_writes;
    std::list<Debugger> m_debuggers; ///< The one that was last used comes first.
};

} // namespace stridescope::origin
