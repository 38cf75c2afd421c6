#include "gpu/ptx/execute/warp.h"

#include "gpu/ptx/execute/block.h"
#include "gpu/ptx/execute/collective.h"
#include "gpu/ptx/execute/undefined.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace stridescope::gpu::ptx {
namespace {

constexpr int sliceFuel = 1024;
constexpr int pollFuel = 256;
/// How long a path that shows no sign of spinning may keep the other lanes waiting.
constexpr int slicesBeforeDeferring = 16;
constexpr int deepestCall = 1024;
constexpr size_t mostRegisterBytes = 64 << 20;

bool isBehind(const Path& first, const Path& second) {
    const Instruction* firstPlace = first.next;
    const Instruction* secondPlace = second.next;
    const Frame* firstFrame = first.frame;
    const Frame* secondFrame = second.frame;
    while (firstFrame != secondFrame) {
        if (firstFrame->depth >= secondFrame->depth) {
            firstPlace = firstFrame->call;
            firstFrame = firstFrame->caller;
        } else {
            secondPlace = secondFrame->call;
            secondFrame = secondFrame->caller;
        }
    }
    if (firstPlace == secondPlace)
        return first.frame->depth < second.frame->depth;
    return firstPlace->rank < secondPlace->rank;
}

template <class Value>
void copyLanes(Value* destination, const Value* values, uint32_t lanes) {
    if (lanes == allLanes)
        std::memmove(destination, values, laneCount * sizeof(Value));
    else
        forEachLane(lanes, [&](int lane) { destination[lane] = values[lane]; });
}

template <class Value>
void fillLanes(Value* destination, Value value, uint32_t lanes) {
    if (lanes == allLanes)
        std::fill_n(destination, laneCount, value);
    else
        forEachLane(lanes, [&](int lane) { destination[lane] = value; });
}

} // namespace

Warp::Warp(Grid& grid, Block& block, int number) : m_grid(grid), m_block(block), m_number(number) {
    const Function& kernel = *grid.program.kernel;
    m_frames.push_back(std::make_unique<Frame>(Frame{.function = &kernel, .rows = std::vector<Row>(kernel.rowCount)}));
    m_bases[1] = reinterpret_cast<std::byte*>(grid.constants.data());
    reserveStack(kernel.stackBytes);
}

void Warp::start() {
    const int threads = std::min(laneCount, m_grid.threadsInBlock - m_number * laneCount);
    m_alive = allLanes >> (laneCount - threads);
    Frame& kernel = *m_frames.front();
    kernel.lanes = m_alive;
    m_path = {m_alive, kernel.function->code.data(), &kernel};
    m_bases[0] = kernel.bytesOf({});
    m_slicesWhileDiverged = 0;
    skippedBarriers.clear();
    if (std::exchange(hasUndefined, false)) {
        kernel.undefined.clear();
        undefinedStack = {};
    }
}

template <bool isObserved>
uint64_t Warp::runInstructions(uint64_t budget) {
    for (; budget > 0 && m_fuel > 0; --budget) {
        if (isObserved && m_grid.observer->wantsPause)
            break;
        const Instruction& instruction = *m_path.next++;
        [[maybe_unused]] const Path before = m_path;
        m_active = m_path.lanes;
        if (instruction.hasGuard)
            m_active &= predicate(instruction.guard) ^ instruction.guardInversion;
        if constexpr (isObserved) {
            ++m_grid.observer->moment;
            m_grid.observer->beforeInstruction(*this, instruction);
        }
        if (hasUndefined) [[unlikely]]
            followUndefined(*this, instruction);
        // Lanes go round a barrier also by a branch that none of them takes.
        if (m_active != 0 || instruction.control == Instruction::Branches)
            instruction.run(*this, instruction);
        if (m_mustSettle || (m_hasOtherReadyPaths && m_path.next->isJoin))
            settle();
        if constexpr (isObserved)
            m_grid.observer->afterInstruction(*this, instruction, *before.frame, before.lanes);
    }
    return budget;
}

bool Warp::runSlice(uint64_t& budget) {
    if (m_fuel <= 0) {
        m_fuel = sliceFuel;
        m_hasPolled = false;
        m_changesAtSliceStart = m_grid.changes;
    }
    budget = m_grid.observer ? runInstructions<true>(budget) : runInstructions<false>(budget);
    if (m_fuel > 0)
        return false;
    endSlice();
    return true;
}

void Warp::endSlice() {
    if (!m_hasOtherReadyPaths) {
        m_slicesWhileDiverged = 0;
        return;
    }
    m_slicesWhileDiverged = std::min(m_slicesWhileDiverged + 1, slicesBeforeDeferring);
    const bool isSpinning = m_hasPolled && m_grid.changes == m_changesAtSliceStart;
    if (isSpinning || m_slicesWhileDiverged == slicesBeforeDeferring) {
        m_path.state = Path::Deferred;
        choosePath();
    }
}

