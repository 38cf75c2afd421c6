#include "core/base/text.h"
#include "core/checks/origin/link_text.h"
#include "gpu/nvcc/toolkit.h"
#include "tests/support/engine.h"
#include "tests/support/processes.h"
#include "tests/support/replays.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>
#include <fmt/core.h>
#include <random>

using namespace stridescope;
using namespace stridescope::record;
using namespace stridescope::test;

/// The kernel debugger and origins, on the kernels of tests/kernels/stepping.cu.
class DebuggerTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    ScopedVariable m_cache{"XDG_CACHE_HOME", m_folder.filePath("cache")};

    /// The script has the kernel as `k`, 1 to 64 as `x`, and 128 zeros as `y`.
    static Request launching(const std::string& kernel, const std::string& script) {
        return {.script = fmt::format("import torch, stridescope\nk = stridescope.kernel('stepping.cu', '{}')\n"
                                      "x = torch.arange(1., 65.)\ny = torch.zeros(128)\n{}\n",
                                      kernel, script),
                .origin = {sourcePath("tests/kernels/script.py").toStdString(), true}};
    }

    static Request callingKernel(const std::string& weights = "(1., 2.)") {
        return launching("calls", fmt::format("k[2, 64]((x, 1, {}), y)", weights));
    }

    static int lineOf(const DebugState& state) { return state.stack.front().place.line; }

    static const DebugVariable& variableOf(const DebugState& state, const std::string& name) {
        const auto found = std::ranges::find(state.variables, name, &DebugVariable::name);
        if (found == state.variables.end())
            throw std::out_of_range(fmt::format("line {} has no variable {}", lineOf(state), name));
        return *found;
    }

    static std::string ownValue(const DebugState& state, const std::string& name) {
        return variableOf(state, name).lanes[state.lane()].text;
    }

    /// Up to the first command that stays where it is.
    static std::vector<int> linesPassed(Replayed& replayed, const DebugCommand& command) {
        std::vector<int> lines;
        while (replayed.debug(command).notice.empty())
            lines.push_back(lineOf(replayed.state));
        return lines;
    }

    static void checkWalk(Replayed& replayed, uint32_t seed, uint64_t threads) {
        constexpr std::array moves{DebugMove::Over, DebugMove::Into, DebugMove::Into, DebugMove::NextAccess,
                                   DebugMove::ToThread};
        std::mt19937 random(seed);
        for (int round = 0; round < 30; ++round) {
            replayed.debug({.move = moves[random() % moves.size()],
                            .isBackward = random() % 4 == 0,
                            .thread = random() % threads});
            // From a line that has run only as far as a call, a step leads to whole lines.
            replayed.debug({.move = DebugMove::Into});
            DebugState before = replayed.state;
            before.notice.clear();
            int steps = 0;
            for (uint32_t wanted = 1 + random() % 5; wanted > 0; --wanted)
                steps += replayed.debug({.move = DebugMove::Into, .isBackward = true}).notice.empty() ? 1 : 0;
            QVERIFY(steps == 0 || replayed.state.position != before.position);
            while (steps-- > 0)
                replayed.debug({.move = DebugMove::Into});
            replayed.state.notice.clear();
            QVERIFY2(replayed.state == before, fmt::format("round {}, line {}", round, lineOf(before)).c_str());
        }
    }

