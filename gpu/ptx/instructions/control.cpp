#include "core/base/error.h"
#include "gpu/ptx/decode/decoder.h"
#include "gpu/ptx/execute/undefined.h"
#include "gpu/ptx/instructions/system_calls.h"
#include "gpu/ptx/instructions/table.h"

#include <algorithm>
#include <cstring>

namespace stridescope::gpu::ptx {
namespace control {
namespace {

void noteSkippedBarrier(Warp& warp, uint32_t barrier, uint32_t lanes) {
    if (barrier == 0 || lanes == 0)
        return;
    const Instruction* skipped = &warp.frame().function->code[barrier];
    for (auto& [known, knownLanes] : warp.skippedBarriers) {
        if (known == skipped) {
            knownLanes |= lanes;
            return;
        }
    }
    warp.skippedBarriers.emplace_back(skipped, lanes);
}

void runBranch(Warp& warp, const Instruction& instruction) {
    noteSkippedBarrier(warp, instruction.skippedBarriers[0], warp.path().lanes & ~warp.active());
    noteSkippedBarrier(warp, instruction.skippedBarriers[1], warp.active());
    if (warp.active() != 0)
        warp.branch(warp.active(), instruction, instruction.targets.front());
}

/// Calls `visit(value, lanes)` for each value that the operand has among the active lanes.
template <class Visit>
void forEachValue(Warp& warp, const Operand& operand, Visit visit) {
    for (uint32_t left = warp.active(); left != 0;) {
        const uint64_t value = warp.bits(operand, std::countr_zero(left));
        uint32_t lanes = 0;
        forEachLane(left, [&](int lane) { lanes |= warp.bits(operand, lane) == value ? 1U << lane : 0; });
        left &= ~lanes;
        visit(value, lanes);
    }
}

void runIndexedBranch(Warp& warp, const Instruction& instruction) {
    forEachValue(warp, instruction.source(0), [&](uint64_t index, uint32_t lanes) {
        if (index < instruction.targets.size())
            warp.branch(lanes, instruction, instruction.targets[index]);
        else
            warp.fail(FindingKind::OutOfBounds, instruction, std::countr_zero(lanes),
                      fmt::format("branches to target {} of a table that has {}", index, instruction.targets.size()));
    });
}

struct Call {
    std::vector<Slot> arguments;
    std::vector<Slot> results;
    const Function* callee = nullptr; ///< With neither this nor the next, the source is a pointer.
    const SystemCall* systemCall = nullptr;
};

std::byte* bytesOfSlot(Warp& warp, Frame& frame, const Slot& slot, int lane) {
    if (slot.row)
        return warp.bytesIn(frame, *slot.row) + lane * slot.row->laneBytes;
    return warp.stack(lane) + frame.stackStart + slot.stackOffset;
}

void passUndefined(Warp& warp, int lane, const Frame& from, const Slot& source, Frame& to, const Slot& destination) {
    const auto undefinedAt = [&](uint32_t offset, uint32_t bytes) {
        return source.row ? undefinedIn(from, *source.row, 1U << lane)
                          : undefinedOnStack(warp, lane, from.stackStart + source.stackOffset + offset, bytes);
    };
    if (destination.row) {
        setUndefined(warp, to, *destination.row, 1U << lane, undefinedAt(0, source.bytes));
        return;
    }
    for (uint32_t i = 0; i < std::min(source.bytes, destination.bytes); ++i)
        setUndefinedOnStack(warp, lane, to.stackStart + destination.stackOffset + i, 1, undefinedAt(i, 1));
}

void pass(Warp& warp, uint32_t lanes, Frame& from, const std::vector<Slot>& sources, Frame& to,
          const std::vector<Slot>& destinations) {
    for (size_t i = 0; i < std::min(sources.size(), destinations.size()); ++i) {
        const uint32_t bytes = std::min(sources[i].bytes, destinations[i].bytes);
        if (Observer* observer = warp.grid().observer)
            observer->passes(warp, lanes, from, sources[i], to, destinations[i]);
        if (bytes == 0 && sources[i].row && destinations[i].row) {
            auto& predicate = *reinterpret_cast<uint32_t*>(to.bytesOf(*destinations[i].row));
            predicate =
                (predicate & ~lanes) | (*reinterpret_cast<uint32_t*>(warp.bytesIn(from, *sources[i].row)) & lanes);
        }
        forEachLane(lanes, [&](int lane) {
            std::memcpy(bytesOfSlot(warp, to, destinations[i], lane), bytesOfSlot(warp, from, sources[i], lane), bytes);
            if (warp.hasUndefined)
                passUndefined(warp, lane, from, sources[i], to, destinations[i]);
        });
    }
}

void enterFunction(Warp& warp, const Instruction& instruction, const Function& callee, uint32_t lanes) {
    if (!callee.refusal.empty())
        throw Unsupported("{}", callee.refusal);
    if (Frame* frame = warp.enter(lanes, instruction, callee))
        pass(warp, lanes, warp.frame(), instruction.get<Call>().arguments, *frame, callee.parameters);
}

void runCall(Warp& warp, const Instruction& instruction) {
    enterFunction(warp, instruction, *instruction.get<Call>().callee, warp.active());
}

void runCallThroughPointer(Warp& warp, const Instruction& instruction) {
    const Program& program = warp.grid().program;
    forEachValue(warp, instruction.source(0), [&](uint64_t address, uint32_t lanes) {
        const auto callee = program.functions.find(address);
        if (callee != program.functions.end() && &callee->second != program.kernel)
            enterFunction(warp, instruction, callee->second, lanes);
        else
            warp.fail(FindingKind::OutOfBounds, instruction, std::countr_zero(lanes),
                      fmt::format("calls address {:#x}, which is no __device__ function", address));
    });
}

void runSystemCall(Warp& warp, const Instruction& instruction) {
    const auto& call = instruction.get<Call>();
    std::vector<uint64_t> arguments(call.arguments.size());
    forEachLane(warp.active(), [&](int lane) {
        for (size_t i = 0; i < arguments.size(); ++i) {
            arguments[i] = 0;
            std::memcpy(&arguments[i], bytesOfSlot(warp, warp.frame(), call.arguments[i], lane),
                        std::min(call.arguments[i].bytes, 8U));
        }
        const uint64_t result = call.systemCall->run(warp, instruction, lane, arguments);
        for (const Slot& slot : call.results)
            std::memcpy(bytesOfSlot(warp, warp.frame(), slot, lane), &result, std::min(slot.bytes, 8U));
    });
}

void runExit(Warp& warp, const Instruction&) {
    warp.exit(warp.active());
}

void runReturn(Warp& warp, const Instruction&) {
    Frame& frame = warp.frame();
    pass(warp, warp.active(), frame, frame.function->results, *frame.caller, frame.call->get<Call>().results);
    warp.leave(warp.active());
}

void runTrap(Warp& warp, const Instruction& instruction) {
    warp.fail(FindingKind::Assert, instruction, std::countr_zero(warp.active()),
              "runs a trap instruction, which aborts the kernel");
}

void runSleep(Warp& warp, const Instruction& instruction) {
    warp.grid().clock += warp.bits(instruction.source(0), std::countr_zero(warp.active()));
    warp.poll();
}

Instruction& emitControl(Decoder& decoder, Handler run, Instruction::Control control,
                         const std::vector<Operand>& sources = {}) {
    Instruction& instruction = decoder.emit(run, {}, sources);
    instruction.control = control;
    instruction.flow = Flow::Uses;
    return instruction;
}

const Label& labelNamed(Decoder& decoder, std::string_view name) {
    const Label* label = decoder.function().findLabel(name);
    if (!label)
        decoder.fail(fmt::format("the target `{}`, which is no label", name));
    return *label;
}

void decodeBranch(Decoder& decoder) {
    decoder.take("uni");
    const Label& target = labelNamed(decoder, decoder.term(0).name);
    emitControl(decoder, runBranch, Instruction::Branches);
    decoder.function().branchTo(target);
}

void decodeIndexedBranch(Decoder& decoder) {
    decoder.require("idx");
    decoder.take("uni");
    const Label& table = labelNamed(decoder, decoder.term(1).name);
    if (table.targets.empty())
        decoder.fail("no table of targets");
    emitControl(decoder, runIndexedBranch, Instruction::Branches, {decoder.source(0, Type::U32)});
    for (const std::string_view target : table.targets)
        decoder.function().branchTo(labelNamed(decoder, target));
}

Slot slotOf(Decoder& decoder, const Term& term, bool isResult) {
    const std::optional<Symbol> symbol = decoder.function().find(term.name);
    const Declaration* declaration = symbol ? symbol->declaration : nullptr;
    if (declaration && declaration->space == StateSpace::Parameter && !symbol->isKernelParameter)
        return {.stackOffset = static_cast<uint32_t>(symbol->offset),
                .bytes = static_cast<uint32_t>(declaration->bytes)};

    Type type = term.kind == Term::Float32 ? Type::B32 : Type::B64;
    if (declaration && declaration->space == StateSpace::Register)
        type = declaration->type;
    return {.row = isResult ? decoder.destination(term, type) : decoder.source(term, type),
            .bytes = static_cast<uint32_t>(bytesOf(type))};
}

/// Takes a list in parentheses, if the operand at `position` is one.
std::vector<Slot> takeSlots(Decoder& decoder, size_t& position, bool areResults) {
    std::vector<Slot> slots;
    if (position < decoder.operandCount() && decoder.term(position).kind == Term::List) {
        for (const Term& term : decoder.term(position++).items) {
            for (const Term& component : decoder.items(term))
                slots.push_back(slotOf(decoder, component, areResults));
        }
    }
    return slots;
}

void decodeCall(Decoder& decoder) {
    decoder.take("uni");
    size_t position = 0;
    Call call{.results = takeSlots(decoder, position, true)};
    const Term& target = decoder.term(position++);
    call.arguments = takeSlots(decoder, position, false);

    ProgramBuilder& program = decoder.function().program();
    const Outline& outline = program.module().outline;
    const auto number = outline.functionNumbers.find(target.name);
    if (number == outline.functionNumbers.end()) {
        // The last operand is a prototype or a list of targets, neither of which changes the call.
        if (position < decoder.operandCount())
            labelNamed(decoder, decoder.term(position).name);
        program.requireAllFunctions();
        emitControl(decoder, runCallThroughPointer, Instruction::GoesOn, {decoder.source(target, Type::U64)})
            .with(std::move(call))
            .moving(Movement::Calls);
        return;
    }

    const FunctionText& callee = outline.functions[number->second];
    call.systemCall = callee.body ? nullptr : findSystemCall(callee.name);
    if (callee.isKernel || (!callee.body && !call.systemCall))
        decoder.refuse(fmt::format("the device function `{}`", sourceName(callee.name)));
    size_t slotCount = 0;
    for (const Declaration& parameter : callee.parameters)
        slotCount += parameter.space == StateSpace::Register ? parameter.vectorLength : 1;
    if (call.arguments.size() != (call.systemCall ? call.systemCall->argumentCount : slotCount))
        decoder.fail(fmt::format("the wrong number of arguments for `{}`", sourceName(callee.name)));
    if (!call.systemCall)
        call.callee = &program.require(callee);
    const Handler run = call.systemCall ? runSystemCall : runCall;
    emitControl(decoder, run, Instruction::GoesOn).with(std::move(call)).moving(Movement::Calls);
}

void decodeReturn(Decoder& decoder) {
    decoder.take("uni");
    emitControl(decoder, decoder.function().isKernel() ? runExit : runReturn, Instruction::Returns);
}

template <Handler run>
void decodeEnd(Decoder& decoder) {
    emitControl(decoder, run, Instruction::EndsThread);
}

void decodeSleep(Decoder& decoder) {
    decoder.emit(runSleep, {}, {decoder.source(0, decoder.takeType({Type::U32}))});
}

constexpr Opcode opcodes[] = {
    {"bra", decodeBranch},         {"brx", decodeIndexedBranch}, {"call", decodeCall},
    {"ret", decodeReturn},         {"exit", decodeEnd<runExit>}, {"trap", decodeEnd<runTrap>},
    {"brkpt", decodeEnd<runTrap>}, {"nanosleep", decodeSleep},
};

} // namespace
} // namespace control

std::span<const Opcode> controlOpcodes() {
    return control::opcodes;
}

} // namespace stridescope::gpu::ptx
