#include "gpu/checker/call_memory.h"
#include "tests/support/checked_launch.h"
#include "tests/support/suite.h"

using namespace stridescope;
using stridescope::test::CheckedLaunch;

class CheckerTest : public QObject {
    Q_OBJECT

    using Allocation = gpu::checker::Allocation;
    using Operation = gpu::checker::Operation;
    using Scope = gpu::checker::Scope;
    using Semantics = gpu::checker::Semantics;
    using Space = gpu::checker::Space;

    static constexpr uint64_t x = CheckedLaunch::base;
    static constexpr uint64_t flag = x + 64;
    static constexpr auto one = CheckedLaunch::one;
    static constexpr gpu::checker::Lanes warp{0, 0, ~0U};

    /// Block 0 writes x, fences and raises the flag, which block 1 then reads by this operation.
    static void handOver(CheckedLaunch& launch, Operation operation) {
        launch.run({one(0, 0), 1, Space::Global, Operation::Write}, x);
        launch.checker.fence(one(0, 0), Scope::Device);
        launch.run({one(0, 0), 2, Space::Global, Operation::Atomic}, flag);
        launch.run({one(1, 0), 3, Space::Global, operation}, flag);
    }

private slots:
    void anOverrunGetsScratchMemoryAndAWildPointerNone() {
        CheckedLaunch launch(1, 32, 120);
        const gpu::checker::Grant grant = launch.run({warp, 1}, x, 4);
        QCOMPARE(grant.mask, ~0U);
        QCOMPARE(grant.bytes[29], &launch.data[116]);
        QCOMPARE(*grant.bytes[30], std::byte{0xFF});
        QCOMPARE(launch.run({one(0, 0), 2}, 0).mask, 0U);
        QCOMPARE(launch.run({one(0, 0), 3}, x + 2).mask, 0U);
        const std::string findings = launch.findings();
        SS_CONTAINS(findings,
                    "k.cu:1, thread (30, 0, 0) of block (0, 0, 0) reads byte 120 of x, which has 120 bytes (2 times");
        SS_CONTAINS(findings, "through a null pointer");
        SS_CONTAINS(findings, "error misaligned: in k at k.cu:3");
    }

    void namesVariablesAndFreedMemory() {
        CheckedLaunch launch(1, 32);
        std::array<std::byte, 4> counter{};
        launch.memory.add(
            {.kind = Allocation::Variable, .name = "counter", .address = 2 * x, .bytes = 4, .host = counter.data()});
        launch.x.isFreed = true;
        launch.run({warp, 1, Space::Global, Operation::Write}, 2 * x);
        launch.run({warp, 2, Space::Shared, Operation::Write}, launch.checker.addShared("tile", 64), 4);
        launch.run({warp, 3}, x);
        const std::string findings = launch.findings();
        SS_CONTAINS(findings, "writes byte 0 of the device variable counter, which thread (0, 0, 0)");
        SS_CONTAINS(findings, "writes byte 64 of the shared tile, which has 64 bytes");
        SS_CONTAINS(findings, "reads byte 0 of x, which has been freed");
    }

    void aGapIsInNoneOfTheViews() {
        CheckedLaunch launch(1, 32);
        launch.x.views = {{"a", DType::Float32, {{32}, {4}, 0}}, {"b", DType::Float32, {{32}, {4}, 1}}};
        launch.run({.lanes = warp, .site = 1, .bytes = 8}, x, 16);
        launch.run({.lanes = warp, .site = 2, .bytes = 16}, x, 16);
        SS_COMPARE_TEXT(
            launch.findings(),
            "error gap-access: in k at k.cu:2, thread (0, 0, 0) of block (0, 0, 0) reads cell 2 of x's storage, "
            "which is not one of its elements: a has sizes (32,), strides (4,) and offset 0 (32 times in all)\n");
    }

    void followsWhichBytesAreWritten() {
        CheckedLaunch launch(1, 32, 16);
        std::vector<bool> isWritten(16);
        isWritten[0] = isWritten[1] = true;
        launch.x.isWritten = &isWritten;
        launch.run({.lanes = one(0, 0), .site = 1, .operation = Operation::Write, .bytes = 2}, x + 2);
        launch.run({one(0, 0), 2}, x);
        launch.run({.lanes = one(0, 0), .site = 3, .bytes = 8}, x);
        SS_COMPARE_TEXT(launch.findings(),
                        "error uninitialized-read: in k at k.cu:3, thread (0, 0, 0) of block (0, 0, 0) "
                        "reads byte 4 of x, which nothing has written since it was allocated\n");
        QCOMPARE(std::count(isWritten.begin(), isWritten.end(), true), 4);
    }

