#include "gpu/debug/survey.h"

#include "gpu/ptx/execute/block.h"
#include "gpu/ptx/instructions/float_formats.h"

#include <cmath>

namespace stridescope::gpu::debug {
namespace {

constexpr uint64_t writerBytes = 4;

} // namespace

size_t Survey::firstUnfinishedSpan() const {
    size_t first = m_spans.size();
    for (const auto& [block, span] : m_running)
        first = std::min<size_t>(first, span);
    return first;
}

void Survey::passStarted() {
    ++m_pass;
    m_writers = {};
}

void Survey::blockStarted(ptx::Block& block) {
    m_running[block.number()] = static_cast<uint32_t>(m_spans.size());
    m_spans.push_back({.block = block.number(), .begin = m_clock, .pass = m_pass});
    if (m_followsWriters)
        m_feeders.emplace_back();
}

void Survey::blockEnded(ptx::Block& block) {
    m_spans[m_running.extract(block.number()).mapped()].end = m_clock;
}

void Survey::beforeInstruction(ptx::Warp& warp, const ptx::Instruction&) {
    m_activeLanes = warp.active();
}

/// A library's functions compute NaNs that they then drop, so only what reaches the user's lines counts.
void Survey::afterInstruction(ptx::Warp& warp, const ptx::Instruction& instruction, ptx::Frame& frame, uint32_t) {
    const ptx::Type type = instruction.valueType;
    if (m_followsWriters || m_firstNan || !ptx::isFloat(type) || !instruction.isOnUsersLine)
        return;
    const ptx::Type element = ptx::elementOf(type);
    for (const ptx::Operand& result : instruction.destinations()) {
        const std::byte* row = frame.bytesOf(result);
        ptx::forEachLane(result.laneBytes == 0 ? 0 : m_activeLanes, [&](int lane) {
            bool isNan = false;
            if (type == ptx::Type::F32) {
                isNan = std::isnan(reinterpret_cast<const float*>(row)[lane]);
            } else if (type == ptx::Type::F64) {
                isNan = std::isnan(reinterpret_cast<const double*>(row)[lane]);
            } else {
                const uint32_t bits = reinterpret_cast<const uint32_t*>(row)[lane];
                isNan = std::isnan(ptx::floatValue(element, bits)) ||
                        (ptx::isPair(type) && std::isnan(ptx::floatValue(element, bits >> 16)));
            }
            if (isNan && !m_firstNan)
                m_firstNan = {warp.thread(lane), m_clock};
        });
    }
}

bool Survey::liesInUnwrittenPage(const ptx::ObservedAccess& access) {
    if (access.grantedLanes != checker::wholeWarp)
        return false;
    const uint64_t first = access.addresses[0];
    const uint64_t lastByte = access.bytes - 1;
    uint64_t differingBits = 0;
    for (int lane = 0; lane < checker::warpLanes; ++lane)
        differingBits |= (access.addresses[lane] ^ first) | ((access.addresses[lane] + lastByte) ^ first);
    return differingBits < m_writers.pageItems * writerBytes && !m_writers.find(first / writerBytes);
}

void Survey::accessed(ptx::Warp& warp, const ptx::Instruction&, const ptx::ObservedAccess& access) {
    if (!m_followsWriters || access.space != ptx::StateSpace::Global)
        return;
    const bool writes = access.operation != checker::Operation::Read;
    if (!writes && liesInUnwrittenPage(access))
        return;
    const uint32_t own = m_running.at(warp.block().number());
    // A store of less than four bytes leaves the rest to an earlier writer.
    const bool keepsEarlier = access.operation != checker::Operation::Write || access.bytes < 4;
    std::vector<uint32_t>& feeders = m_feeders[own];
    ptx::forEachLane(access.grantedLanes, [&](int lane) {
        const uint64_t last = (access.addresses[lane] + access.bytes - 1) / writerBytes;
        for (uint64_t word = access.addresses[lane] / writerBytes; word <= last; ++word) {
            uint32_t* writer = writes ? m_writers.at(word) : m_writers.find(word);
            const bool isOthers = writer && *writer != 0 && *writer != own + 1;
            if (isOthers && keepsEarlier && (feeders.empty() || feeders.back() != *writer - 1))
                feeders.push_back(*writer - 1);
            m_hasSharedWords |= isOthers && writes && access.bytes < 4;
            if (writes)
                *writer = own + 1;
        }
    });
}

void Survey::addWritersOf(uint64_t begin, uint64_t end, std::set<uint32_t>& spans) {
    uint32_t last = 0;
    for (uint64_t word = begin / writerBytes; word * writerBytes < end; ++word) {
        const uint32_t* writer = m_writers.find(word);
        if (writer && *writer != 0 && *writer != last) {
            last = *writer;
            spans.insert(last - 1);
        }
    }
}

void Survey::addFeeders(std::set<uint32_t>& spans) const {
    std::vector<uint32_t> unfollowed(spans.begin(), spans.end());
    while (!unfollowed.empty()) {
        const std::vector<uint32_t>& feeders = m_feeders[unfollowed.back()];
        unfollowed.pop_back();
        for (const uint32_t feeder : feeders) {
            if (spans.insert(feeder).second)
                unfollowed.push_back(feeder);
        }
    }
}

} // namespace stridescope::gpu::debug
