#include "tests/support/ptx_launcher.h"
#include "tests/support/suite.h"

#include <set>

using namespace stridescope;
using namespace stridescope::gpu::ptx;
using namespace stridescope::test;

namespace {

/// A launch of `ptxWithKernel`, whose `%x` and `%y` each have a zeroed word for every thread, and at least 64.
struct WordLaunch {
    WordLaunch(std::string_view body, uint32_t blocks, uint32_t threads, std::string_view declarations = {},
               uint64_t seed = 0, uint64_t step = UINT64_MAX)
        : x(std::max(blocks * threads, 64U)), y(x) {
        PtxLauncher launcher(ptxWithKernel(body, declarations));
        const gpu::ptx::Launch launch{
            .grid = {blocks, 1, 1}, .block = {threads, 1, 1}, .seed = seed, .maxInstructions = 3'000'000};
        outcome = launcher.run("k", launch, {launcher.add(x), launcher.add(y)}, step);
    }

    std::vector<uint32_t> x;
    std::vector<uint32_t> y;
    PtxOutcome outcome;
};

constexpr std::string_view lockedIncrement = R"(
    again: atom.acquire.gpu.cas.b32 %r0, [%x], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra again;
    ld.u32 %r1, [%y]; add.u32 %r1, %r1, 1; st.u32 [%y], %r1;
    atom.release.gpu.exch.b32 _, [%x], 0;)";

/// Each block counts itself and waits for all the others.
constexpr std::string_view gridBarrier = R"(
    setp.ne.u32 %p0, %t, 0; @%p0 bra rest; red.release.gpu.add.u32 [%x], 1;
    again: ld.acquire.gpu.u32 %r0, [%x]; setp.lt.u32 %p0, %r0, %nctaid.x; @%p0 bra again;
    rest: bar.sync 0;)";

} // namespace