void Warp::settle() {
    const bool hasChanged = std::exchange(m_mustSettle, false);
    if (m_path.lanes != 0)
        m_otherPaths.push_back(m_path);
    m_path.lanes = 0;
    if (hasChanged) {
        finishCollectives(*this);
        finishConverging();
    }
    choosePath();
    // The slice ends even if this warp now opens the barrier, so that the warps keep their order.
    if (!isReady() || m_grid.failure)
        m_fuel = 0;
    if (hasChanged)
        m_block.countArrivals(*this, std::exchange(m_hasLanesExited, false));
}

void Warp::finishConverging() {
    const auto isConverging = [](const Path& path) { return path.state == Path::Converging; };
    const auto first = std::find_if(m_otherPaths.begin(), m_otherPaths.end(), isConverging);
    if (first == m_otherPaths.end())
        return;
    const auto isWithFirst = [&](const Path& path) {
        return isConverging(path) && path.next == first->next && path.frame == first->frame;
    };
    if (std::all_of(m_otherPaths.begin(), m_otherPaths.end(), isWithFirst))
        m_otherPaths = {Path{m_alive, first->next - 1, first->frame}};
}

void Warp::choosePath() {
    if (m_path.lanes != 0)
        m_otherPaths.push_back(m_path);
    const auto isReady = [](const Path& path) { return path.state == Path::Ready; };
    if (std::none_of(m_otherPaths.begin(), m_otherPaths.end(), isReady)) {
        for (Path& path : m_otherPaths) {
            if (path.state == Path::Deferred)
                path.state = Path::Ready;
        }
    }

    m_path.lanes = 0;
    m_hasOtherReadyPaths = false;
    for (const Path& path : m_otherPaths) {
        if (isReady(path) && (m_path.lanes == 0 || isBehind(path, m_path)))
            m_path = path;
    }
    if (m_path.lanes == 0)
        return;

    m_bases[0] = m_path.frame->bytesOf({});
    size_t kept = 0;
    for (const Path& path : m_otherPaths) {
        if (!path.isWaiting() && path.next == m_path.next && path.frame == m_path.frame) {
            m_path.lanes |= path.lanes;
            continue;
        }
        m_hasOtherReadyPaths |= !path.isWaiting();
        m_otherPaths[kept++] = path;
    }
    m_otherPaths.resize(kept);
}

void Warp::wake(uint32_t lanes, uint32_t barrier, uint32_t trueCount, uint32_t falseCount) {
    for (Path& path : m_otherPaths) {
        if (path.state != Path::AtBarrier || path.waitsFor != barrier || (path.lanes & lanes) == 0)
            continue;
        const Instruction& instruction = path.place();
        if (instruction.destinationCount > 0) {
            m_active = path.lanes;
            m_bases[0] = path.frame->bytesOf({});
            fill(instruction.operands[0], instruction.get<BarrierUse>().reduce(trueCount, falseCount));
        }
        path.state = Path::Ready;
    }
    choosePath();
}

uint64_t Warp::stateHash() const {
    uint64_t hash = m_slicesWhileDiverged;
    const auto mix = [&](uint64_t value) { hash = (std::rotl(hash, 23) ^ value) * 0x9E3779B97F4A7C15; };
    const auto mixBytes = [&](const void* bytes, size_t count) {
        mix(std::hash<std::string_view>()({static_cast<const char*>(bytes), count}));
    };
    const auto mixPath = [&](const Path& path) {
        mix(path.lanes | uint64_t{path.state} << 32);
        for (const void* pointer : std::initializer_list<const void*>{path.next, path.frame})
            mix(reinterpret_cast<uintptr_t>(pointer));
    };
    if (isReady())
        mixPath(m_path);
    std::for_each(m_otherPaths.begin(), m_otherPaths.end(), mixPath);
    for (const auto& frame : m_frames) {
        if (frame->lanes == 0)
            continue;
        mix(reinterpret_cast<uintptr_t>(frame->call));
        mixBytes(frame->rows.data(), frame->rows.size() * sizeof(Row));
    }
    mixBytes(m_stack.data(), m_stack.size());
    return hash;
}

uint64_t Warp::thread(int lane) const {
    return m_block.number() * m_grid.threadsInBlock + m_number * laneCount + lane;
}

checker::Lanes Warp::checked(uint32_t lanes) const {
    return {m_block.number(), m_number, lanes};
}

void Warp::setBits(const Operand& operand, int lane, uint64_t value) const {
    if (operand.laneBytes == 8)
        row<uint64_t>(operand)[lane] = value;
    else if (operand.laneBytes == 4)
        row<uint32_t>(operand)[lane] = static_cast<uint32_t>(value);
    else
        *row<uint32_t>(operand) = (predicate(operand) & ~(1U << lane)) | static_cast<uint32_t>(value & 1U) << lane;
}

