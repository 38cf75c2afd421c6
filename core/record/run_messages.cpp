#include "core/record/run_messages.h"

namespace stridescope::record {
namespace {

using namespace protocol;

class MessageReplay {
public:
    MessageReplay(const Run& run, const std::function<void(const Message&)>& send) : m_run(run), m_send(send) {}

    void sendAll() {
        for (const std::string& device : m_run.devices)
            m_send(DeviceOpened{device});
        for (const SourceFile& file : m_run.files)
            m_send(FileImported{file});
        for (int step = 0; step < std::ssize(m_run.steps); ++step) {
            sendCodeBefore(step);
            sendStep(step);
        }
        sendCodeBefore(INT32_MAX);
        for (const std::vector<Change>* changes : {&m_run.changes, &m_run.arrayChanges}) {
            for (const Change& change : *changes)
                m_send(Changed{change});
        }
        for (const RecordedPass& pass : m_run.backwardPasses) {
            enter(pass.statement);
            m_send(BackwardBegan{pass});
        }
        for (const Finding& finding : m_run.findings)
            m_send(Found{finding});
        m_send(Printed{m_run.output});
        m_send(Finished{{.status = m_run.status,
                         .failure = m_run.failure,
                         .tensors = m_run.tensors,
                         .inputs = m_run.inputs,
                         .arrays = m_run.arrays,
                         .scalars = m_run.scalars,
                         .randomLines = m_run.randomLines,
                         .fillTypes = m_run.fillTypes,
                         .seconds = m_run.seconds,
                         .timing = m_run.timing,
                         .survey = m_run.survey,
                         .audit = m_run.audit,
                         .seesInsideOps = m_run.seesInsideOps}});
    }

private:
    void enter(const SourceSpan& statement) {
        if (std::exchange(m_statement, statement) != statement)
            m_send(StatementBegan{statement});
    }

    /// The builder numbers frames and visits by how many steps have begun.
    void sendCodeBefore(int step) {
        for (; m_frame < std::ssize(m_run.frames) && m_run.frames[m_frame].firstStep <= step; ++m_frame) {
            m_send(FrameBegan{m_run.frames[m_frame]});
            m_send(FrameReturned{m_frame, m_run.frames[m_frame].results});
        }
        for (; m_visit < std::ssize(m_run.visits) && m_run.visits[m_visit].endStep <= step; ++m_visit) {
            enter(m_run.visits[m_visit].statement);
            m_send(Visited{m_run.visits[m_visit]});
        }
    }

    void sendStep(int number) {
        const Step& step = m_run.steps[number];
        enter(step.statement);
        m_send(StepBegan{step});
        for (const BackendCall& call : step.calls)
            m_send(Called{number, call});
        if (step.kernel)
            m_send(KernelRan{number, *step.kernel});
        if (!step.fallback.empty())
            m_send(FellBack{number, step.fallback});
        m_send(StepEnded{number, step.hasFinished, step.outputs, step.saved, step.sent, step.norm, step.written,
                         step.sample});
    }

    const Run& m_run;
    const std::function<void(const Message&)>& m_send;
    SourceSpan m_statement;
    int m_frame = 0;
    int m_visit = 0;
};

} // namespace

void replayMessages(const Run& run, const std::function<void(const Message&)>& send) {
    MessageReplay(run, send).sendAll();
}

} // namespace stridescope::record
