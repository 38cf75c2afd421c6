#pragma once

#include "core/run/session.h"
#include "views/common/focus.h"

#include <QPointer>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace stridescope {

/// Runs scripts and reads tiles on a thread of its own, so that the window neither computes nor waits.
class RunController final : public QObject, public TileSource {
    Q_OBJECT

public:
    RunController();

    /// Stops and replaces any earlier request. `shownName` is the tensor now pictured, or empty.
    void run(const Target& target, const Request& request, const std::string& shownName);
    /// The stopped run still gives a result.
    void stop();
    /// Results that are already on their way are dropped.
    void forgetEarlierRuns() { m_firstWanted = m_lastNumber + 1; }

    bool isBusy() const { return m_answeredNumber != m_lastNumber; }
    pid_t busyProcess() const { return m_session.busyProcess(); }

    void requestTile(QObject* asker, const ResultPointer& result, const protocol::TileRequest& request,
                     Receiver receive) override;

signals:
    void started();
    void finished(const ResultPointer& result, bool replacesPicture);

private:
    struct RunJob {
        int number;
        Target target;
        Request request;
        std::string shownName;
    };
    struct TileJob {
        QPointer<QObject> asker;
        ResultPointer result;
        protocol::TileRequest request;
        Receiver receive;
    };

    void work(const std::stop_token& closing);
    void perform(const RunJob& job, const std::stop_token& stop);
    void perform(const TileJob& job, const std::stop_token& stop);

    // For the GUI thread.
    int m_lastNumber = 0;
    int m_answeredNumber = 0;
    int m_firstWanted = 0;

    // For the job thread.
    Session m_session;
    ResultPointer m_kept;

    // For both.
    std::mutex m_mutex;
    std::condition_variable_any m_hasWork;
    std::optional<RunJob> m_queuedRun;
    std::deque<TileJob> m_queuedTiles;
    std::stop_source m_currentJob;
    std::jthread m_thread; ///< Last, so that it ends before what it uses.
};

} // namespace stridescope