    void ofTheAtomicsOnlyAnExchangeMayComeFirst() {
        for (const Operation operation : {Operation::Atomic, Operation::Exchange, Operation::CompareAndSwap}) {
            CheckedLaunch launch(1, 32, 4);
            std::vector<bool> isWritten(4);
            launch.x.isWritten = &isWritten;
            launch.run({warp, 1, Space::Global, operation}, x);
            QCOMPARE(launch.findings().empty(), operation == Operation::Exchange);
        }
    }

    void equalWritesAreAWarningUnlessSomethingWorseFollows() {
        for (const int last : {7, 8}) {
            CheckedLaunch launch(1, 64);
            launch.run({warp, 1, Space::Global, Operation::Write}, x, 0, 7);
            launch.run({one(0, 32), 1, Space::Global, Operation::Write}, x, 0, 7);
            launch.run({one(0, 32), 1, Space::Global, Operation::Write}, x, 0, last);
            const std::vector<Finding> findings = launch.checker.finish();
            QCOMPARE(findings.size(), 1U);
            QCOMPARE(findings[0].severity, last == 7 ? Severity::Warning : Severity::Error);
        }
    }

    /// Reads of a page that two blocks have read whole are no longer stamped.
    void faultsAreFoundInAPageThatManyBlocksHaveRead() {
        constexpr int bytes = 256;
        CheckedLaunch launch(2, 32, bytes);
        const auto readAll = [&](uint64_t block) {
            for (int round = 0; round < 100; ++round)
                launch.run({{block, 0, ~0U}, 1}, x + round % 2 * bytes / 2, 4);
        };
        readAll(0);
        readAll(1);
        launch.checker.startBlock(2);
        readAll(2);
        const gpu::checker::Grant grant = launch.run({{2, 0, ~0U}, 2}, x + bytes / 2 + 4, 4);
        QCOMPARE(grant.bytes[30], &launch.data[bytes - 4]);
        QCOMPARE(grant.faultyLanes, 1U << 31);
        QCOMPARE(launch.run({one(2, 0), 3}, x + 2).mask, 0U);
        launch.run({one(2, 0), 4, Space::Global, Operation::Write}, x);
        launch.run({one(2, 1), 5}, x);
        const std::string findings = launch.findings();
        SS_CONTAINS(findings, "error out-of-bounds: in k at k.cu:2");
        SS_CONTAINS(findings, "error misaligned: in k at k.cu:3");
        SS_CONTAINS(findings, "error race: in k at k.cu:4");
        SS_CONTAINS(findings, "error race: in k at k.cu:5");
    }

    void aReadBesideAtomicsMustOnlySeedACompareAndSwap() {
        const auto findingsWith = [](Operation update, bool storesTheValue) {
            CheckedLaunch launch(2, 32);
            for (const uint64_t block : {0, 1}) {
                launch.run({{block, 0, ~0U}, 1}, x);
                if (storesTheValue)
                    launch.run({one(block, 0), 2, Space::Global, Operation::Write}, flag + 4 * block);
                launch.run({{block, 0, ~0U}, 3, Space::Global, update}, x);
            }
            return launch.findings();
        };
        SS_COMPARE_TEXT(findingsWith(Operation::CompareAndSwap, false), "");
        SS_CONTAINS(findingsWith(Operation::CompareAndSwap, true), "error race");
        SS_CONTAINS(findingsWith(Operation::Atomic, false), "error race");
    }

    void anAtomicOfBlockScopeRacesOnlyWithOtherBlocks() {
        for (const uint64_t block : {0, 1}) {
            CheckedLaunch launch(2, 64);
            launch.run({warp, 1, Space::Global, Operation::Atomic}, x);
            launch.run({one(0, 32), 2, Space::Global, Operation::Atomic, Semantics::Relaxed, Scope::Block}, x);
            launch.run({one(block, 33), 3, Space::Global, Operation::Atomic}, x);
            QCOMPARE(launch.findings().find("block scope") != std::string::npos, block == 1);
        }
    }

    void aFlagWithoutAFenceAfterItOrdersOnlyVolatileAccesses() {
        const auto findingsWith = [](Operation wait, Semantics semantics) {
            CheckedLaunch launch(2, 64);
            handOver(launch, wait);
            launch.checker.syncBlock(1);
            launch.run({one(1, 40), 4, Space::Global, Operation::Read, semantics}, x);
            return launch.findings();
        };
        SS_COMPARE_TEXT(findingsWith(Operation::Atomic, Semantics::Volatile), "");
        SS_CONTAINS(findingsWith(Operation::Atomic, Semantics::Weak), "a __threadfence() must follow the atomic");
        SS_CONTAINS(findingsWith(Operation::CompareAndSwap, Semantics::Volatile), "error race");
    }