void Warp::setRow(const Operand& operand, const void* values) const {
    if (operand.laneBytes == 8)
        copyLanes(row<uint64_t>(operand), static_cast<const uint64_t*>(values), m_active);
    else if (operand.laneBytes == 4)
        copyLanes(row<uint32_t>(operand), static_cast<const uint32_t*>(values), m_active);
    else
        setPredicate(operand, *static_cast<const uint32_t*>(values));
}

void Warp::fill(const Operand& operand, uint64_t value) const {
    if (operand.laneBytes == 8)
        fillLanes(row<uint64_t>(operand), value, m_active);
    else if (operand.laneBytes == 4)
        fillLanes(row<uint32_t>(operand), static_cast<uint32_t>(value), m_active);
    else
        setPredicate(operand, value != 0 ? allLanes : 0);
}

void Warp::detach(uint32_t lanes) {
    m_path.lanes &= ~lanes;
    m_active &= ~lanes;
    m_mustSettle = true;
}

void Warp::branch(uint32_t lanes, const Instruction& from, uint32_t target) {
    const Instruction* next = frame().function->code.data() + target;
    if (next->rank <= from.rank)
        --m_fuel;
    if (lanes == m_path.lanes) {
        m_path.next = next;
        return;
    }
    m_otherPaths.push_back({lanes, next, m_path.frame});
    detach(lanes);
}

void Warp::reserveStack(size_t bytes) {
    if (bytes <= m_stackBytes && !m_stack.empty())
        return;
    const size_t larger = std::bit_ceil(std::max<size_t>(bytes, 16));
    std::vector<std::byte> stack(larger * laneCount);
    for (int lane = 0; lane < laneCount; ++lane)
        std::copy_n(this->stack(lane), m_stackBytes, stack.data() + lane * larger);
    m_stack = std::move(stack);
    m_stackBytes = larger;
}

Frame* Warp::enter(uint32_t lanes, const Instruction& call, const Function& callee) {
    Frame& caller = frame();
    const uint32_t callerEnd = caller.stackStart + caller.function->stackBytes;
    const uint32_t stackStart = (callerEnd + callee.stackAlignment - 1) & ~(callee.stackAlignment - 1);

    Frame* shared = nullptr;
    Frame* free = nullptr;
    size_t registerBytes = 0;
    for (const auto& each : m_frames) {
        if (each->lanes == 0 && (!free || each->function == &callee))
            free = each.get();
        else if (each->lanes != 0 && each->caller == &caller && each->call == &call && each->function == &callee)
            shared = each.get();
        registerBytes += each->lanes == 0 ? 0 : each->function->rowCount * sizeof(Row);
    }
    if (caller.depth == deepestCall || stackStart + callee.stackBytes > device::localBytes ||
        registerBytes > mostRegisterBytes) {
        fail(FindingKind::OutOfBounds, call, std::countr_zero(lanes),
             fmt::format("overflows its stack in a call of {}, {} calls deep", sourceName(callee.name),
                         caller.depth + 1));
        return nullptr;
    }

    if (!shared) {
        shared = free ? free : m_frames.emplace_back(std::make_unique<Frame>()).get();
        *shared = {&callee, &caller, &call, 0, caller.depth + 1, stackStart, std::move(shared->rows)};
        shared->rows.resize(callee.rowCount);
        reserveStack(stackStart + callee.stackBytes);
    }
    shared->lanes |= lanes;
    m_otherPaths.push_back({lanes, callee.code.data(), shared});
    detach(lanes);
    return shared;
}

void Warp::leave(uint32_t lanes) {
    frame().lanes &= ~lanes;
    m_otherPaths.push_back({lanes, frame().call + 1, frame().caller});
    detach(lanes);
}

void Warp::exit(uint32_t lanes) {
    for (Frame* each = m_path.frame; each; each = each->caller)
        each->lanes &= ~lanes;
    m_alive &= ~lanes;
    m_hasLanesExited = true;
    detach(lanes);
}

void Warp::suspend(uint32_t lanes, Path::State state, uint32_t waitsFor) {
    m_otherPaths.push_back({lanes, m_path.next, m_path.frame, state, waitsFor});
    detach(lanes);
}

void Warp::poll() {
    m_hasPolled = true;
    m_fuel -= pollFuel;
}

uint16_t Warp::site(const Instruction& instruction, const Frame& frame) const {
    const Instruction* place = &instruction;
    for (const Frame* each = &frame; !place->isOnUsersLine && each->caller; each = each->caller)
        place = each->call;
    return m_grid.firstSite + place->site;
}

void Warp::report(FindingKind kind, const Instruction& instruction, int lane, const std::string& what) const {
    m_grid.checker.report(kind, site(instruction), thread(lane), what);
}

void Warp::fail(FindingKind kind, const Instruction& instruction, int lane, const std::string& what) {
    m_grid.fail(kind, site(instruction), thread(lane), what);
    m_mustSettle = true;
}

} // namespace stridescope::gpu::ptx
