#pragma once

#include "core/layout/kernel_trace.h"
#include "gpu/ptx/syntax/types.h"

#include <array>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

/// A decoded kernel, with the functions that it calls. Nothing in it changes while it runs.
///
/// A register is a row with one value for each lane, so that an instruction is a loop that the compiler can vectorise.
/// Constants are rows too. A predicate is a mask with one bit for each lane.
namespace stridescope::gpu::ptx {

class Warp;
struct Instruction;

inline constexpr int laneCount = 32;
inline constexpr uint32_t allLanes = UINT32_MAX;

/// The unit in which rows are allocated. A 64-bit register takes two.
struct alignas(64) Row {
    std::array<uint32_t, laneCount> words;
};

/// A generic address has one of these in its upper half, or else it is global. No host pointer looks like them.
namespace window {
inline constexpr uint64_t shared = uint64_t{0xFE000010} << 32;
inline constexpr uint64_t local = uint64_t{0xFE000020} << 32;
inline constexpr uint64_t parameter = uint64_t{0xFE000030} << 32;
inline constexpr uint64_t function = uint64_t{0xFE000040} << 32;
} // namespace window

/// The local address of a thread's first byte of stack. It is not 0, so that a null pointer is outside.
inline constexpr uint32_t stackBase = 1U << 24;

struct Operand {
    uint32_t offset = 0; ///< In bytes, from the start of the frame's registers or of the constants.
    uint32_t number = 0; ///< Of a register, within its function.
    /// 4 or 8, or 0 for a predicate. Where a value is narrower than that, the upper bits mean nothing.
    uint8_t laneBytes = 0;
    bool isConstant = false;
};

/// What an instruction does with a source whose value is undefined.
enum class Flow : uint8_t {
    Computes,    ///< Its destinations become undefined.
    ZeroAbsorbs, ///< The same, unless its other source is zero.
    TrueAbsorbs, ///< The same, unless its other source is true.
    Selects,     ///< The same, if its predicate picks that source.
    Uses,        ///< That is an error.
    Custom,      ///< Its handler decides.
};

/// How an instruction's results follow from its sources, for an `Observer`.
enum class Movement : uint8_t {
    Computes, ///< Each destination from all sources, within each lane.
    Adds,
    ComputesHalves, ///< Each half of the destination from that half of the sources.
    Copies,
    Packs,     ///< Parts of `partBytes`, lowest first.
    PacksPair, ///< Two halves, upper first.
    Unpacks,
    Loads,
    Stores,
    Updates, ///< An atomic, as are the next two.
    UpdatesByAdding,
    Exchanges,
    CopiesAsync,
    // The details of these are in matrix_details.h.
    LoadsTiles,
    TransposesTile,
    TransfersFragment,
    MultipliesMatrices,
    Gathers, ///< A collective.
    Calls,
};

using Handler = void (*)(Warp& warp, const Instruction& instruction);

struct Instruction {
    enum Control : uint8_t { GoesOn, Branches, Returns, EndsThread, WaitsForBlock };

    Handler run = nullptr;
    std::vector<Operand> operands; ///< The destinations, and then the sources.
    Operand guard;
    uint32_t guardInversion = 0; ///< All ones for `@!p`.
    bool hasGuard = false;
    bool isJoin = false; ///< Diverged lanes may be waiting to run it.
    bool isOnUsersLine = false;
    Flow flow = Flow::Computes;
    Movement movement = Movement::Computes;
    uint8_t partBytes = 0;
    Type valueType = Type::B32; ///< Of its result, or of what it stores.
    uint8_t globalBytes = 0;    ///< What each lane accesses, if the instruction itself names global memory.
    int32_t globalOffset = 0;   ///< From the base of that address.
    Control control = GoesOn;
    uint8_t destinationCount = 0;
    uint16_t site = 0;
    /// Of diverged lanes, those at the lowest rank run first. A loop's exits rank after all of its body.
    uint32_t rank = 0;
    std::vector<uint32_t> targets; ///< Of a branch, as indices into its function's code.
    /// For a branch that is taken (1) or not (0): a barrier that the lanes then go round, or 0 for none.
    std::array<uint32_t, 2> skippedBarriers{};
    /// Whatever else the handler needs, in a type that its family chooses.
    std::shared_ptr<const void> details;

    std::span<const Operand> destinations() const { return {operands.data(), destinationCount}; }
    std::span<const Operand> sources() const { return std::span(operands).subspan(destinationCount); }
    const Operand& source(size_t number) const { return operands[destinationCount + number]; }

    Instruction& moving(Movement how, int bytes = 0) {
        movement = how;
        partBytes = static_cast<uint8_t>(bytes);
        return *this;
    }
    Instruction& reaching(StateSpace space, int64_t offset, int64_t bytes) {
        globalBytes = space == StateSpace::Global ? static_cast<uint8_t>(bytes) : 0;
        globalOffset = static_cast<int32_t>(offset);
        return *this;
    }
    template <class Details>
    const Details& get() const {
        return *static_cast<const Details*>(details.get());
    }
    template <class Details>
    Instruction& with(Details value) {
        details = std::make_shared<const Details>(std::move(value));
        return *this;
    }
};

/// Where an argument or a result is: in a row, or else in a `.param` variable on the stack. A vector register takes
/// a slot for each component, and a predicate has no bytes.
struct Slot {
    std::optional<Operand> row;
    uint32_t stackOffset = 0;
    uint32_t bytes = 0;
};

/// What the names in a function's text stand for. Its debugging information refers to them.
struct FunctionNames {
    std::map<std::string, uint32_t, std::less<>> labels; ///< As indices into its code.
    std::map<std::string, Operand, std::less<>> registers;
    std::map<std::string, int64_t, std::less<>> stackOffsets;
    std::map<std::string, int64_t, std::less<>> parameterOffsets; ///< Of a kernel, in `Launch::parameters`.
};

struct Function {
    std::string name;
    std::vector<Instruction> code;
    std::vector<Slot> parameters;
    std::vector<Slot> results;
    uint32_t rowCount = 0;
    uint32_t registerCount = 0;
    uint32_t stackBytes = 0;
    uint32_t stackAlignment = 16;
    std::string refusal; ///< Why it has no code. Only a call through a pointer can reach such a function.
    FunctionNames names; ///< Empty unless its module keeps them.
};

struct SharedVariable {
    std::string name;
    int64_t bytes = 0;
    bool isDynamic = false;
    bool isReserved = false; ///< The scratch space of cooperative groups.
    std::string symbol;
};

/// A constant that holds the address of a shared variable, which is known only at the launch.
struct SharedAddress {
    Operand constant;
    size_t variable = 0;
};

struct Program {
    const Function* kernel = nullptr;
    std::map<uint64_t, Function> functions; ///< By address.
    std::vector<Row> constants;
    std::vector<SharedVariable> sharedVariables;
    std::vector<SharedAddress> sharedAddresses;
    std::vector<KernelSite> sites;  ///< The first is the unknown place.
    std::vector<std::string> files; ///< The whole paths of the sites' files, in the order of the sites.
};

/// Gives every lane of a constant this value. For a predicate, any value but 0 is true.
void fillConstant(std::vector<Row>& constants, const Operand& constant, uint64_t value);

} // namespace stridescope::gpu::ptx
