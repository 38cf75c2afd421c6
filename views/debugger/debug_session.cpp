#include "views/debugger/debug_session.h"

#include "core/base/error.h"
#include "views/common/qt_text.h"

namespace stridescope::panels {
namespace {

/// A key that is held down must not leave the debugger stepping long after.
constexpr size_t mostQueuedCommands = 4;

origin::Replay& replayOf(std::optional<origin::Replay>& replay, const ResultPointer& result) {
    if (!replay)
        replay.emplace(result->targets[result->subject], result->request,
                       std::shared_ptr<const record::Run>(result, &result->run()));
    return *replay;
}

} // namespace

DebugSession::DebugSession(Focus& focus, Workers& workers, QObject* parent)
    : QObject(parent), m_focus(focus), m_workers(workers) {
    connect(&focus, &Focus::debugRequested, this, &DebugSession::enqueue);
    connect(&focus, &Focus::resultChanged, this, &DebugSession::forget);
    forget();
}

void DebugSession::forget() {
    m_replay = std::make_shared<std::optional<origin::Replay>>();
    m_queued.clear();
    m_step = -1;
    m_isBusy = m_isFindingOrigin = false;
    m_problem.clear();
    emit stateChanged();
}

int DebugSession::step() const {
    const ResultPointer& result = m_focus.pictured();
    if (!result || m_focus.isPictureStale() || m_focus.isPreview())
        return -1;
    const int chosen = m_focus.showsTheEnd() ? -1 : m_focus.step();
    if (chosen >= 0 && origin::launchNameOf(result->run(), chosen))
        return chosen;
    if (m_focus.stop())
        return m_step;
    int shown = m_focus.launchStep();
    if (shown >= 0 && origin::launchNameOf(result->run(), shown))
        return shown;
    // A launch may have no trace of its accesses.
    for (shown = static_cast<int>(result->run().steps.size()) - 1;
         shown >= 0 && !origin::launchNameOf(result->run(), shown);)
        --shown;
    return shown;
}

void DebugSession::enqueue(const record::DebugCommand& command, int step) {
    step = step >= 0 ? step : this->step();
    if (step < 0 || m_queued.size() >= mostQueuedCommands)
        return;
    m_queued.emplace_back(command, step);
    if (!m_isBusy)
        performNext();
}

void DebugSession::performNext() {
    record::DebugCommand command = m_queued.front().first;
    const int step = m_queued.front().second;
    m_queued.pop_front();
    const bool goesOn = m_focus.stop() && step == m_step;
    if (goesOn && command.from == record::DebugPosition())
        command.from = m_focus.stop()->position;
    else if (!goesOn && m_focus.accessFilter().threadCount > 0 && step == m_focus.launchStep())
        command.from.thread = m_focus.accessFilter().firstThread;
    m_isBusy = true;
    m_problem.clear();
    if (!m_focus.stop())
        emit started();
    emit stateChanged();

    const auto work = [this, command, step, shared = m_replay, result = m_focus.pictured()](
                          const record::RunnerFactory& runners, const std::stop_token& stop) -> Workers::Delivery {
        std::shared_ptr<const record::DebugState> state;
        QString problem;
        try {
            state =
                std::make_shared<record::DebugState>(replayOf(*shared, result).debug(step, command, {runners, stop}));
        } catch (const Error& error) {
            problem = tr("The debugger cannot go there: %1.").arg(toQt(error.message));
        }
        return [this, shared, step, state, problem] {
            if (shared != m_replay)
                return;
            if (state) {
                m_step = step;
                m_focus.setStop(step, state);
            }
            finish(problem);
        };
    };
    m_workers.requestWork(this, Workers::GivenUp, work, [this, shared = m_replay] {
        if (shared == m_replay)
            finish(tr("The debugger was stopped."));
    });
}

void DebugSession::finish(const QString& problem) {
    m_isBusy = false;
    m_problem = problem;
    if (!problem.isEmpty())
        m_queued.clear();
    if (m_queued.empty())
        emit stateChanged();
    else
        performNext();
}

void DebugSession::findOrigin(
    const origin::Question& question,
    const std::function<void(const std::shared_ptr<const origin::Chain>&, const QString&)>& receive) {
    const auto deliver = [this, receive, shared = m_replay](const std::shared_ptr<const origin::Chain>& chain,
                                                            const QString& problem) {
        if (shared != m_replay)
            return;
        m_isFindingOrigin = false;
        receive(chain, problem);
        emit stateChanged();
    };
    const auto work = [question, deliver, shared = m_replay, result = m_focus.pictured()](
                          const record::RunnerFactory& runners, const std::stop_token& stop) -> Workers::Delivery {
        try {
            const auto chain = std::make_shared<const origin::Chain>(
                origin::originOf(replayOf(*shared, result), question, {runners, stop}));
            return [deliver, chain] { deliver(chain, {}); };
        } catch (const Error& error) {
            return [deliver, problem = toQt(error.message)] { deliver(nullptr, problem); };
        }
    };
    m_isFindingOrigin = true;
    emit stateChanged();
    m_workers.requestWork(&m_originAsker, Workers::GivenUp, work,
                          [deliver] { deliver(nullptr, tr("it was stopped")); });
}

} // namespace stridescope::panels
