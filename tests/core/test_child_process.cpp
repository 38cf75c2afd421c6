#include "core/base/signal_name.h"
#include "core/targets/child_process.h"
#include "tests/support/suite.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

using stridescope::targets::ChildProcess;

class ChildProcessTest : public QObject {
    Q_OBJECT

private slots:
    /// libdbus opens such a pipe while the window starts, and waits until every copy of its end is closed.
    void aWorkerKeepsNoOtherPipeOpen() {
        for (const auto wiring : {ChildProcess::OwnDescriptor, ChildProcess::StandardStreams, ChildProcess::OutputKept,
                                  ChildProcess::OutputPiped}) {
            std::array<int, 2> ends{};
            QCOMPARE(pipe(ends.data()), 0);
            ChildProcess child({"sleep", "60"}, wiring);
            close(ends[1]);
            pollfd reading{ends[0], POLLIN, 0};
            poll(&reading, 1, 5000);
            close(ends[0]);
            QVERIFY(child.isAlive());
            QVERIFY2(reading.revents & POLLHUP, qPrintable(QString::number(wiring)));
        }
    }

    void startsInItsFolderWithNoInput() {
        ChildProcess child({"sh", "-c", "pwd -P; cat; echo $WORD"}, ChildProcess::OutputKept, "/dev", {"WORD=end"});
        QCOMPARE(child.wait(), 0);
        SS_COMPARE_TEXT(child.keptOutput(), "/dev\nend\n");
    }

    void saysWhyItCannotStart() {
        QCOMPARE(ChildProcess({"/no such program"}, ChildProcess::OutputKept, "/").startError(), ENOENT);
        QCOMPARE(ChildProcess({"/dev/null"}, ChildProcess::OwnDescriptor).startError(), EACCES);
        QCOMPARE(ChildProcess({"true"}, ChildProcess::OutputKept, "/dev/null").startError(), ENOTDIR);
    }

    void signalsHaveTheirUsualNames() {
        SS_COMPARE_TEXT(stridescope::signalName(SIGSEGV), "SIGSEGV");
        SS_COMPARE_TEXT(stridescope::signalName(SIGXFSZ), "SIGXFSZ");
        SS_COMPARE_TEXT(stridescope::signalName(40), "40");
    }
};

SS_SUITE(ChildProcessTest, "child_process");
#include "test_child_process.moc"
