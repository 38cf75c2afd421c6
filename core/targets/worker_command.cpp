#include "core/targets/worker_command.h"

#include "core/base/text.h"
#include "core/record/messages.h"
#include "core/targets/interpreters.h"
#include "core/targets/programs.h"
#include "core/targets/python_sources.h"

#include <array>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace stridescope::targets {
namespace {

using namespace record;

// The user's login shell reads these, inside single quotes, so they hold no quote, newline, backslash or `!`. The
// shell waits for the worker, since ssh reports a death by a signal just as it does a lost connection.
constexpr std::string_view remotePython =
    R"(IFS= read -r p; IFS= read -r c; [ -n "$p" ] || p=$(command -v python) || p=python3; )"
    R"([ -d "$p" ] && p=$p/bin/python; "$p" -c "$c"; exit $?)";
constexpr std::string_view remoteEngine =
    R"(IFS= read -r e; IFS= read -r p; IFS= read -r b; )"
    R"([ -x "$p" ] || [ -z "$b" ] || p=$(command -v stridescope) || p=$b; [ -x "$p" ] || exit 127; )"
    R"([ "$e" = auto ] && [ -e /dev/nvidiactl ] && e=cuda; [ "$e" = cuda ] && [ -x "$p-cuda" ] && p=$p-cuda; )"
    R"("$p" worker --stdio; exit $?)";

/// One line. It moves the protocol off the standard streams, and keeps the working folder from shadowing a module.
std::string pythonBootstrap() {
    return fmt::format("import sys; sys.path[:1] = filter(None, sys.path[:1]); import json, os; "
                       "i, o = os.dup(0), os.dup(1); os.dup2(os.open(os.devnull, os.O_RDONLY), 0); os.dup2(2, 1); "
                       "os.write(o, b'{}'); s = json.loads(os.fdopen(os.dup(i), 'rb').readline()); "
                       "exec(s['loader.py']); load(s, i, o)",
                       protocol::greeting);
}

/// `program` is the stridescope on the worker's machine, which runs a script's kernels. If it is empty, the worker
/// looks for one.
std::string pythonSources(const std::string& program) {
    nlohmann::json sources;
    for (const std::string_view name : split(trimmed(pythonWorkerFile("")), '\n'))
        sources[std::string(name)] = pythonWorkerFile(name);
    if (!program.empty())
        sources["program"] = program;
    return sources.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

std::vector<std::string> overSsh(const std::string& host, std::string_view script) {
    const std::array options{
        "RemoteCommand=none",
        "ServerAliveInterval=5",   // or a connection that has silently dropped would look like a long run
        "ClearAllForwardings=yes", // each worker would otherwise try to take the ports of the user's configuration
        "PermitLocalCommand=no",   // its output would land among the worker's messages
    };
    std::vector<std::string> arguments{"ssh", "-T"};
    for (const char* option : options)
        arguments.insert(arguments.end(), {"-o", option});
    arguments.insert(arguments.end(), {"--", host, fmt::format("sh -c '{}'", script)});
    return arguments;
}

/// A command over ssh starts in the home folder.
std::string fromHome(const std::string& path) {
    return path.starts_with("~/") ? "." + path.substr(1) : path;
}

} // namespace

WorkerCommand commandFor(const Target& target) {
    const bool isTorch = target.engine == Target::Torch;
    if (target.host.empty() && !isTorch)
        return {{workerProgramFor(target), "worker"}};
    if (const char* caller = std::getenv("STRIDESCOPE_CALLER"); caller && target.host.empty())
        return {{mainProgram(), "attach", caller, std::string(protocol::greeting)},
                pythonSources(mainProgram()),
                "the calling Python"};
    if (target.host.empty()) {
        const std::string python = interpreterAt(target.python);
        static const std::string sources = pythonSources(mainProgram());
        return {{python, "-c", pythonBootstrap()}, sources, python};
    }
    if (isTorch)
        return {overSsh(target.host, remotePython),
                fmt::format("{}\n{}\n{}", fromHome(target.python), pythonBootstrap(),
                            pythonSources(target.bundle.empty() ? "" : fromHome(target.bundle) + "/bin/stridescope")),
                target.python.empty() ? "python" : target.python, target.host};
    const bool mayUseGpu = target.engine == Target::Cuda || target.engine == Target::Auto;
    const std::string engine = mayUseGpu ? Target{.engine = target.engine}.spelling() : "";
    // The last resort is our own path, for machines that share their files.
    return {overSsh(target.host, remoteEngine),
            fmt::format("{}\n{}/bin/stridescope\n{}\n", engine,
                        fromHome(target.bundle.empty() ? "~/stridescope" : target.bundle),
                        target.bundle.empty() ? std::string(split(mainProgram(), '\n')[0]) : ""),
            "", target.host};
}

} // namespace stridescope::targets
