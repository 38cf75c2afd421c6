#include "app/cli/exec_command.h"

#include "app/cli/files.h"
#include "app/cli/verdicts.h"
#include "core/base/signal_name.h"
#include "core/base/text.h"
#include "core/report/command_report.h"
#include "core/report/json_documents.h"
#include "core/targets/child_process.h"
#include "core/targets/programs.h"
#include "gpu/build/build_cache.h"
#include "gpu/runtime/program/linking.h"

#include <nlohmann/json.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

namespace stridescope::cli {
namespace {

class CommandLog {
public:
    CommandLog() {
        std::error_code noFolder;
        const std::filesystem::path folder = std::filesystem::temp_directory_path(noFolder);
        m_path = std::filesystem::absolute((noFolder ? "/tmp" : folder) / "stridescope-exec-XXXXXX");
        const int descriptor = mkstemp(m_path.data());
        if (descriptor < 0)
            throw Unsupported("cannot make a file for the findings at {}: {}", m_path, std::strerror(errno));
        close(descriptor);
    }
    ~CommandLog() { unlink(m_path.c_str()); }
    CommandLog(const CommandLog&) = delete;
    CommandLog& operator=(const CommandLog&) = delete;

    const std::string& path() const { return m_path; }

    report::CommandOutcome read() const {
        report::CommandOutcome outcome;
        std::map<std::string, size_t> findingAtPlace;
        std::ifstream lines(m_path);
        for (std::string line; std::getline(lines, line);) {
            try {
                take(nlohmann::json::parse(line), outcome, findingAtPlace);
            } catch (const nlohmann::json::exception&) {
                outcome.refusals.emplace("a line of the findings was cut short, as by a full disk");
            }
        }
        return outcome;
    }

private:
    static void take(const nlohmann::json& entry, report::CommandOutcome& outcome,
                     std::map<std::string, size_t>& findingAtPlace) {
        outcome.launches += entry.value("launches", 0);
        if (entry.contains("refusal"))
            outcome.refusals.insert(entry["refusal"].get<std::string>());
        if (!entry.contains("place")) // a process gives the other fields only the first time
            return;
        if (const auto known = findingAtPlace.find(entry["place"]); known != findingAtPlace.end()) {
            ++outcome.sightings[known->second].count;
            return;
        }
        Finding finding{.kind = findingKindNamed(entry.at("kind").get<std::string>()).value_or(FindingKind::Error),
                        .severity = entry.at("severity"),
                        .message = entry.at("message"),
                        .line = entry.at("line"),
                        .file = entry.at("file"),
                        .fileLine = entry.at("file_line"),
                        .subject = entry.at("subject")};
        outcome.sightings.push_back({entry.at("script"), entry.at("test")});
        findingAtPlace[entry["place"]] = outcome.findings.size();
        outcome.findings.push_back(std::move(finding));
    }

    std::string m_path;
};

std::vector<std::string> variablesForCommand(const CommandLog& log) {
    const std::filesystem::path startup = gpu::runtime::libraryFolder() / "python" / "stridescope_gpu" / "startup";
    if (std::error_code ignored; !std::filesystem::is_directory(startup, ignored))
        throw Unsupported("the simulated GPU's Python package is missing: there is no {}", startup.string())
            .withHint("install stridescope again, or copy its lib folder along with its bin folder");
    const char* searched = std::getenv("PYTHONPATH");
    // pip and uv keep the wheels that they build, and a later, real installation would get ours from them.
    const std::filesystem::path wheels =
        gpu::cachedBuild("the caches of installers", [](const std::filesystem::path&) { return gpu::Paths(); });
    return {fmt::format("PYTHONPATH={}{}", startup.string(), searched && *searched ? fmt::format(":{}", searched) : ""),
            "STRIDESCOPE_EXEC_LOG=" + log.path(), "STRIDESCOPE_PROGRAM=" + targets::mainProgram(),
            "PIP_CACHE_DIR=" + (wheels / "pip").string(), "UV_CACHE_DIR=" + (wheels / "uv").string()};
}

volatile std::sig_atomic_t runningCommand = 0;

/// A signal ends the command and not us, so that its findings so far are still printed.
int waitForCommand(targets::ChildProcess& command) {
    runningCommand = command.id();
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int signal, siginfo_t* cause, void*) {
        if (cause->si_code != SI_KERNEL) // a terminal sends its own to the command too
            kill(runningCommand, signal);
    };
    constexpr std::array signals{SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    for (const int signal : signals)
        sigaction(signal, &action, nullptr);
    const int waitStatus = command.wait();
    for (const int signal : signals)
        std::signal(signal, SIG_DFL);
    return waitStatus;
}

} // namespace

ExitStatus execCommand(const Options& options) {
    using targets::ChildProcess;
    const std::vector<std::string>& words = options.programArguments;
    if (words.empty())
        throw UsageError("exec needs a command").withHint("as in stridescope exec -- python -m pytest");
    const inspect::Baseline baseline = baselineOf(options);
    const CommandLog log;
    ChildProcess command(words, options.isJson ? ChildProcess::OutputToErrors : ChildProcess::OurStreams, {},
                         variablesForCommand(log));
    if (command.startError() != 0)
        throw UsageError("cannot run {}: {}", words.front(), std::strerror(command.startError()));
    const int waitStatus = waitForCommand(command);

    report::CommandOutcome outcome = log.read();
    if (WIFSIGNALED(waitStatus))
        outcome.signal = signalName(WTERMSIG(waitStatus));
    else
        outcome.exitStatus = WEXITSTATUS(waitStatus);
    baseline.identify(outcome.findings, "", ""); // by the kernel's place alone, whichever test gets there first
    const inspect::Conclusion conclusion = report::conclusionOfCommand(outcome);
    print(options.isJson ? report::commandDocument(outcome, conclusion) : report::commandReport(outcome, conclusion));
    writeBaseline(outcome.findings, options);
    return exitStatusOf(conclusion.verdict, options);
}

} // namespace stridescope::cli
