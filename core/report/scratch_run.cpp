#include "core/report/scratch_run.h"

#include "core/base/error.h"
#include "core/targets/child_process.h"

#include <sys/wait.h>

#include <cstring>
#include <fstream>

namespace stridescope::report {

using namespace targets;

ScratchRun::ScratchRun() {
    try {
        m_folder.emplace();
    } catch (const Error&) {
        // `execute` says so.
    }
}

std::string ScratchRun::write(const std::string& name, const std::string& text) const {
    if (m_folder)
        std::ofstream(pathOf(name)) << text;
    return pathOf(name);
}

ScratchRun::Ending ScratchRun::execute(std::vector<std::string> arguments) const {
    if (!m_folder)
        return {false, -1, "no temporary folder can be made"};
    const std::string program = arguments[0];
    ChildProcess process(std::move(arguments), ChildProcess::StandardStreams);
    if (process.startError() != 0)
        return {false, -1, program + " cannot be started: " + std::strerror(process.startError())};
    const int status = process.end(std::chrono::minutes(1));
    return {true, WIFEXITED(status) ? WEXITSTATUS(status) : -1, process.lastErrorLine()};
}

} // namespace stridescope::report
