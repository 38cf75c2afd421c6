#pragma once

#include "core/record/debug_command.h"

/// All that the kernel debugger shows at one stop of one thread. It is a plain value that views only read. Threads are
/// numbered as in `KernelAccess`, and a mask has a bit for each lane of the thread's warp.
namespace stridescope::record {

struct CodePlace {
    std::string path; ///< Whole, where it is known.
    int line = 0;

    static auto members(auto& v) { return std::tie(v.path, v.line); }
    bool operator==(const CodePlace&) const = default;
};

struct DebugFrame {
    std::string function;
    CodePlace place;

    static auto members(auto& v) { return std::tie(v.function, v.place); }
    bool operator==(const DebugFrame&) const = default;
};

/// A variable in one lane.
struct LaneValue {
    enum State : uint8_t {
        Absent, ///< The lane is not in this call, or the compiler has not kept the variable.
        Unset,  ///< It has no value yet.
        Fine,
        NotFinite,
        Faulty, ///< It was computed from a faulty access, or it points at no element.
    };

    State state = Absent;
    std::string text;               ///< "43", "true", or for a pointer "x + 43". A struct or array has a summary.
    std::string target;             ///< What a pointer points at: "x[1, 3] = 51" or "in a gap of x".
    std::optional<MemoryCell> cell; ///< Of a pointer.

    static auto members(auto& v) { return std::tie(v.state, v.text, v.target, v.cell); }
    bool operator==(const LaneValue&) const = default;
};

constexpr LaneValue::State lastOf(LaneValue::State) {
    return LaneValue::Faulty;
}

struct DebugVariable {
    std::string name; ///< Of a part, only its own: "step" or "[3]".
    std::string type; ///< As C++ writes it.
    bool isParameter = false;
    std::vector<LaneValue> lanes; ///< One for each thread of the warp.
    std::vector<DebugVariable> parts;
    int64_t omittedParts = 0; ///< Of a long array.

    static auto members(auto& v) { return std::tie(v.name, v.type, v.isParameter, v.lanes, v.parts, v.omittedParts); }
    bool operator==(const DebugVariable&) const = default;
};

/// One lane's part in a load or store of global or shared memory.
struct DebugAccess {
    uint64_t thread = 0;
    KernelAccess::Kind kind = KernelAccess::Read;
    KernelAccess::Verdict verdict = KernelAccess::Fine;
    MemoryCell cell; ///< Without a name if the address is wild.
    int64_t bytes = 0;
    DType dtype = DType::UInt8; ///< Of the storage or shared variable.
    std::string element;        ///< "x[1, 3]" or "s[5]". Empty if it is no element.
    std::string value;          ///< What was read or written.

    static auto members(auto& v) {
        return std::tie(v.thread, v.kind, v.verdict, v.cell, v.bytes, v.dtype, v.element, v.value);
    }
    bool operator==(const DebugAccess&) const = default;
};

/// What stands beside a line of the current call: "t = 3", or on the current line "reads 43, in a gap".
struct LineNote {
    CodePlace place;
    std::string text;
    bool isFault = false;

    static auto members(auto& v) { return std::tie(v.place, v.text, v.isFault); }
    bool operator==(const LineNote&) const = default;
};

/// One `__shared__` variable of the thread's block. The lists are by cell, in the order of memory.
struct SharedArray {
    std::string name;
    Dims sizes;
    Values values;
    Values writers;     ///< int32: the last writer's number in the block, or -1 for a cell that is unwritten.
    Values writerLines; ///< int32.

    /// Each variable starts in bank 0 of the simulated GPU.
    int bankOf(int64_t cell) const { return static_cast<int>(cell * itemSize(values.dtype) / 4 % 32); }