    void theLastBlockMayResetTheCounter() {
        for (const uint64_t block : {0, 1}) {
            CheckedLaunch launch(2, 1);
            for (const uint64_t each : {0, 1}) {
                launch.checker.fence(one(each, 0), Scope::Device);
                launch.run({one(each, 0), 1, Space::Global, Operation::Atomic}, flag);
            }
            launch.run({one(block, 0), 2, Space::Global, Operation::Write}, flag);
            QCOMPARE(launch.findings().empty(), block == 1);
        }
    }

    void aVolatileStoreMayGiveBackALock() {
        CheckedLaunch launch(3, 1);
        for (const uint64_t block : {0, 1, 2}) {
            launch.run({one(block, 0), 1, Space::Global, Operation::CompareAndSwap}, flag);
            launch.checker.fence(one(block, 0), Scope::Device);
            launch.run({one(block, 0), 2, Space::Global, Operation::Write}, x);
            launch.checker.fence(one(block, 0), Scope::Device);
            launch.run({one(block, 0), 3, Space::Global, Operation::Write, Semantics::Volatile}, flag);
        }
        SS_COMPARE_TEXT(launch.findings(), "");
    }

    void oneThreadMaySignalForThoseThatFencedBeforeABarrier() {
        for (const bool hasBarrier : {false, true}) {
            CheckedLaunch launch(2, 32);
            launch.run({warp, 1, Space::Global, Operation::Write}, x + 128, 4);
            launch.checker.fence(warp, Scope::Device);
            if (hasBarrier)
                launch.checker.syncBlock(0);
            for (const uint64_t block : {0, 1})
                launch.run({one(block, 0), 2, Space::Global, Operation::Atomic}, flag);
            launch.checker.fence(one(1, 0), Scope::Device);
            launch.run({one(1, 0), 3}, x + 132);
            QCOMPARE(launch.findings().empty(), hasBarrier);
        }
    }

    void aVolatileReadMayMeetAVolatileWriteIfItPolls() {
        for (const int reads : {1, 3}) {
            CheckedLaunch launch(2, 1);
            for (int i = 0; i < reads; ++i)
                launch.run({one(1, 0), 1, Space::Global, Operation::Read, Semantics::Volatile}, flag);
            launch.run({one(0, 0), 2, Space::Global, Operation::Write, Semantics::Volatile}, flag);
            QCOMPARE(launch.findings().empty(), reads > 1);
        }
    }

    void aVolatileReadIsNotOrderedByTheWriteThatItReads() {
        CheckedLaunch launch(2, 1);
        launch.checker.fence(one(0, 0), Scope::Device);
        launch.run({one(0, 0), 1, Space::Global, Operation::Write, Semantics::Volatile}, x);
        launch.run({one(1, 0), 2, Space::Global, Operation::Read, Semantics::Volatile}, x);
        SS_CONTAINS(launch.findings(), "error race");
    }

    void anAsynchronousCopyCountsFromItsWait() {
        const auto findingsWith = [](int pendingGroups, bool hasBarrier, int reader) {
            CheckedLaunch launch(1, 32);
            const uint64_t stage = launch.checker.addShared("stage", 32);
            for (const int group : {0, 1}) {
                launch.run({.lanes = one(0, 0),
                            .site = 1,
                            .space = Space::Shared,
                            .operation = Operation::AsyncWrite,
                            .bytes = 16},
                           stage + 16 * group);
                launch.checker.commitCopies(warp);
            }
            launch.checker.syncBlock(0);
            launch.checker.waitForCopies(warp, pendingGroups);
            if (hasBarrier)
                launch.checker.syncBlock(0);
            launch.run({one(0, reader), 2, Space::Shared}, stage + 12);
            return launch.findings();
        };
        SS_COMPARE_TEXT(findingsWith(1, true, 5), "");
        SS_COMPARE_TEXT(findingsWith(1, false, 0), "");
        SS_CONTAINS(findingsWith(1, false, 5), "nothing orders the two");
        SS_CONTAINS(findingsWith(2, true, 0), "before that thread has waited for the copy");
    }

