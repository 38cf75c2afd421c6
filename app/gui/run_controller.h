#pragma once

#include "core/base/error.h"
#include "core/targets/session.h"
#include "views/common/workers.h"

#include <QPointer>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace stridescope::gui {

/// Runs scripts and answers the panels on a thread of its own, so that the window neither computes nor waits.
class RunController final : public QObject, public panels::Workers {
    Q_OBJECT

public:
    RunController();

    /// Replaces any earlier request. `shownName` is the tensor now pictured, or empty.
    void run(const std::vector<record::Target>& targets, const std::string& script, const record::Origin& origin,
             const std::string& shownName, const std::optional<record::WholeProgram>& program = {});
    void audit(const record::Target& target, const std::string& script, const record::Origin& origin);
    /// Until the next run, the panels are answered from this result alone, and nothing is run for them.
    void showSaved(panels::ResultPointer result);
    /// The stopped run still gives a result.
    void stop();
    /// Results that are already on their way are dropped.
    void forgetEarlierRuns() { m_firstWanted = m_lastNumber + 1; }
    bool isBusy() const { return m_answeredNumber != m_lastNumber; }
    const targets::Session::Progress& progress(int side) const { return m_sessions[side].progress(); }

    void requestWork(QObject* asker, Interruption interruption, Work work, Delivery onGivenUp) override;
    void requestTile(QObject* asker, const panels::ResultPointer& result, int side,
                     const record::protocol::TileRequest& request,
                     std::function<void(const record::protocol::Tile&)> receive) override;
    void requestGradcheck(QObject* asker, const panels::ResultPointer& result,
                          std::function<void(const gradcheck::GradcheckReport&)> receive) override;

    /// Of a tensor of the result's subject. A new run or Stop gives it up, unless the snapshot holds the values.
    void requestSave(const panels::ResultPointer& result, const record::TensorSnapshot& tensor, const std::string& path,
                     std::function<void(const std::optional<Error>&)> finish);
    /// Writes the result as a saved run.
    void requestSavedRun(const panels::ResultPointer& result, const std::string& path,
                         std::function<void(const std::optional<Error>&)> finish);

signals:
    void started();
    void finished(const panels::ResultPointer& result, bool replacesPicture);
    /// Two runs differ in their values, and the float64 runs have begun.
    void previewed(const panels::ResultPointer& uncompared);
    /// In place of that for large tensors, whose float64 runs take seconds. `finished` follows.
    void screened(const panels::ResultPointer& provisional);
    void opsListed(const std::vector<record::OpInfo>& ops);

private:
    struct Job {
        QPointer<QObject> asker;
        std::function<Delivery(const std::stop_token&)> perform;
        bool isResumed = false;    ///< It starts again if a new run has stopped it.
        bool isReplaceable = true; ///< By its asker's next job.
    };

    void start(const std::vector<record::Target>& targets, const record::Request& request,
               const std::string& shownName);
    /// For the job thread. `isSaved` says that the result came from a file.
    std::optional<record::protocol::Tile> tileOf(const panels::ResultPointer& result, bool isSaved, size_t side,
                                                 const record::protocol::TileRequest& request,
                                                 const std::stop_token& stop);
    void enqueue(Job job);
    void work(const std::stop_token& closing);
    /// They borrow `targets`.
    compare::SurveyWorkers workersFor(const std::vector<record::Target>& targets, const std::stop_token& stop);
    Delivery performRun(int number, const std::vector<record::Target>& targets, const record::Request& request,
                        const std::string& shownName, const std::stop_token& stop);
    void deliverPreview(int number, panels::ResultPointer uncompared);
    bool hasQueuedRun();

    // For the GUI thread.
    int m_lastNumber = 0;
    int m_answeredNumber = 0;
    int m_firstWanted = 0;
    panels::ResultPointer m_saved;

    // For the job thread.
    std::array<targets::Session, 2> m_sessions;
    panels::ResultPointer m_kept;

    // For both.
    std::mutex m_mutex;
    std::condition_variable_any m_hasWork;
    std::optional<Job> m_queuedRun;
    std::deque<Job> m_queuedOthers;
    std::stop_source m_currentJob;
    std::jthread m_thread; ///< Last, so that it ends before what it uses.
};

} // namespace stridescope::gui