class PtxThreadsTest : public QObject {
    Q_OBJECT

private slots:
    void lanesMeetAgainWhereverTheCompilerPutTheirCode() {
        // Odd lanes take a detour that lies after the return, and each lane leaves the loop in another turn.
        const WordLaunch run(R"(
            mov.u32 %r1, 0; mov.u32 %r2, 0; bra loop;
            done: activemask.b32 %r0; st.u32 [%own], %r0; mad.wide.u32 %x, %t, 4, %x; st.u32 [%x], %r2; ret;
            loop: and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 1; @%p0 bra detour;
            back: add.u32 %r1, %r1, 1; setp.gt.u32 %p0, %r1, %t; @%p0 bra done; bra loop;
            detour: add.u32 %r2, %r2, 3; bra back;)",
                             1, 32);
        SS_COMPARE_TEXT(run.outcome.text(), "");
        for (uint32_t lane = 0; lane < 32; ++lane) {
            QCOMPARE(run.y[lane], UINT32_MAX);
            QCOMPARE(run.x[lane], lane % 2 * 3 * (lane + 1));
        }
    }

    void callsRecurseDivergeAndGoThroughPointers() {
        const WordLaunch run(R"(
            rem.u32 %r0, %t, 2; mad.wide.u32 %l0, %r0, 8, table; ld.global.u64 %l1, [%l0];
            { .param .b32 argument; .param .b32 result; st.param.b32 [argument], %t;
              any: .callprototype (.param .b32 _) _ (.param .b32 _);
              call (result), %l1, (argument), any; ld.param.b32 %r1, [result]; }
            activemask.b32 %r2; popc.b32 %r2, %r2; mad.lo.u32 %r1, %r1, 100, %r2; st.u32 [%own], %r1;)",
                             1, 20, R"(
            .func (.param .b32 sum) triangle(.param .b32 n) {
                .reg .b32 %n, %s; .reg .pred %p; .local .b32 kept;
                ld.param.b32 %n, [n]; st.local.b32 [kept], %n; mov.u32 %s, 0; setp.eq.u32 %p, %n, 0; @%p bra end;
                sub.u32 %n, %n, 1; call (%s), triangle, (%n); ld.local.b32 %n, [kept]; add.u32 %s, %s, %n;
                end: st.param.b32 [sum], %s; ret; }
            .func (.reg .b32 %d) twice(.reg .b32 %n) { add.u32 %d, %n, %n; }
            .global .u64 table[2] = {triangle, twice};)");
        SS_COMPARE_TEXT(run.outcome.text(), "");
        for (uint32_t t = 0; t < 20; ++t)
            QCOMPARE(run.y[t], (t % 2 == 0 ? t * (t + 1) / 2 : 2 * t) * 100 + 20);
    }

    void registersOfEveryKindArePassed() {
        const WordLaunch run(R"(
            .reg .v2 .b32 %v; .const .b32 limit = 5; ld.const.b32 %r0, [limit]; mov.v2.b32 %v, {%t, %r0};
            call (%p0), isLess, (%v); selp.u32 %r0, 1, 2, %p0; st.u32 [%own], %r0;)",
                             1, 8, ".func (.reg .pred %p) isLess(.reg .v2 .b32 %v) { setp.lt.u32 %p, %v.x, %v.y; }");
        QCOMPARE(std::vector(run.y.begin(), run.y.begin() + 8), (std::vector<uint32_t>{1, 1, 1, 1, 1, 2, 2, 2}));
    }

    void warpOperations_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QList<uint32_t>>("expected");
        const auto row = [](const char* code, const std::function<uint32_t(uint32_t)>& ofLane) {
            QList<uint32_t> expected;
            for (uint32_t lane = 0; lane < 32; ++lane)
                expected << ofLane(lane);
            QTest::newRow(code) << code << expected;
        };
        row("shfl.sync.down.b32 %r0, %t, 3, 31, -1;", [](uint32_t t) { return t < 29 ? t + 3 : t; });
        row("shfl.sync.up.b32 %r0|%p1, %t, 2, 0x1800, -1; @!%p1 mov.u32 %r0, 99;",
            [](uint32_t t) { return t % 8 < 2 ? 99 : t - 2; });
        row("shfl.sync.bfly.b32 %r0, %t, 5, 31, -1;", [](uint32_t t) { return t ^ 5; });
        row("shfl.sync.idx.b32 %r0, %t, 19, 0x101f, -1;", [](uint32_t t) { return t / 16 * 16 + 3; });
        row("vote.sync.ballot.b32 %r0, !%p0, -1;", [](uint32_t) { return 0xFFFF0000; });
        row("vote.sync.all.pred %p1, %p0, %r9; selp.u32 %r0, 1, 0, %p1;", [](uint32_t t) { return t < 16; });
        row("vote.sync.any.pred %p1, %p0, -1; selp.u32 %r0, 1, 0, %p1;", [](uint32_t) { return 1; });
        row("vote.sync.uni.pred %p1, %p0, %r9; selp.u32 %r0, 1, 0, %p1;", [](uint32_t) { return 1; });
        row("shr.u32 %r0, %t, 2; match.any.sync.b32 %r0, %r0, -1;", [](uint32_t t) { return 15U << t / 4 * 4; });
        row("min.u32 %r0, %t, 16; match.all.sync.b32 %r0, %r0, %r9;",
            [](uint32_t t) { return t < 16 ? 0 : 0xFFFF0000; });
        row("redux.sync.add.u32 %r0, %t, %r9;", [](uint32_t t) { return t < 16 ? 120 : 376; });
        row("sub.s32 %r0, %t, 9; redux.sync.min.s32 %r0, %r0, -1;", [](uint32_t) { return -9; });
        row("@%p0 bra low; shfl.sync.bfly.b32 %r0, %t, 16, 31, -1; bra end; low: shfl.sync.idx.b32 %r0, %t, 0, 31, "
            "0xFFFF; shfl.sync.bfly.b32 %r0, %r0, 16, 31, -1; end:",
            [](uint32_t t) { return t < 16 ? t + 16 : 0; });
        row("mov.u32 %r0, %lanemask_le;", [](uint32_t t) { return (uint64_t{2} << t) - 1; });
        row("bar.red.popc.u32 %r0, 1, %p0;", [](uint32_t) { return 16; });
        row("bar.red.and.pred %p1, 1, %p0; selp.u32 %r0, 1, 2, %p1;", [](uint32_t) { return 2; });
        row("brx.idx %r8, table; table: .branchtargets a, b; a: mov.u32 %r0, 5; bra end; b: mov.u32 %r0, 6; end:",
            [](uint32_t t) { return 5 + t / 16; });
    }

    void warpOperations() {
        QFETCH(QString, code);
        QFETCH(QList<uint32_t>, expected);
        const WordLaunch run("setp.lt.u32 %p0, %t, 16; selp.u32 %r9, 0xFFFF, 0xFFFF0000, %p0; shr.u32 %r8, %t, 4;" +
                                 code.toStdString() + " st.u32 [%own], %r0;",
                             1, 32);
        SS_COMPARE_TEXT(run.outcome.text(), "");
        QCOMPARE(QList<uint32_t>(run.y.begin(), run.y.begin() + 32), expected);
    }

    void aProducerArrivesAndItsConsumerWaits() {
        const WordLaunch run(R"(
            setp.ge.u32 %p0, %t, 64; @%p0 ret;
            and.b32 %r0, %t, 31; mad.lo.u32 %r0, %r0, 4, box; setp.lt.u32 %p0, %t, 32; @%p0 bra consume;
            st.shared.u32 [%r0], %t; bar.arrive 3, 64; ret;
            consume: bar.sync 3, 64; ld.shared.u32 %r1, [%r0]; st.u32 [%own], %r1;)",
                             1, 96, ".shared .u32 box[32];");
        SS_COMPARE_TEXT(run.outcome.text(), "");
        QCOMPARE(run.y[5], 37U);
    }

    void aBarrierInSharedMemoryOrdersItsPhases() {
        const auto run = [](const std::string& wait) {
            return WordLaunch(R"(
                setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;
                mad.lo.u32 %r0, %t, 4, box; st.shared.u32 [%r0], %t; mbarrier.arrive.shared.b64 %l0, [gate];)" +
                                  wait + "xor.b32 %r0, %r0, 128; ld.shared.u32 %r1, [%r0]; st.u32 [%own], %r1;",
                              1, 64, ".shared .align 256 .u32 box[64]; .shared .b64 gate;");
        };
        const WordLaunch waiting = run("again: mbarrier.test_wait.shared.b64 %p1, [gate], %l0; @!%p1 bra again;");
        SS_COMPARE_TEXT(waiting.outcome.text(), "");
        QCOMPARE(waiting.y[5], 37U);
        SS_CONTAINS(run("").outcome.text(), "race");
        SS_CONTAINS(run("again: mbarrier.test_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 bra again;"
                        "next: mbarrier.test_wait.parity.shared.b64 %p1, [gate], 1; @!%p1 bra next;")
                        .outcome.text(),
                    "waits for ever");
    }

    void lanesWarpsAndBlocksTakeTurnsAtALock() {
        const WordLaunch run(lockedIncrement, 3, 40);
        SS_COMPARE_TEXT(run.outcome.text(), "");
        QCOMPARE(run.y[0], 120U);
    }

    void blocksThatWaitForEachOtherAllRun() {
        const WordLaunch run(gridBarrier, 150, 33);
        SS_COMPARE_TEXT(run.outcome.text(), "");
        QCOMPARE(run.x[0], 150U);
    }

    void aBlockThatCountsWhileItWaitsIsNoDeadlock() {
        const WordLaunch run(R"(
            setp.eq.u32 %p0, %b, 1; @%p0 st.volatile.u32 [%x], 1; @%p0 ret;
            again: red.add.u32 [%y], 1; ld.volatile.u32 %r0, [%x]; setp.eq.u32 %p0, %r0, 0; @%p0 bra again;)",
                             2, 1);
        QVERIFY2(run.outcome.text().find("barrier") == std::string::npos, run.outcome.text().c_str());
        QVERIFY(run.outcome.instructions < 100'000);
    }

    void blocksMayWaitForLowerOnesInAnyOrder() {
        for (const uint64_t seed : {0, 1, 2}) {
            const WordLaunch run(R"(
                setp.ne.u32 %p0, %t, 0; @%p0 ret; mad.wide.u32 %x, %b, 4, %x; mov.u32 %r0, 0; setp.eq.u32 %p0, %b, 0; @%p0 bra tell;
                again: ld.relaxed.gpu.u32 %r0, [%x - 4]; setp.eq.u32 %p0, %r0, 0; @%p0 bra again;
                tell: add.u32 %r0, %r0, 1; st.relaxed.gpu.u32 [%x], %r0;)",
                                 300, 1024, {}, seed);
            SS_COMPARE_TEXT(run.outcome.text(), "");
            QCOMPARE(run.x[299], 300U);
        }
    }

    void theSeedAloneDecidesTheOrder() {
        const std::string tickets = "atom.add.u32 %r0, [%x + 4], 1; mad.lo.u32 %r1, %b, 64, %t; mad.wide.u32 %l0, %r0, "
                                    "4, %y; st.u32 [%l0 + 4], %r1;";
        const std::string body = "setp.ge.u32 %p1, %t, 60; @%p1 ret;" + tickets + std::string(lockedIncrement);
        std::set<std::vector<uint32_t>> orders;
        for (const uint64_t seed : {0, 1, 2}) {
            const WordLaunch whole(body, 3, 64, {}, seed);
            orders.insert(whole.y);
            for (const uint64_t step : {1, 37}) {
                const WordLaunch stepped(body, 3, 64, {}, seed, step);
                QCOMPARE(stepped.y, whole.y);
                QCOMPARE(stepped.outcome.instructions, whole.outcome.instructions);
            }
        }
        QVERIFY(orders.size() > 1);
    }

    /// `finding` is how the only one starts, and is empty for correct code.
    void faults_data() {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("finding");
        QTest::addColumn<QString>("detail");
        const auto row = [](const char* name, const char* body, const char* finding = "", const char* detail = "") {
            QTest::newRow(name) << QStringLiteral("setp.lt.u32 %p0, %t, 16;") + body << finding << detail;
        };
        row("early return", "@!%p0 bra end;\n bar.sync 0;\n st.u32 [%own], 1; end: ret;");
        row("round a barrier", "@!%p0 bra on;\n bar.sync 0;\n on: st.u32 [%own], 1;", "barrier at 2",
            "thread (16, 0, 0) of block (0, 0, 0) goes round");
        row("two barriers", "@%p0 bra other;\n bar.sync 0; ret;\n other: bar.sync 0;", "barrier at",
            "while others wait at that of line");
        row("two unaligned barriers", "@%p0 bra other;\n barrier.sync 0; ret;\n other: barrier.sync 0;");
        row("two barrier numbers",
            "selp.u32 %r0, 1, 2, %p0; @%p0 bra other;\n bar.sync %r0; ret;\n other: bar.sync %r0;", "barrier at",
            "waits for ever");
        row("too few threads", "\n bar.sync 1, 96;", "barrier at 2", "needs 96 threads");
        row("no such barrier", "\n bar.sync 16;", "barrier at 2", "has only 16");
        row("divergent shuffle", "@!%p0 bra on;\n shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;\n on: bar.warp.sync -1;",
            "barrier at", "the shuffle of line 2");
        row("own lane left out", "\n bar.warp.sync 0xFFFFFFFE;", "barrier at 2", "leaves out its own lane");
        row("flag never set", "\n again: ld.acquire.gpu.u32 %r0, [%x]; setp.eq.u32 %p1, %r0, 0; @%p1 bra again;",
            "barrier at 2", "waits for ever in a loop");
        row("flag never set, with barriers",
            "setp.eq.u32 %p0, %t, 0;\n again: @%p0 ld.acquire.gpu.u32 %r0, [%x]; @%p0 st.shared.u32 [tile], %r0; "
            "bar.sync 0; ld.shared.u32 %r0, [tile]; bar.sync 0; setp.eq.u32 %p1, %r0, 0; @%p1 bra again;",
            "barrier at 2", "waits for ever in a loop");
        row("lock never given back", "\n again: atom.cas.b32 %r0, [%x], 0, 1; setp.ne.u32 %p1, %r0, 0; @%p1 bra again;",
            "barrier at 2", "waits for ever in a loop");
        row("endless", "\n again: bra again;", "timeout at 2", "can never end");
        row("endless with a counter", "\n again: add.u64 %l0, %l0, 1; bra again;", "timeout at 2", "is still running");
        row("long loop", "mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 100000; @%p1 bra again;");
        row("endless recursion", "\n call forever;", "out-of-bounds at 2", "overflows its stack");
        row("trap", "\n @%p0 trap;", "assert at 2", "trap");
        row("wild pointer", "\n st.u32 [0x123456789000], 1;", "out-of-bounds at 2", "0x123456789000");
        row("wild call", "\n call %x;", "out-of-bounds at 2", "no __device__ function");
        row("past a local array", ".local .u32 kept[16]; mad.wide.u32 %l0, %t, 4, kept;\n st.local.u32 [%l0], 1;",
            "out-of-bounds at 2", "byte 64 of its local");
        row("past a shared variable", "\n ld.shared.u32 %r0, [tile + 16];", "out-of-bounds at 2", "tile");
        row("past a device variable", "\n ld.global.u32 %r0, [_ZN5model7counterE + 4];", "out-of-bounds at 2",
            "model::counter");

        row("quotient dropped",
            "div.u32 %r0, 7, %t; setp.eq.u32 %p1, %t, 0; selp.u32 %r0, 0, %r0, %p1; st.u32 [%own], %r0;");
        row("quotient overwritten", "div.u32 %r0, 7, %t; @%p0 mov.u32 %r0, 1; st.u32 [%own], %r0;");
        row("quotient in a settled condition",
            "div.u32 %r0, 7, %t; setp.gt.u32 %p1, %r0, 1; and.pred %p1, %p1, !%p0; @%p1 st.u32 [%own], 1;");
        row("quotient stored", "rem.u32 %r0, 7, %t;\n add.u32 %r0, %r0, 1;\n st.u32 [%own], %r0;", "assert at 3",
            "stores an undefined value, which comes from an integer division by zero on line 1");
        row("quotient branched on", "div.u32 %r0, 7, %t; setp.eq.u32 %p1, %r0, 0;\n @%p1 bra end; end:", "assert at 2",
            "branches on");
        row("quotient as an address",
            "div.u32 %r0, 7, %t; and.b32 %r0, %r0, 4; mad.wide.u32 %l0, %r0, 1, %x;\n ld.u32 %r0, [%l0];",
            "assert at 2", "an address");
        row("quotient through a call", "div.u32 %r0, 7, %t; call (%r1), same, (%r0);\n st.u32 [%own], %r1;",
            "assert at 2", "stores");
        row("quotient through a shuffle",
            "div.u32 %r0, 7, %laneid; shfl.sync.bfly.b32 %r0, %r0, 16, 31, -1;\n @%p0 st.u32 [%own], %r0;\n st.u32 "
            "[%own], %r0;",
            "assert at 3", "thread (16, 0, 0)");
        row("absent lane dropped",
            "@!%p0 ret; shfl.sync.down.b32 %r0, %t, 8, 31, 0xFFFF; setp.lt.u32 %p1, %t, 8; @%p1 st.u32 [%own], %r0;");
        row("absent lane stored", "@!%p0 ret; shfl.sync.down.b32 %r0, %t, 8, 31, 0xFFFF;\n st.u32 [%own], %r0;",
            "barrier at 2", "comes from a shuffle");
        row("scratch of cooperative groups",
            "mov.u32 %r0, %reserved_smem_offset_1; red.shared.and.b32 [%r0], 0; st.shared.u32 [%r0 + 32], %t;");
        row("register never written", "st.u32 [%own], %r7;");
    }

    void faults() {
        QFETCH(QString, body);
        QFETCH(QString, finding);
        QFETCH(QString, detail);
        const WordLaunch run(body.toStdString(), 1, 64, R"(
            .shared .u32 tile[4]; .global .u32 _ZN5model7counterE;
            .func forever() { call forever; }
            .func (.param .b32 out) same(.param .b32 in) { .reg .b32 %v; ld.param.b32 %v, [in]; st.param.b32 [out], %v; })");
        const std::string text = run.outcome.text();
        QVERIFY2(run.outcome.findings.size() == (finding.isEmpty() ? 0 : 1), text.c_str());
        QVERIFY2(text.starts_with(finding.toStdString()), text.c_str());
        SS_CONTAINS(text, detail.toStdString());
    }

    void aGridBarrierOfMoreBlocksThanFitIsADeadlock() {
        const WordLaunch run(gridBarrier, 217, 1024);
        SS_CONTAINS(run.outcome.text(), "barrier at 2");
        SS_CONTAINS(run.outcome.text(), "holds only 216 of these blocks at once, so 1 block cannot start");
    }
};

SS_SUITE(PtxThreadsTest, "ptx_threads");
#include "test_ptx_threads.moc"
