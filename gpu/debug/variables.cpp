#include "gpu/debug/variables.h"

#include "core/base/text.h"
#include "gpu/ptx/execute/block.h"

#include <cmath>
#include <cstring>
#include <fmt/core.h>

namespace stridescope::gpu::debug {
namespace {

using record::DebugVariable;
using record::LaneValue;

constexpr int64_t mostElementsListed = 64;
constexpr int mostRowsListed = 400;

/// Some bytes of a variable in one lane.
struct LaneBytes {
    std::vector<std::byte> bytes; ///< Empty if the lane has none.
    std::vector<bool> isSet;
    std::vector<bool> isSuspect;
    ThreadWatch::Stamp written; ///< The latest.
};

class VariableReader {
public:
    explicit VariableReader(Replica& replica)
        : m_replica(replica), m_watch(*replica.watch), m_warp(*m_watch.warp()), m_frame(*m_watch.turn().frame),
          m_lanes(std::min(ptx::laneCount, m_warp.grid().threadsInBlock - m_warp.number() * ptx::laneCount)) {}

    /// Also gives the site at which the watched thread has last set it, or 0.
    std::pair<DebugVariable, uint16_t> read(const SourceVariable& variable) {
        std::vector<LaneBytes> lanes;
        lanes.reserve(m_lanes);
        for (int lane = 0; lane < m_lanes; ++lane)
            lanes.push_back(bytesOf(variable, lane));
        DebugVariable shown = partOf({variable.name, variable.type}, lanes);
        shown.type = variable.typeName;
        shown.isParameter = variable.isParameter;
        return {std::move(shown), static_cast<uint16_t>(lanes[m_watch.lane()].written.site)};
    }

private:
    LaneBytes bytesOf(const SourceVariable& variable, int lane) {
        const int64_t size = variable.type.bytes;
        // A lane that has returned with the watched thread still has its values.
        const bool isInCall = !m_frame.caller || ((m_frame.lanes | m_watch.turn().lanes) >> lane & 1U) != 0;
        if (variable.home == SourceVariable::Nowhere || size <= 0 || !isInCall)
            return {};
        LaneBytes read{std::vector<std::byte>(size), std::vector<bool>(size, true), std::vector<bool>(size)};
        if (variable.home == SourceVariable::Registers)
            readRegisters(variable, lane, read);
        else if (variable.home == SourceVariable::Literal)
            std::memcpy(read.bytes.data(), &variable.offset, std::min<size_t>(size, sizeof variable.offset));
        else if (!readMemory(variable, lane, read))
            return {};
        return read;
    }

    void readRegisters(const SourceVariable& variable, int lane, LaneBytes& read) {
        const ptx::Operand* latest = &variable.registers.front();
        for (const ptx::Operand& row : variable.registers) {
            if (const ThreadWatch::Stamp stamp = m_watch.stampOfRegister(m_frame, row, lane);
                stamp.moment > read.written.moment) {
                read.written = stamp;
                latest = &row;
            }
        }
        const std::byte* row = m_frame.bytesOf(*latest);
        if (latest->laneBytes == 0)
            read.bytes[0] = static_cast<std::byte>(*reinterpret_cast<const uint32_t*>(row) >> lane & 1U);
        else
            std::copy_n(row + lane * latest->laneBytes, read.bytes.size(), read.bytes.begin());
        read.isSet.assign(read.bytes.size(), read.written.moment > 0);
        read.isSuspect.assign(read.bytes.size(), m_watch.flow().inRegister(m_warp, m_frame, *latest, lane).isSuspect());
    }

    bool readMemory(const SourceVariable& variable, int lane, LaneBytes& read) {
        const bool isOnStack = variable.home == SourceVariable::Stack;
        const std::vector<std::byte>& parameters = m_warp.grid().launch.parameters;
        const int64_t start = variable.offset + (isOnStack ? m_frame.stackStart : 0);
        if (start + read.bytes.size() > (isOnStack ? m_warp.stackBytes() : parameters.size()))
            return false;
        std::copy_n((isOnStack ? m_warp.stack(lane) : parameters.data()) + start, read.bytes.size(),
                    read.bytes.begin());
        for (int64_t at = 0; isOnStack && at < std::ssize(read.bytes); ++at) {
            const ThreadWatch::Stamp stamp = m_watch.stampOnStack(lane, start + at);
            read.isSet[at] = stamp.moment > 0;
            read.isSuspect[at] = stamp.moment > 0 && m_watch.flow().onStack(m_warp, lane, start + at).isSuspect();
            read.written = stamp.moment > read.written.moment ? stamp : read.written;
        }
        return true;
    }