    static auto members(auto& v) { return std::tie(v.name, v.sizes, v.values, v.writers, v.writerLines); }
    bool operator==(const SharedArray&) const = default;
};

/// One of the two accesses of a race, among the barriers of its block.
struct RaceSide {
    DebugAccess access;
    CodePlace place;
    DebugPosition position;          ///< `DebugMove::Stay` goes there.
    int64_t barriersBefore = 0;      ///< How many its block had passed.
    int64_t firstBarrier = 0;        ///< The number of the first in `barriers`, from 0.
    std::vector<CodePlace> barriers; ///< The nearest ones, before and after the access.

    static auto members(auto& v) {
        return std::tie(v.access, v.place, v.position, v.barriersBefore, v.firstBarrier, v.barriers);
    }
    bool operator==(const RaceSide&) const = default;
};

/// Threads of the block that are at the same place when a barrier fault happens.
struct ThreadGroup {
    enum State : uint8_t { AtBarrier, AtWarpOperation, Running, Returned };

    State state = Running;
    CodePlace place;
    std::vector<uint64_t> threads;

    static auto members(auto& v) { return std::tie(v.state, v.place, v.threads); }
    bool operator==(const ThreadGroup&) const = default;
};

constexpr ThreadGroup::State lastOf(ThreadGroup::State) {
    return ThreadGroup::Returned;
}

/// One load or store of a whole Triton program. The lists are by element, in row-major order.
struct AccessTile {
    KernelAccess::Kind kind = KernelAccess::Read;
    std::string name; ///< With `storage`, as in `KernelRegion`.
    int64_t storage = -1;
    Dims sizes;      ///< Rows and columns. They are inferred from the addresses, since PTX has no shapes.
    Values cells;    ///< int64: the address, in elements from the start of the storage.
    Values mask;     ///< bool.
    Values values;   ///< They mean nothing where the mask is false.
    Values verdicts; ///< uint8: a `KernelAccess::Verdict`.

    static auto members(auto& v) {
        return std::tie(v.kind, v.name, v.storage, v.sizes, v.cells, v.mask, v.values, v.verdicts);
    }
    bool operator==(const AccessTile&) const = default;
};

struct DebugState {
    std::string kernel;
    Dims grid;
    Dims block;
    bool hasPrograms = false;      ///< It is Triton's, so it has tiles in place of variables and shared memory.
    std::vector<Finding> findings; ///< Of the build that is stepped, in the order in which they happen.
    /// Whole sentences, such as that a finding of the optimised build does not recur under -G.
    std::vector<std::string> notes;

    /// What there is to say of this move, such as that it found nothing and stayed. Mostly empty.
    std::string notice;
    DebugPosition position;
    std::vector<DebugFrame> stack; ///< The innermost call first. Its line has just run.
    bool isFirst = false;          ///< The thread has no earlier line.
    bool isLast = false;
    uint32_t activeLanes = 0; ///< Those that ran the line with the thread.

    std::vector<DebugVariable> variables; ///< Of the innermost call: its locals, and then its parameters.
    std::vector<DebugAccess> accesses;    ///< That the warp made in this turn of the line.
    std::vector<LineNote> lineNotes;
    std::vector<SharedArray> shared;
    std::vector<AccessTile> tiles;  ///< Of the line.
    std::vector<RaceSide> race;     ///< The earlier access and the later, if `position.finding` is a race.
    std::vector<ThreadGroup> waits; ///< If it is a barrier fault.

    int64_t threadsInBlock() const { return block.size() == 3 ? block[0] * block[1] * block[2] : 1; }
    int lane() const { return static_cast<int>(position.thread % threadsInBlock() % 32); }

    static auto members(auto& v) {
        return std::tie(v.kernel, v.grid, v.block, v.hasPrograms, v.findings, v.notes, v.notice, v.position, v.stack,
                        v.isFirst, v.isLast, v.activeLanes, v.variables, v.accesses, v.lineNotes, v.shared, v.tiles,
                        v.race, v.waits);
    }
    bool operator==(const DebugState&) const = default;
};

} // namespace stridescope::record
