#pragma once

#include "gpu/ptx/execute/grid.h"

#include <bit>

/// Up to 32 threads that run each instruction together.
///
/// Lanes that have branched apart are separate paths, and one path runs at a time: the one that is furthest behind, by
/// `Instruction::rank`. Paths that reach the same instruction merge. So a barrier may follow any branch, and no stack
/// of join points is needed. A path that spins is deferred, so that the lanes that it waits for can run.
namespace stridescope::gpu::ptx {

class Block;

using checker::forEachLane;

/// The lanes of a register whose value is undefined.
struct UndefinedLanes {
    uint32_t lanes = 0;
    uint16_t origin = 0; ///< An index into `Grid::undefinedOrigins`.
};

/// One call of a function. Lanes that make the same call from the same frame share it.
struct Frame {
    const Function* function = nullptr;
    Frame* caller = nullptr;
    const Instruction* call = nullptr;
    uint32_t lanes = 0; ///< Those inside it, at any depth. A frame with none is free for reuse.
    int depth = 0;
    uint32_t stackStart = 0;
    std::vector<Row> rows;
    std::vector<UndefinedLanes> undefined; ///< By register. Empty until the first one is.

    std::byte* bytesOf(const Operand& row) { return reinterpret_cast<std::byte*>(rows.data()) + row.offset; }
};

struct Path {
    enum State : uint8_t {
        Ready,
        Deferred,
        AtBarrier,    ///< `waitsFor` is the barrier's number.
        AtCollective, ///< `waitsFor` is the mask of a shuffle, vote or the like.
        Converging,   ///< It will run its instruction again once the whole warp is there.
    };

    uint32_t lanes = 0;
    const Instruction* next = nullptr;
    Frame* frame = nullptr;
    State state = Ready;
    uint32_t waitsFor = 0;

    bool isWaiting() const { return state > Deferred; }
    /// The instruction at which it waits, or else its next one.
    const Instruction& place() const { return isWaiting() ? next[-1] : *next; }
};

class Warp {
public:
    Warp(Grid& grid, Block& block, int number);

    // For the block.
    /// Puts all threads at the start of the kernel.
    void start();
    bool isReady() const { return m_path.lanes != 0; }
    /// Runs one time slice, and returns false if `budget` ran out first. The next call then goes on with that slice.
    bool runSlice(uint64_t& budget);
    /// Lets the lanes that wait at a barrier go on. The counts are those of the predicates of a `bar.red`.
    void wake(uint32_t lanes, uint32_t barrier, uint32_t trueCount, uint32_t falseCount);
    std::vector<Path>& otherPaths() { return m_otherPaths; }
    /// Equal for two moments at which the warp would go on in the same way.
    uint64_t stateHash() const;

    Grid& grid() const { return m_grid; }
    Block& block() const { return m_block; }
    int number() const { return m_number; }
    uint32_t alive() const { return m_alive; }
    uint64_t thread(int lane) const;
    checker::Lanes checked(uint32_t lanes) const;

    // For instructions: registers.
    /// The lanes that run this instruction.
    uint32_t active() const { return m_active; }
    Frame& frame() const { return *m_path.frame; }
    const Path& path() const { return m_path; }
    template <class Value>
    Value* row(const Operand& operand) const {
        return reinterpret_cast<Value*>(m_bases[operand.isConstant] + operand.offset);
    }
    /// The same in any frame.
    std::byte* bytesIn(Frame& frame, const Operand& operand) const {
        return operand.isConstant ? row<std::byte>(operand) : frame.bytesOf(operand);
    }
    uint32_t predicate(const Operand& operand) const { return *row<uint32_t>(operand); }
    uint64_t bits(const Operand& operand, int lane) const {
        if (operand.laneBytes == 0)
            return predicate(operand) >> lane & 1U;
        return operand.laneBytes == 8 ? row<uint64_t>(operand)[lane] : row<uint32_t>(operand)[lane];
    }
    void setBits(const Operand& operand, int lane, uint64_t value) const;
    /// These three write only the active lanes.
    void setPredicate(const Operand& operand, uint32_t mask) const {
        *row<uint32_t>(operand) = (predicate(operand) & ~m_active) | (mask & m_active);
    }
    void setRow(const Operand& operand, const void* values) const;
    void fill(const Operand& operand, uint64_t value) const;
    size_t stackBytes() const { return m_stackBytes; }
    /// A thread's local memory, from `stackBase` on.
    std::byte* stack(int lane) { return m_stack.data() + lane * m_stackBytes; }

    // For instructions: control. Each takes some of the active lanes off the running path.
    void branch(uint32_t lanes, const Instruction& from, uint32_t target);
    /// Gives the callee's frame, or null if the stack has overflowed.
    Frame* enter(uint32_t lanes, const Instruction& call, const Function& callee);
    void leave(uint32_t lanes);
    void exit(uint32_t lanes);
    void suspend(uint32_t lanes, Path::State state, uint32_t waitsFor);
    /// Says that the warp may be waiting for another's write, which shortens its time slice.
    void poll();
    /// Ends its time slice after this instruction.
    void giveWay() { m_fuel = 0; }

    // For instructions: findings.
    /// The trace's site. In a library's function, that is the site of the innermost call from the user's code.
    uint16_t site(const Instruction& instruction, const Frame& frame) const;
    uint16_t site(const Instruction& instruction) const { return site(instruction, frame()); }
    /// `what` goes on from the thread's name. The first adds a finding, and the second ends the launch.
    void report(FindingKind kind, const Instruction& instruction, int lane, const std::string& what) const;
    void fail(FindingKind kind, const Instruction& instruction, int lane, const std::string& what);

    /// Until a value is undefined, nothing is spent on following such values.
    bool hasUndefined = false;
    /// For each lane, the stack's undefined bytes and their origins.
    std::array<std::map<uint32_t, uint16_t>, laneCount> undefinedStack;
    /// The barriers that lanes have gone round since the block last met.
    std::vector<std::pair<const Instruction*, uint32_t>> skippedBarriers;

private:
    /// Returns what is left of the budget.
    template <bool isObserved>
    uint64_t runInstructions(uint64_t budget);
    void detach(uint32_t lanes);
    void settle();
    void finishConverging();
    void choosePath();
    void endSlice();
    void reserveStack(size_t bytes);

    Grid& m_grid;
    Block& m_block;
    int m_number;
    uint32_t m_alive = 0;
    uint32_t m_active = 0;
    std::array<std::byte*, 2> m_bases{}; ///< Of the running frame's rows, and of the constants.

    Path m_path; ///< It has no lanes only if no path is ready.
    std::vector<Path> m_otherPaths;
    bool m_hasOtherReadyPaths = false;
    bool m_mustSettle = false;
    bool m_hasLanesExited = false;

    std::vector<std::unique_ptr<Frame>> m_frames;
    std::vector<std::byte> m_stack;
    size_t m_stackBytes = 0; ///< Of one lane.

    int m_fuel = 0; ///< What is left of the time slice. A loop's turn takes one, and a poll much more.
    bool m_hasPolled = false;
    uint64_t m_changesAtSliceStart = 0;
    int m_slicesWhileDiverged = 0;
};

} // namespace stridescope::gpu::ptx