    /// `field.offset` counts from the start of the variable.
    DebugVariable partOf(const Field& field, const std::vector<LaneBytes>& lanes) {
        const ValueType& type = field.type;
        DebugVariable part{.name = field.name, .type = type.kind == ValueType::Struct ? type.name : ""};
        --m_rowsLeft;
        const bool isArray = type.kind == ValueType::Array;
        const int64_t count = isArray ? type.count : std::ssize(type.fields);
        for (int64_t i = 0; i < count && (!isArray || i < mostElementsListed) && m_rowsLeft > 0; ++i) {
            Field inner = type.fields[isArray ? 0 : i];
            inner.offset += field.offset + (isArray ? i * inner.type.bytes : 0);
            if (isArray)
                inner.name = fmt::format("[{}]", i);
            part.parts.push_back(partOf(inner, lanes));
        }
        part.omittedParts = count - std::ssize(part.parts);
        for (size_t lane = 0; lane < lanes.size(); ++lane)
            part.lanes.push_back(count > 0 ? summaryOf(part, lane) : valueOf(field, lanes[lane]));
        return part;
    }

    static LaneValue summaryOf(const DebugVariable& whole, size_t lane) {
        constexpr size_t mostShown = 4;
        LaneValue summary;
        std::vector<std::string> texts;
        for (const DebugVariable& part : whole.parts) {
            const LaneValue& value = part.lanes[lane];
            summary.state = std::max(summary.state, value.state);
            if (texts.size() < mostShown)
                texts.push_back(value.state <= LaneValue::Unset ? "?" : part.parts.empty() ? value.text : "{…}");
        }
        if (whole.parts.size() > mostShown || whole.omittedParts > 0)
            texts.emplace_back("…");
        summary.text = "{" + join(texts, ", ") + "}";
        return summary;
    }

    LaneValue valueOf(const Field& field, const LaneBytes& lane) const {
        const ValueType& type = field.type;
        const bool isReadable = type.kind == ValueType::Pointer || (type.kind == ValueType::Number && type.dtype);
        if (!isReadable || field.offset + type.bytes > std::ssize(lane.bytes))
            return {};
        if (!lane.isSet[field.offset])
            return {LaneValue::Unset};
        const std::byte* bytes = &lane.bytes[field.offset];
        uint64_t bits = 0;
        std::memcpy(&bits, bytes, std::min<size_t>(type.bytes, sizeof bits));
        LaneValue value{LaneValue::Fine};
        if (type.kind == ValueType::Pointer) {
            value = pointerValue(bits, type.dtype);
        } else if (field.bits > 0) {
            const uint64_t raised = bits << (64 - field.firstBit - field.bits);
            value.text = type.isUnsigned ? std::to_string(raised >> (64 - field.bits))
                                         : std::to_string(static_cast<int64_t>(raised) >> (64 - field.bits));
        } else {
            value.text = type.isUnsigned ? std::to_string(bits) : numberText(*type.dtype, bytes);
            if (!std::isfinite(Scalar::load(*type.dtype, bytes).toDouble()))
                value.state = LaneValue::NotFinite;
        }
        if (lane.isSuspect[field.offset])
            value.state = LaneValue::Faulty;
        return value;
    }

