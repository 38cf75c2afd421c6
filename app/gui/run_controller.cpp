#include "app/gui/run_controller.h"

#include "core/base/error.h"
#include "core/checks/compare/saved_result.h"
#include "core/checks/compare/target_survey.h"
#include "core/checks/inspect/picture_choice.h"
#include "core/checks/trials/fault.h"
#include "core/report/saved_report.h"
#include "core/report/tensor_file.h"

#include <QThreadPool>
#include <QTimer>

namespace stridescope::gui {
namespace {

using namespace compare;
using namespace gradcheck;
using namespace inspect;
using namespace panels;
using namespace record;
using namespace report;
using namespace trials;
using namespace std::chrono_literals;

/// Stopping a job kills its worker, and a new one takes longer to start than most jobs to end.
constexpr auto graceForReplacedJob = 40ms;
/// The panels read larger tensors from the worker, as tiles.
constexpr int64_t mostValuesInRun = 1 << 18;
constexpr int64_t cellsNudged = 48;

Request shownRequest(const std::string& script, const Origin& origin) {
    return {.script = script,
            .recording = Recording::History,
            .mostChangedValues = mostValuesInRun,
            .origin = origin,
            .measuresTensors = true};
}

/// Freeing a long trace takes a tenth of a second, and the last holder is usually a panel. So another thread does it.
ResultPointer shared(Result result) {
    constexpr size_t stepsOfLongTrace = 2000;
    return {new Result(std::move(result)), [](const Result* unused) {
                if (unused->run().steps.size() < stepsOfLongTrace)
                    delete unused;
                else
                    QThreadPool::globalInstance()->start([unused] { delete unused; });
            }};
}

} // namespace

RunController::RunController() : m_thread([this](const std::stop_token& closing) { work(closing); }) {
    enqueue({this, [this](const std::stop_token&) -> Delivery {
                 return [this, ops = m_sessions[0].ops()] { emit opsListed(ops); };
             }});
}

void RunController::run(const std::vector<Target>& targets, const std::string& script, const Origin& origin,
                        const std::string& shownName, const std::optional<WholeProgram>& program) {
    Request request = shownRequest(script, origin);
    request.program = program;
    start(targets, request, shownName);
}

void RunController::audit(const Target& target, const std::string& script, const Origin& origin) {
    Request request = shownRequest(script, origin);
    request.audits = true;
    start({target}, request, {});
}

void RunController::showSaved(ResultPointer result) {
    m_saved = std::move(result);
    const std::scoped_lock lock(m_mutex);
    m_currentJob.request_stop();
}

void RunController::start(const std::vector<Target>& targets, const Request& request, const std::string& shownName) {
    m_saved.reset();
    {
        const std::scoped_lock lock(m_mutex);
        m_queuedRun = Job{this, [=, this, number = ++m_lastNumber](const std::stop_token& stop) {
                              return performRun(number, targets, request, shownName, stop);
                          }};
        QTimer::singleShot(graceForReplacedJob, this, [replaced = m_currentJob]() mutable { replaced.request_stop(); });
    }
    m_hasWork.notify_one();
    emit started();
}

void RunController::stop() {
    const std::scoped_lock lock(m_mutex);
    m_currentJob.request_stop();
}

void RunController::enqueue(Job job) {
    {
        const std::scoped_lock lock(m_mutex);
        std::erase_if(m_queuedOthers,
                      [&](const Job& earlier) { return earlier.isReplaceable && earlier.asker == job.asker; });
        m_queuedOthers.push_back(std::move(job));
    }
    m_hasWork.notify_one();
}

bool RunController::hasQueuedRun() {
    const std::scoped_lock lock(m_mutex);
    return m_queuedRun.has_value();
}

void RunController::work(const std::stop_token& closing) {
    const std::stop_callback stopsJob(closing, [this] { stop(); });
    std::unique_lock lock(m_mutex);
    while (m_hasWork.wait(lock, closing, [this] { return m_queuedRun || !m_queuedOthers.empty(); }) &&
           !closing.stop_requested()) {
        m_currentJob = {};
        const std::stop_token stop = m_currentJob.get_token();
        const Job job = std::move(m_queuedRun ? *m_queuedRun : m_queuedOthers.front());
        m_queuedRun ? m_queuedRun.reset() : m_queuedOthers.pop_front();
        lock.unlock();
        Delivery delivery = job.perform(stop);
        if (job.isResumed && stop.stop_requested() && hasQueuedRun())
            enqueue(job);
        else if (delivery)
            QMetaObject::invokeMethod(
                this, [asker = job.asker, deliver = std::move(delivery)] { asker ? deliver() : void(); },
                Qt::QueuedConnection);
        lock.lock();
    }
}

SurveyWorkers RunController::workersFor(const std::vector<Target>& targets, const std::stop_token& stop) {
    const auto runnerFor = [this, &targets, stop](const Target& target) {
        // The right side's session already has its PyTorch running.
        const bool isOfRight = targets.size() > 1 && target.engine == Target::Torch &&
                               target.text != float64TargetOf(targets[0], targets[1]).text;
        return m_sessions[isOfRight ? 1 : 0].runner(target, stop);
    };
    const auto runSide = [this, &targets, stop](size_t side, const Request& request) {
        return m_sessions[side].run(targets[side], request, stop);
    };
    const auto trialRunnerFor = [this, &targets, stop](size_t side) {
        return TrialRunner(targets[side], std::chrono::minutes(1), stop, m_sessions[side].lend(targets[side]));
    };
    return {
        .runnerFor = runnerFor, .runSide = runSide, .trialRunnerFor = trialRunnerFor, .stop = stop, .usesTitles = true};
}

RunController::Delivery RunController::performRun(int number, const std::vector<Target>& targets,
                                                  const Request& request, const std::string& shownName,
                                                  const std::stop_token& stop) {
    SurveyWorkers workers = workersFor(targets, stop);
    workers.beforeFloat64Runs = [&](const std::vector<Run>& runs) {
        if (!runs[0].failure && !runs[1].failure)
            deliverPreview(number, shared(resultOf(request, targets, runs)));
    };
    workers.afterScreening = [&](const std::vector<Run>& runs, const Comparison& screened) {
        if (!runs[0].failure && !runs[1].failure)
            deliverPreview(number, shared(provisionalResultOf(resultOf(request, targets, runs), screened)));
    };
    const ResultPointer result = shared(resultOf(TargetSurvey(request, targets, workers)));
    if (stop.stop_requested() && hasQueuedRun())
        return {};
    const bool replaces = replacesPicture(result->run(), request.script, shownName);
    for (size_t side = 0; replaces && side < result->runs.size(); ++side)
        m_sessions[side].keepLastRun();
    m_kept = replaces ? result : m_kept;
    enqueue({nullptr, [this, result](const std::stop_token&) {
                 for (size_t side = 0; side < result->runs.size(); ++side) {
                     if (!result->runs[side].isUnavailable())
                         m_sessions[side].prepare(result->targets[side]);
                 }
                 return Delivery();
             }});
    return [this, number, result, replaces] {
        m_answeredNumber = number;
        if (number >= m_firstWanted)
            emit finished(result, replaces);
    };
}

void RunController::deliverPreview(int number, ResultPointer uncompared) {
    QMetaObject::invokeMethod(
        this,
        [this, number, uncompared = std::move(uncompared)] {
            if (number < m_firstWanted)
                return;
            if (!uncompared->isProvisional)
                emit previewed(uncompared);
            else if (number == m_lastNumber)
                emit screened(uncompared);
        },
        Qt::QueuedConnection);
}

void RunController::requestWork(QObject* asker, Interruption interruption, Work work, Delivery onGivenUp) {
    if (m_saved) {
        QTimer::singleShot(0, asker, [onGivenUp = std::move(onGivenUp)] { onGivenUp ? onGivenUp() : void(); });
        return;
    }
    enqueue({asker,
             [this, work = std::move(work), onGivenUp = std::move(onGivenUp)](const std::stop_token& stop) {
                 Delivery delivery =
                     work([&](const Target& target) { return m_sessions[0].runner(target, stop); }, stop);
                 return stop.stop_requested() ? onGivenUp : delivery;
             },
             interruption == Resumed});
}

std::optional<protocol::Tile> RunController::tileOf(const ResultPointer& result, bool isSaved, size_t side,
                                                    const protocol::TileRequest& request, const std::stop_token& stop) {
    if (isSaved)
        return savedTile(result->runs[side], request);
    return result == m_kept ? m_sessions[side].tile(request, stop) : std::nullopt;
}

void RunController::requestTile(QObject* asker, const ResultPointer& result, int side,
                                const protocol::TileRequest& request,
                                std::function<void(const protocol::Tile&)> receive) {
    enqueue(
        {asker,
         [=, this, isSaved = result == m_saved, receive = std::move(receive)](const std::stop_token& stop) -> Delivery {
             const std::optional<protocol::Tile> tile = tileOf(result, isSaved, side, request, stop);
             // The run that interrupted it ends in a result, upon which the panel asks again.
             if (!tile && (result != m_kept || hasQueuedRun()))
                 return {};
             return [receive, tile] { receive(tile.value_or(protocol::Tile{})); };
         }});
}

void RunController::requestSave(const ResultPointer& result, const TensorSnapshot& tensor, const std::string& path,
                                std::function<void(const std::optional<Error>&)> finish) {
    const auto save = [=, this, isSaved = result == m_saved,
                       finish = std::move(finish)](const std::stop_token& stop) -> Delivery {
        std::optional<Error> failure;
        try {
            saveTensor(tensor, path, [&](const protocol::TileRequest& piece) {
                return tileOf(result, isSaved, result->subject, piece, stop);
            });
        } catch (const Error& error) {
            failure = error;
        }
        return [finish, failure] { finish(failure); };
    };
    enqueue({.asker = this, .perform = save, .isReplaceable = false});
}

void RunController::requestSavedRun(const ResultPointer& result, const std::string& path,
                                    std::function<void(const std::optional<Error>&)> finish) {
    const auto save = [=, this, isSaved = result == m_saved,
                       finish = std::move(finish)](const std::stop_token& stop) -> Delivery {
        std::optional<Error> failure;
        try {
            const auto readTile = [&](size_t side, const protocol::TileRequest& request) {
                return tileOf(result, isSaved, side, request, stop);
            };
            writeSavedRun(savedRunOf(*result, savedReportOf(*result), readTile), path);
        } catch (const Error& error) {
            failure = error;
        }
        return [finish, failure] { finish(failure); };
    };
    enqueue({.asker = this, .perform = save, .isReplaceable = false});
}

void RunController::requestGradcheck(QObject* asker, const ResultPointer& result,
                                     std::function<void(const GradcheckReport&)> receive) {
    if (m_saved) {
        GradcheckReport refusal;
        refusal.outcome = {
            .status = Status::Error,
            .failure = Failure{.message = "this is a saved run, and finite differences need to run the script"}};
        QTimer::singleShot(0, asker, [receive = std::move(receive), refusal] { receive(refusal); });
        return;
    }
    enqueue({asker, [this, result, receive = std::move(receive)](const std::stop_token& stop) -> Delivery {
                 GradcheckReport report;
                 const Runner runner = m_sessions[result->subject].runner(result->targets[result->subject], stop);
                 // It gives way between two of its many runs, which spares the worker.
                 const Runner yielding = [&](const Request& request) {
                     return hasQueuedRun() ? Run{.status = Status::Timeout, .failure = Failure()} : runner(request);
                 };
                 try {
                     report = gradcheck::gradcheck(result->request, yielding,
                                                   {.singleCells = cellsNudged, .samples = cellsNudged, .stop = stop});
                 } catch (const Error& error) {
                     report.outcome = {.status = Status::Error, .failure = Failure{.message = error.message}};
                 }
                 return hasQueuedRun() ? Delivery() : [receive, report] { receive(report); };
             }});
}

} // namespace stridescope::gui