private slots:
    void initTestCase() {
        if (!gpu::nvcc::hasToolkit())
            QSKIP("there is no nvcc");
    }

    void itStepsOverIntoAndOutOfCalls() {
        Replayed replayed(callingKernel());
        QVERIFY(replayed.debug({.move = DebugMove::Restart}).isFirst);
        const std::vector<int> lines{23, 24, 26, 27, 26, 27, 26, 30, 31, 34, 35, 36, 37, 38};
        QCOMPARE(linesPassed(replayed, {.move = DebugMove::Over}), lines);
        QVERIFY(replayed.state.isLast);
        std::vector<int> back(lines.rbegin() + 1, lines.rend());
        back.push_back(21);
        QCOMPARE(linesPassed(replayed, {.move = DebugMove::Over, .isBackward = true}), back);

        replayed.debug({.move = DebugMove::ToThread, .thread = 2});
        replayed.debug({.move = DebugMove::ToLine, .path = "stepping.cu", .line = 12});
        std::vector<std::string> calls;
        for (const DebugFrame& frame : replayed.state.stack)
            calls.push_back(fmt::format("{}:{}", frame.function, frame.place.line));
        QCOMPARE(calls, (std::vector<std::string>{"square:12", "cube:17", "calls:27"}));
        SS_COMPARE_TEXT(ownValue(replayed.state, "r"), "9");
        SS_COMPARE_TEXT(ownValue(replayed.debug({.move = DebugMove::Out}), "w"), "27");
        QCOMPARE(lineOf(replayed.debug({.move = DebugMove::ToBarrier})), 35);
    }

    void variablesHaveAValueInEachLane() {
        Replayed replayed(callingKernel());
        replayed.debug({.move = DebugMove::ToThread, .thread = 64 + 33});
        const DebugState& state = replayed.debug({.move = DebugMove::ToLine, .line = 27});
        SS_COMPARE_TEXT(variableOf(state, "t").lanes[5].text, "37");
        const LaneValue& pointer = variableOf(state, "at").lanes[1];
        SS_COMPARE_TEXT(pointer.text + ", " + pointer.target, "x + 33, x[33] = 34");
        SS_COMPARE_TEXT(variableOf(state, "at").type, "const float*");
        SS_COMPARE_TEXT(ownValue(state, "parts"), "{39304, ?}");
        SS_COMPARE_TEXT(variableOf(state, "job").parts[2].parts[1].lanes[0].text, "2");
        QCOMPARE(variableOf(state, "chosen").lanes[1].state, LaneValue::Unset);
        QVERIFY(std::ranges::count(state.lineNotes, "t = 33", &LineNote::text) == 1);

        QCOMPARE(replayed.debug({.move = DebugMove::ToLine, .line = 33}).activeLanes, 0xAAAAAAAAU);
        SS_COMPARE_TEXT(ownValue(state, "chosen"), "78608");
    }

    void sharedMemoryKnowsItsWriters() {
        Replayed replayed(callingKernel());
        const SharedArray early = replayed.debug({.move = DebugMove::ToLine, .line = 34}).shared.at(0);
        QCOMPARE(early.sizes, (Dims{2, 32}));
        QCOMPARE(early.writers[31].toInt(), 31);
        QCOMPARE(early.writers[32].toInt(), -1);
        const SharedArray late = replayed.debug({.move = DebugMove::Over}).shared.at(0);
        QCOMPARE(late.values[32].toDouble(), 33 * 33 * 33);
        QCOMPARE(late.writerLines[32].toInt(), 34);

        const DebugCommand toCell{.move = DebugMove::NextAccess, .cell = MemoryCell{"tile", -1, 4 * 5}};
        QCOMPARE(replayed.debug(toCell).position.thread, 37U);
        QCOMPARE(lineOf(replayed.state), 36);
        QCOMPARE(
            replayed.debug({.move = DebugMove::NextAccess, .isBackward = true, .cell = toCell.cell}).position.thread,
            5U);
    }

    void itRunsToTheFirstNan() {
        Replayed replayed(callingKernel("(1., -1.)"));
        QCOMPARE(lineOf(replayed.debug({.move = DebugMove::FirstNaN})), 37);
        QCOMPARE(replayed.state.position.thread % 2, 1U);
        SS_CONTAINS(Replayed(callingKernel()).debug({.move = DebugMove::FirstNaN}).notice, "No line");
    }

    void steppingBackAndForwardRestoresTheState() {
        Replayed calls(callingKernel());
        checkWalk(calls, 1, 128);
        // This one is long enough to drop checkpoints.
        Replayed loops(launching("loops", "k[1, 128](x, y)"));
        QCOMPARE(lineOf(loops.debug({.move = DebugMove::ToEnd})), 100);
        SS_COMPARE_TEXT(ownValue(loops.state, "sum"), briefNumber((*loops.run().tensor("y")->values)[0].toDouble(), 7));
        checkWalk(loops, 2, 128);
    }

    void aRaceHasBothAccessesAndABarrierFaultItsWaits() {
        Replayed races(launching("races", "k[1, 64](x, y)"));
        const DebugState& state = races.debug({.move = DebugMove::ToFinding, .finding = races.run().findings.at(0)});
        QCOMPARE(lineOf(state), 44);
        QCOMPARE(state.race.size(), 2U);
        QCOMPARE(state.race[0].access.cell, state.race[1].access.cell);
        QVERIFY(state.race[0].access.kind != state.race[1].access.kind);
        for (const RaceSide& side : std::vector(state.race)) {
            QCOMPARE(side.barriersBefore, 1);
            QCOMPARE(lineOf(races.debug({.from = side.position})), side.place.line);
        }

        Replayed skips(launching("skips", "k[1, 64](x, y)"));
        const std::vector<ThreadGroup> waits = skips.debug({.move = DebugMove::NextFinding}).waits;
        QCOMPARE(waits.size(), 2U);
        QCOMPARE(waits[0].place.line, 49);
        QCOMPARE(waits[0].threads.size(), 40U);
        QCOMPARE(waits[1].state, ThreadGroup::Returned);
    }

    void aFindingThatDoesNotRecurIsSaid() {
        Replayed replayed(launching("dropped", "k[1, 1](x, y)"));
        const DebugState& state =
            replayed.debug({.move = DebugMove::ToFinding, .finding = replayed.run().findings.at(0)});
        QCOMPARE(state.notes.size(), 1U);
        SS_CONTAINS(state.notes[0], "out-of-bounds finding on line 55 of the optimised build does not recur under -G");
    }

    void anElementAltersAnOutputOnlyIfItIsListed_data() {
        QTest::addColumn<QString>("kernel");
        QTest::addColumn<QString>("launch");
        QTest::addColumn<int>("outputs");
        QTest::newRow("calls, shared memory and a shuffle") << "calls"
                                                            << "k[1, 64]((x, 1, (1., 2.)), y)" << 64;
        QTest::newRow("atomics across blocks") << "totals"
                                               << "k[2, 32](x, y)" << 2;
        QTest::newRow("stores beside a counter") << "counts"
                                                 << "k[6, 1](x, y)" << 7;
        QTest::newRow("two blocks in one word") << "narrows"
                                                << "h = y.half(); k[6, 1](x, h); y = h.float()" << 6;
        QTest::newRow("vectors and pairs of halves") << "vectors"
                                                     << "k[1, 32](x, y)" << 64;
        QTest::newRow("tensor cores") << "product"
                                      << "k[1, 32](x, y)" << 64;
    }

    /// These kernels use all that they read, so the converse holds too.
    void anElementAltersAnOutputOnlyIfItIsListed() {
        QFETCH(QString, kernel);
        QFETCH(QString, launch);
        QFETCH(int, outputs);
        const std::string function =
            fmt::format("def f(x):\n    y = torch.zeros(64)\n    {}\n    return y\ny = f(x)\n", launch.toStdString());
        Replayed replayed(launching(kernel.toStdString(), function));
        const Replayed nudged(
            launching(kernel.toStdString(),
                      function + "changed = torch.stack([f(x + 8 * step) != y for step in torch.eye(64)])"));
        const Values& changed = *nudged.run().tensor("changed")->values;
        for (int output = 0; output < outputs; ++output) {
            std::set<int64_t> needed;
            for (int64_t input = 0; input < 64; ++input) {
                if (changed[input * 64 + output].toBool())
                    needed.insert(input);
            }
            const origin::Chain chain = replayed.originOf(fmt::format("y[{}]", output));
            QVERIFY2(Replayed::listedIn(chain, "x") == needed, origin::chainText(chain).c_str());
        }
    }

    void anOriginCrossesLaunchesAndLeadsToItsAccess() {
        Replayed replayed(launching("totals", "k[2, 32](x, y)\nz = torch.zeros(2)\nk[1, 32](y * 2, z)"));
        const origin::Chain chain = replayed.originOf("z[0]");
        SS_CONTAINS(origin::chainText(chain), "totals: updated at line 64");
        QCOMPARE(Replayed::listedIn(chain, "x").size(), 64U);
        const origin::Link& load = *std::ranges::find(chain.links, origin::Link::Load, &origin::Link::kind);
        QCOMPARE(lineOf(replayed.debug(*load.access, 1)), load.fileLine);
    }

    void aRunThatCapturedNothingGivesTheSameOrigins() {
        const Request request = Replayed::withHistory(launching("totals", "k[2, 32](x, y)\nk[1, 32](x * 2, y)"));
        Replayed replayed(request);
        origin::Replay later(Target::parse("cpu"), request, std::make_shared<Run>(replayed.run()));
        for (const char* element : {"y[1]", "y[0]", "x[3]"}) {
            const origin::Chain chain =
                origin::originOf(later, origin::questionIn(replayed.run(), element), replayed.means);
            SS_COMPARE_TEXT(origin::chainText(chain), origin::chainText(replayed.originOf(element)));
        }
    }

    void aWholeProgramIsSteppedThroughToo() {
        const std::string source = "__constant__ float scale;\n"
                                   "__global__ void grow(float* v, int round) {\n"
                                   "    float old = v[threadIdx.x];\n"
                                   "    v[threadIdx.x] = old * scale + round;\n"
                                   "}\n"
                                   "int main() {\n"
                                   "    float* v; float host[4] = {1, 2, 3, 4}; float three = 3;\n"
                                   "    cudaMalloc(&v, 16); cudaMemcpy(v, host, 16, cudaMemcpyHostToDevice);\n"
                                   "    cudaMemcpyToSymbol(scale, &three, 4);\n"
                                   "    for (int round = 0; round < 3; ++round) grow<<<1, 4>>>(v, round);\n"
                                   "}\n";
        const QString path = writeFile(m_folder.filePath("grow.cu"), source.c_str());
        Replayed replayed({.script = source, .origin = {path.toStdString(), true}, .program = WholeProgram()});
        const DebugState& state = replayed.debug({.move = DebugMove::ToLine, .line = 3}, 2);
        SS_COMPARE_TEXT(ownValue(state, "round"), "2");
        SS_COMPARE_TEXT(variableOf(state, "old").lanes[3].text, "37");
    }

    void aKernelThatNeverEndsCanBeSteppedThrough() {
        writeFile(m_folder.filePath("endless.cu"),
                  "__global__ void k(int* y) {\n    for (int i = 0; i >= 0; i = (i + 1) % 9)\n        y[0] += i;\n}\n");
        const Request request{.script = "import torch, stridescope\nstridescope.kernel('endless.cu', 'k')[1, "
                                        "1](torch.zeros(1, dtype=torch.int32).cuda())\n",
                              .recording = Recording::Trace,
                              .origin = {m_folder.filePath("s.py").toStdString(), true}};
        const auto run = std::make_shared<Run>(targets::workerRunner({}, std::chrono::milliseconds(300))(request));
        QCOMPARE(run->status, Status::Timeout);
        const origin::Means means{
            [](const Target& target) { return targets::workerRunner(target, std::chrono::minutes(1)); }};
        const DebugState state =
            origin::Replay({}, request, run)
                .debug(static_cast<int>(run->steps.size()) - 1, {.move = DebugMove::ToLine, .line = 3}, means);
        SS_COMPARE_TEXT(ownValue(state, "i"), "0");
        SS_CONTAINS(state.notes.at(0), "The launch is long");
    }
};

SS_SUITE(DebuggerTest, "debugger");

#include "test_debugger.moc"
