#include "core/run/session.h"

#include "core/run/programs.h"

namespace stridescope {
namespace {

// The user can stop a run at any time, so this only ends one that was forgotten.
constexpr std::chrono::minutes timeLimit{10};

} // namespace

Session::Session() {
    startSpare({});
}

void Session::startSpare(const Target& target) {
    m_spareProgram = workerProgramFor(target);
    m_spare = std::make_unique<WorkerProcess>(m_spareProgram);
    m_spare->warmUp();
}

Run Session::answer(Answered& job, const std::stop_token& stop) {
    const std::string program = workerProgramFor(job.target);
    job.worker =
        program == m_spareProgram && m_spare->isAlive() ? std::move(m_spare) : std::make_unique<WorkerProcess>(program);
    m_busyProcess = job.worker->processId();
    Run run = job.worker->run(job.target, job.request, timeLimit, stop);
    m_busyProcess = -1;
    startSpare(job.target);
    return run;
}

Run Session::run(const Target& target, const Request& request, const std::stop_token& stop) {
    m_last = {target, request};
    return answer(m_last, stop);
}

void Session::keepLastRun() {
    m_kept = std::move(m_last);
}

std::optional<protocol::Tile> Session::tile(const protocol::TileRequest& request, const std::stop_token& stop) {
    if (!m_kept.worker)
        return std::nullopt;
    if (!m_kept.worker->isAlive())
        answer(m_kept, stop);
    return m_kept.worker->tile(request, stop);
}

} // namespace stridescope
