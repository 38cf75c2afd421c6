#include "core/run/session.h"

#include "core/run/programs.h"

#include <utility>

namespace stridescope {
namespace {

// The user can stop a run at any time, so this only ends one that was forgotten.
constexpr std::chrono::minutes timeLimit{10};

} // namespace

void Session::prepare(const Target& target) {
    const std::string program = workerProgramFor(target);
    if (m_spare && m_spare->isAlive() && m_spare->program() == program)
        return;
    m_spare = std::make_unique<WorkerProcess>(program);
    m_spare->warmUp();
}

void Session::retire(std::unique_ptr<WorkerProcess> worker) {
    if (worker && worker->isAlive()) {
        m_spare = std::move(worker);
        m_spare->warmUp();
    }
}

Run Session::answer(Answered& job, const std::stop_token& stop) {
    prepare(job.target);
    job.worker = std::move(m_spare);
    m_progress.line = 0;
    m_progress.steps = 0;
    m_progress.process = job.worker->processId();
    Run run = job.worker->run(job.target, job.request, timeLimit, stop, [this](const protocol::Message& message) {
        if (const auto* statement = std::get_if<protocol::StatementBegan>(&message))
            m_progress.line = statement->span.line;
        m_progress.steps += std::holds_alternative<protocol::StepBegan>(message) ? 1 : 0;
    });
    m_progress.process = -1;
    return run;
}

Run Session::run(const Target& target, const Request& request, const std::stop_token& stop) {
    retire(std::exchange(m_last, {target, request}).worker);
    return answer(m_last, stop);
}

void Session::keepLastRun() {
    retire(std::exchange(m_kept, std::move(m_last)).worker);
}

Runner Session::runner(const Target& target, const std::stop_token& stop) {
    return [this, target, stop](const Request& request) {
        Answered job{target, request};
        Run run = answer(job, stop);
        retire(std::move(job.worker));
        return run;
    };
}

std::optional<protocol::Tile> Session::tile(const protocol::TileRequest& request, const std::stop_token& stop) {
    if (!m_kept.worker)
        return std::nullopt;
    if (!m_kept.worker->isAlive())
        answer(m_kept, stop);
    return m_kept.worker->tile(request, stop);
}

std::vector<OpInfo> Session::ops() {
    prepare({});
    return m_spare->ops();
}

} // namespace stridescope
