#include "app/gui/run_controller.h"

#include "core/analysis/picture_choice.h"

namespace stridescope {

RunController::RunController() : m_thread([this](const std::stop_token& closing) { work(closing); }) {}

void RunController::run(const Target& target, const Request& request, const std::string& shownName) {
    {
        const std::scoped_lock lock(m_mutex);
        m_queuedRun = RunJob{++m_lastNumber, target, request, shownName};
        m_currentJob.request_stop();
    }
    m_hasWork.notify_one();
    emit started();
}

void RunController::stop() {
    const std::scoped_lock lock(m_mutex);
    m_currentJob.request_stop();
}

void RunController::requestTile(QObject* asker, const ResultPointer& result, const protocol::TileRequest& request,
                                Receiver receive) {
    {
        const std::scoped_lock lock(m_mutex);
        std::erase_if(m_queuedTiles, [asker](const TileJob& job) { return job.asker == asker; });
        m_queuedTiles.push_back({asker, result, request, std::move(receive)});
    }
    m_hasWork.notify_one();
}

void RunController::work(const std::stop_token& closing) {
    const std::stop_callback stopsJob(closing, [this] { stop(); });
    std::unique_lock lock(m_mutex);
    while (m_hasWork.wait(lock, closing, [this] { return m_queuedRun || !m_queuedTiles.empty(); }) &&
           !closing.stop_requested()) {
        m_currentJob = {};
        const std::stop_token stop = m_currentJob.get_token();
        if (const std::optional<RunJob> run = std::exchange(m_queuedRun, std::nullopt)) {
            lock.unlock();
            perform(*run, stop);
        } else {
            const TileJob tile = std::move(m_queuedTiles.front());
            m_queuedTiles.pop_front();
            lock.unlock();
            perform(tile, stop);
        }
        lock.lock();
    }
}

void RunController::perform(const RunJob& job, const std::stop_token& stop) {
    const ResultPointer result =
        std::make_shared<Result>(Result{job.request, m_session.run(job.target, job.request, stop)});
    if (const std::scoped_lock lock(m_mutex); m_queuedRun && result->run.status == Status::Timeout)
        return;
    const bool replaces = replacesPicture(result->run, job.request.script, job.shownName);
    if (replaces) {
        m_session.keepLastRun();
        m_kept = result;
    }
    QMetaObject::invokeMethod(
        this,
        [this, number = job.number, result, replaces] {
            m_answeredNumber = number;
            if (number >= m_firstWanted)
                emit finished(result, replaces);
        },
        Qt::QueuedConnection);
}

void RunController::perform(const TileJob& job, const std::stop_token& stop) {
    if (job.result != m_kept)
        return;
    const std::optional<protocol::Tile> tile = m_session.tile(job.request, stop);
    // The run that interrupted it ends in a result, upon which the panel asks again.
    if (const std::scoped_lock lock(m_mutex); m_queuedRun && !tile)
        return;
    QMetaObject::invokeMethod(
        this,
        [job, tile] {
            if (job.asker)
                job.receive(tile.value_or(protocol::Tile{}));
        },
        Qt::QueuedConnection);
}

} // namespace stridescope
