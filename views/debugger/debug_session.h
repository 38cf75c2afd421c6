#pragma once

#include "core/checks/origin/origin.h"
#include "views/common/focus.h"
#include "views/common/workers.h"

#include <deque>

namespace stridescope::panels {

/// Answers the focus's requests for the kernel debugger, and finds origins, on the workers' thread. Both replay the
/// pictured run, and share what that has recorded.
class DebugSession final : public QObject {
    Q_OBJECT

public:
    DebugSession(Focus& focus, Workers& workers, QObject* parent);

    bool isBusy() const { return m_isBusy || m_isFindingOrigin; }
    /// Why the last command has failed; empty if it has not.
    const QString& problem() const { return m_problem; }
    /// The step whose launch is being debugged, or else the one that would be; -1 if there is none.
    int step() const;

    /// `receive` gets the chain, or else null and the reason.
    void findOrigin(const origin::Question& question,
                    const std::function<void(const std::shared_ptr<const origin::Chain>&, const QString&)>& receive);

signals:
    /// It has begun or ended a command.
    void stateChanged();
    /// Its first command for this result has been given.
    void started();

private:
    /// Only the workers' thread makes and uses what it holds.
    using SharedReplay = std::shared_ptr<std::optional<origin::Replay>>;

    void enqueue(const record::DebugCommand& command, int step);
    void performNext();
    void finish(const QString& problem);
    void forget();

    Focus& m_focus;
    Workers& m_workers;
    QObject m_originAsker;
    SharedReplay m_replay;
    std::deque<std::pair<record::DebugCommand, int>> m_queued;
    int m_step = -1;
    bool m_isBusy = false;
    bool m_isFindingOrigin = false;
    QString m_problem;
};

} // namespace stridescope::panels