    LaneValue pointerValue(uint64_t address, std::optional<DType> pointee) const {
        constexpr uint64_t inWindow = UINT32_MAX;
        const uint64_t window = address & ~inWindow;
        if (address == 0)
            return {LaneValue::Fine, "null"};
        if (window == ptx::window::local || window == ptx::window::parameter)
            return {LaneValue::Fine, window == ptx::window::local ? "a local variable" : "a parameter"};
        const bool isShared = window == ptx::window::shared;
        address &= isShared ? inWindow : UINT64_MAX;
        const int number = m_replica.regions.near(isShared, address);
        if (number < 0)
            return {LaneValue::Faulty, fmt::format("{:#x}", address), "in no tensor or allocation"};

        const MemoryRegion& region = m_replica.regions[number];
        const DType dtype = region.dtype.value_or(pointee.value_or(DType::UInt8));
        const auto offset = static_cast<int64_t>(address - region.address);
        const bool hasView = region.allocation && !region.allocation->views.empty();
        const int64_t distance = offset / itemSize(dtype) - (hasView ? region.allocation->views[0].layout.offset : 0);
        LaneValue value{LaneValue::Fine, region.name, region.elementText(offset, dtype), region.cellAt(offset)};
        if (distance != 0)
            value.text += fmt::format(" {} {}", distance < 0 ? '-' : '+', std::abs(distance));
        const bool isInside = offset >= 0 && offset + itemSize(dtype) <= region.bytes;
        if (!isInside || value.target.empty() || (region.allocation && region.allocation->isFreed)) {
            value.state = LaneValue::Faulty;
            value.target = (isInside && value.target.empty() ? "in a gap of " : "outside ") + region.name;
            return value;
        }
        const std::byte* place = isShared ? m_replica.launch.checker.sharedBytes(m_warp.block().number(), address)
                                          : region.allocation->host + offset;
        value.target += " = " + numberText(dtype, place);
        return value;
    }

    Replica& m_replica;
    ThreadWatch& m_watch;
    ptx::Warp& m_warp;
    ptx::Frame& m_frame;
    int m_lanes;
    int m_rowsLeft = mostRowsListed;
};

/// Those of the call that the turn is in, with the locals of the outermost block first, and the parameters last.
std::vector<const SourceVariable*> variablesInScope(Replica& replica) {
    const ThreadWatch::Turn& turn = replica.watch->turn();
    const FunctionScopes& function = replica.scopes.of(*turn.frame->function);
    // A line may begin in one block and end in another, such as that of a loop with its body.
    std::vector<int> scopes;
    for (const ptx::Instruction* place : {turn.last, turn.lowest}) {
        for (int scope = function.scopeOfInstruction[place - turn.frame->function->code.data()];;
             scope = function.scopes[scope].parent) {
            scopes.push_back(scope);
            if (function.scopes[scope].isCall)
                break;
        }
    }
    // The outermost block starts only after the function's first line, and ends before its last.
    const int call = scopes.back();
    if (call + 1 < std::ssize(function.scopes) && function.scopes[call + 1].parent == call &&
        !function.scopes[call + 1].isCall)
        scopes.push_back(call + 1);
    std::sort(scopes.begin(), scopes.end());
    scopes.erase(std::unique(scopes.begin(), scopes.end()), scopes.end());

    std::vector<const SourceVariable*> variables;
    for (const int scope : scopes) {
        for (const SourceVariable& variable : function.scopes[scope].variables)
            variables.push_back(&variable);
    }
    std::stable_partition(variables.begin(), variables.end(),
                          [](const SourceVariable* each) { return !each->isParameter; });
    return variables;
}

} // namespace

void addVariables(Replica& replica, record::DebugState& state) {
    VariableReader reader(replica);
    for (const SourceVariable* variable : variablesInScope(replica)) {
        auto [shown, site] = reader.read(*variable);
        const LaneValue& own = shown.lanes[replica.watch->lane()];
        const record::CodePlace& place = replica.places[site];
        // A function's first line only copies its parameters.
        const bool isOnFirstLine = place == replica.places[replica.watch->turn().frame->function->code.front().site];
        if (place.line > 0 && own.state > LaneValue::Unset && !(variable->isParameter && isOnFirstLine)) {
            const auto note = std::find_if(state.lineNotes.begin(), state.lineNotes.end(),
                                           [&](const record::LineNote& each) { return each.place == place; });
            const std::string text = fmt::format("{} = {}", shown.name, own.text);
            if (note == state.lineNotes.end())
                state.lineNotes.push_back({place, text, own.state == LaneValue::Faulty});
            else
                *note = {place, note->text + ", " + text, note->isFault || own.state == LaneValue::Faulty};
        }
        state.variables.push_back(std::move(shown));
    }
}

} // namespace stridescope::gpu::debug