    void aSecondPassStartsFromTheSameMemory() {
        CheckedLaunch plain(1, 32);
        plain.run({warp, 1, Space::Global, Operation::Atomic}, x);
        QVERIFY(!plain.checker.startAnotherPass());

        CheckedLaunch launch(2, 1);
        launch.data[8] = std::byte{5};
        const std::vector<std::byte> before = launch.data;
        handOver(launch, Operation::Atomic);
        launch.run({one(1, 0), 4, Space::Global, Operation::Write}, x + 8, 0, 9);
        launch.run({one(1, 0), 4, Space::Global, Operation::Write}, x + 2048, 0, 9);
        launch.run({one(1, 0), 5}, x);
        QVERIFY(launch.checker.startAnotherPass());
        QCOMPARE(launch.checker.pass(), 1);
        QVERIFY(launch.data == before);
        QVERIFY(!launch.checker.startAnotherPass());
        SS_CONTAINS(launch.findings(), "error race: in k at k.cu:5");
    }

    void saysWhenABlockHasMoreBarriersThanItCanCount() {
        CheckedLaunch launch(1, 64);
        launch.trace.grid[0] = 1 << 22;
        gpu::checker::Checker checker(launch.memory, launch.trace, 0);
        checker.startBlock(0);
        std::array<uint64_t, 32> addresses{x};
        for (int i = 0; i < 5000; ++i) {
            checker.access({.lanes = one(0, i % 2 * 32),
                            .operation = Operation::Write,
                            .bytes = 4,
                            .addresses = addresses.data()});
            checker.syncBlock(0);
        }
        const std::vector<Finding> findings = checker.finish();
        QCOMPARE(findings.size(), 1U);
        QCOMPARE(findings[0].kind, FindingKind::Limit);
    }

    void checkingTakesAtMostTenTimesTheData_data() {
        QTest::addColumn<int>("bytes");
        QTest::newRow("bytes") << 1;
        QTest::newRow("floats") << 4;
    }
    void checkingTakesAtMostTenTimesTheData() {
        QFETCH(int, bytes);
        constexpr int64_t size = 1 << 20;
        CheckedLaunch launch(2, 64, size);
        launch.data.assign(size, std::byte{1});
        for (int64_t at = 0; at < size; at += 32 * bytes) {
            launch.run({.lanes = warp, .site = 1, .operation = Operation::Write, .bytes = bytes}, x + at, bytes);
            launch.checker.syncBlock(0);
            for (const int reader : {0, 1})
                launch.run({.lanes = {0, reader, ~0U}, .site = 2, .bytes = bytes}, x + at, bytes);
        }
        launch.run({.lanes = one(1, 0), .site = 3, .bytes = bytes}, x + 37 * bytes);
        qInfo("%.2f times", static_cast<double>(launch.checker.peakBytes()) / size);
        QVERIFY(launch.checker.peakBytes() <= 10 * size);
        SS_CONTAINS(launch.findings(), "which thread (5, 0, 0) of block (0, 0, 0) writes on line 1");
    }

    void notesAnInputThatIsPartlyUnreadAndAnOutputThatIsPartlyUnwritten() {
        std::array<std::array<float, 4>, 2> storages{{{1, 2, 3, 4}}};
        std::vector<bool> isWritten(4);
        const auto tensorOf = [&](int storage) {
            return NativeTensor{.layout = {{2, 2}, {2, 1}},
                                .storage = storage,
                                .storageBytes = 16,
                                .transfer =
                                    [&storages, storage](std::byte* host, int64_t offset, int64_t bytes, bool isBack) {
                                        std::byte* cells = reinterpret_cast<std::byte*>(&storages[storage]) + offset;
                                        std::memcpy(isBack ? cells : host, isBack ? host : cells, bytes);
                                    },
                                .isWritten = storage == 1 ? &isWritten : nullptr};
        };
        const NativeTensor input = tensorOf(0);
        const NativeTensor output = tensorOf(1);
        CheckedLaunch launch(1, 3);
        gpu::checker::CallMemory tensors(launch.memory, launch.trace, false);
        launch.run({{0, 0, 7}, 1}, tensors.add(input, "in", 0, true).storageAddress, 4);
        launch.run({{0, 0, 3}, 2, Space::Global, Operation::Write}, tensors.add(output, "out", 1, false).storageAddress,
                   4, 0x40);
        NativeResult result;
        tensors.finish(launch.checker, result);
        QCOMPARE(result.findings.size(), 1U);
        QCOMPARE(result.findings[0].severity, Severity::Note);
        SS_CONTAINS(result.findings[0].message, "no thread reads 1 of the 4 elements of in; the first is in[1, 1]");
        SS_CONTAINS(result.unwrittenOutputs.at(0).second.message, "no thread writes 2 of the 4 elements of out");
        QCOMPARE(result.writtenArguments, std::vector<size_t>{1});
        QVERIFY(storages[1][1] > 3);
    }
};

SS_SUITE(CheckerTest, "checker");
#include "test_checker.moc"
