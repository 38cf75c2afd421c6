#include "gpu/debug/flow_tracker.h"

#include "gpu/ptx/instructions/matrix_details.h"

namespace stridescope::gpu::debug {

// How the tracker follows values through the tensor cores' instructions.
namespace {

using SourceTile = std::array<std::array<Source, 8>, 8>;

/// What a lane holds of a tile of 16-bit elements.
Source pairInTile(FlowGraph& graph, const SourceTile& tile, int lane, bool transposes) {
    const int line = lane / 4;
    const int along = lane % 4 * 2;
    return transposes ? graph.join(tile[along][line], tile[along + 1][line], 4)
                      : graph.join(tile[line][along], tile[line][along + 1], 4);
}

} // namespace

void FlowTracker::multiplyMatrices(const ptx::Warp& warp, const ptx::Instruction& instruction) {
    if (warp.active() != warp.alive())
        return; // it runs again once the whole warp is there
    const auto& product = instruction.get<ptx::matrices::Product>();
    const auto elementOf = [&](const ptx::matrices::Fragment& fragment, int firstSource, int lane, int element) {
        const Source whole =
            row(warp.frame(), instruction.source(firstSource + element / fragment.perRegister)).get(lane);
        std::array<Source, 4> bytes;
        m_graph.spread(whole, bytes.data(), 4);
        const int size = std::max(4 / fragment.perRegister, 1);
        return m_graph.gather(&bytes[element % fragment.perRegister * 4 / fragment.perRegister], size);
    };
    // An element of the result depends on a whole line of each factor.
    const auto linesOf = [&](const ptx::matrices::Fragment& fragment, int firstSource) {
        std::vector<Source> lines(fragment.lines);
        for (int lane = 0; lane < ptx::laneCount; ++lane) {
            for (int element = 0; element < fragment.elements; ++element) {
                Source& line = lines[fragment.place(lane, element).first];
                line = m_graph.meet(line, elementOf(fragment, firstSource, lane, element));
            }
        }
        return lines;
    };
    const std::vector<Source> rows = linesOf(product.a, 0);
    const std::vector<Source> columns = linesOf(product.b, product.a.registers);
    const ptx::matrices::Fragment& d = product.d;
    for (int lane = 0; lane < ptx::laneCount; ++lane) {
        std::vector<Source> results(d.elements);
        for (int element = 0; element < d.elements; ++element) {
            const auto [line, along] = d.place(lane, element);
            const Source added = elementOf(product.c, product.a.registers + product.b.registers, lane, element);
            results[element] = m_graph.meet(m_graph.meet(rows[line], columns[along]), added);
        }
        for (int number = 0; number < d.registers; ++number) {
            const Source result =
                d.perRegister == 2 ? m_graph.join(results[2 * number], results[2 * number + 1], 4) : results[number];
            row(warp.frame(), instruction.operands[number]).set(lane, result);
        }
    }
}

void FlowTracker::transposeTile(const ptx::Warp& warp, const ptx::Instruction& instruction) {
    if (warp.active() != warp.alive())
        return;
    SourceTile tile;
    for (int lane = 0; lane < ptx::laneCount; ++lane) {
        std::tie(tile[lane / 4][lane % 4 * 2], tile[lane / 4][lane % 4 * 2 + 1]) =
            m_graph.halves(row(warp.frame(), instruction.source(0)).get(lane), 4);
    }
    for (int lane = 0; lane < ptx::laneCount; ++lane)
        row(warp.frame(), instruction.operands[0]).set(lane, pairInTile(m_graph, tile, lane, true));
}

void FlowTracker::finishTileLoad(const ptx::Frame& frame, const ptx::Instruction& instruction) {
    const bool transposes = instruction.get<ptx::matrices::TileLoad>().transposes;
    for (int number = 0; number < instruction.destinationCount; ++number) {
        SourceTile tile;
        for (int line = 0; line < 8; ++line) {
            for (int along = 0; along < 8; ++along)
                tile[line][along] = m_graph.gather(&m_carried[8 * number + line][2 * along], 2);
        }
        for (int lane = 0; lane < ptx::laneCount; ++lane)
            row(frame, instruction.operands[number]).set(lane, pairInTile(m_graph, tile, lane, transposes));
    }
}

/// The instruction makes one access for each piece of its registers, in order.
void FlowTracker::transferFragment(const ptx::Warp& warp, const ptx::Instruction& instruction, int lane) {
    const auto& transfer = instruction.get<ptx::matrices::FragmentTransfer>();
    const bool isLoad = instruction.destinationCount > 0;
    const int registerBytes = ptx::bytesOf(transfer.fragment.registerType());
    const int size = transfer.mode.bytes;
    const int number = std::min(m_accessCount * size / registerBytes, transfer.fragment.registers - 1);
    ShadowRow& shadow = row(warp.frame(), isLoad ? instruction.operands[number] : instruction.source(2 + number));
    std::array<Source, 8> bytes;
    m_graph.spread(shadow.get(lane), bytes.data(), registerBytes);
    Source* piece = &bytes[m_accessCount * size % registerBytes];
    if (!isLoad)
        return write(lane, 0, size, m_graph.gather(piece, size));
    m_graph.spread(read(lane, 0, size), piece, size);
    shadow.set(lane, m_graph.gather(bytes.data(), registerBytes));
}

} // namespace stridescope::gpu::debug
