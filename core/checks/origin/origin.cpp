#include "core/checks/origin/origin.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checks/inspect/step_text.h"
#include "core/checks/origin/write_rules.h"
#include "core/layout/views.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace stridescope::origin {
namespace {

using namespace record;

/// Values are looked at, for a NaN, only in links up to this size.
constexpr int64_t mostValuesRead = 1 << 16;
/// A fan-in that is scattered over more ranges is not followed further.
constexpr size_t mostRangesFollowed = 1 << 21;

/// Bytes that a link has read, and whose last write is not yet known.
struct Want {
    int link = -1; ///< -1 for the question.
    RangeSet bytes;
};

class OriginWalk {
public:
    OriginWalk(Replay& replay, const Question& question, const Means& means)
        : m_replay(replay), m_run(replay.run()), m_question(question), m_means(means) {}

    Chain chain() {
        const TensorSnapshot& asked = m_question.tensor;
        const int64_t cell = asked.layout.cellOf(m_question.index);
        want(-1, asked.storage, RangeSet(cell, cell + 1).inBytes(itemSize(asked.dtype)));
        const std::vector<Write>& writes = m_replay.writes(m_means, lastLaunchWith(asked.storage));
        std::set<int> convertingLines;
        for (auto write = writes.rbegin(); write != writes.rend(); ++write) {
            if (m_means.stop.stop_requested())
                throw RuntimeError("it was stopped");
            if (write->rule == Write::Converts &&
                std::ranges::count(m_chain.links, Link::Input, &Link::kind) < std::ssize(m_chain.links))
                convertingLines.insert(write->line);
            if (write->stepsBegun <= m_question.endStep && write->rule != Write::Converts &&
                m_wants.contains(write->output.storage))
                take(*write);
            const auto next = std::next(write);
            if (next == writes.rend() || next->rule != Write::Launches || next->step != write->step)
                endLaunch();
        }
        while (!m_wants.empty())
            takeUntraced(m_wants.begin()->first);
        if (!convertingLines.empty())
            m_chain.notes.push_back(
                fmt::format("Line {} takes a Python number out of a tensor. What passes through such "
                            "numbers is not followed.",
                            *convertingLines.begin()));
        finishLinks();
        return std::move(m_chain);
    }

private:
    std::optional<int> lastLaunchWith(int64_t storage) const {
        for (int step = std::min<int>(std::ssize(m_run.steps), m_question.endStep) - 1; step >= 0; --step) {
            if (std::ranges::count(m_run.steps[step].inputs, storage, &TensorInfo::storage) > 0 &&
                launchNameOf(m_run, step))
                return step;
        }
        return std::nullopt;
    }

    void want(int link, int64_t storage, const RangeSet& bytes) {
        if (bytes.ranges().size() > mostRangesFollowed) {
            m_chain.links[link].blindness = "It has read more scattered elements than are followed.";
            return;
        }
        std::vector<Want>& wants = m_wants[storage];
        const auto own = std::ranges::find(wants, link, &Want::link);
        if (own == wants.end())
            wants.push_back({link, bytes});
        else
            own->bytes = own->bytes | bytes;
    }

    void feed(int reader, int link) {
        if (reader >= 0 && reader != link && std::ranges::count(m_chain.links[reader].from, link) == 0)
            m_chain.links[reader].from.push_back(link);
    }

    int outerStepOf(int step) const {
        while (step >= 0 && !m_run.isOuter(m_run.steps[step]))
            step = m_run.steps[step].parent;
        return step;
    }

    /// Puts back what a write has not explained.
    void keep(int64_t storage, const std::vector<Want>& wants) {
        for (const Want& each : wants) {
            if (!each.bytes.isEmpty())
                want(each.link, storage, each.bytes);
        }
    }

    void take(const Write& write) {
        std::vector<Want> wants = std::move(m_wants.extract(write.output.storage).mapped());
        if (write.rule == Write::Aliases) {
            for (const Want& each : wants)
                want(each.link, write.sources[0].place.storage,
                     each.bytes.shifted(write.sources[0].place.layout.offset));
            return;
        }
        if (write.rule == Write::Launches)
            takeLaunch(write, wants);
        else
            takeOp(write, wants, write.rule == Write::Opaque ? "stridescope cannot see inside it" : "");
        keep(write.output.storage, wants);
    }

    void takeOp(const Write& write, std::vector<Want>& wants, const std::string& blindness) {
        const PickReader readPicks = [this](const JournalValues& picks) {
            return m_replay.valuesOf(picks, 0, picks.count);
        };
        std::vector<std::pair<int, SourceCells>> sources;
        for (Want& each : wants) {
            const WriteTrace trace =
                write.rule == Write::Allocates ? WriteTrace{each.bytes} : traceWrite(write, each.bytes, readPicks);
            if (trace.writtenBytes.isEmpty())
                continue;
            each.bytes = each.bytes - trace.writtenBytes;
            const int link = linkFor(write, each.link, trace.writtenBytes);
            if (m_chain.links[link].kind == Link::Input)
                continue;
            if (!blindness.empty() && !trace.sources.empty())
                m_chain.links[link].blindness = blindness + ", so all its inputs are listed.";
            for (const SourceCells& source : trace.sources)
                sources.emplace_back(link, source);
        }
        for (const auto& [link, source] : sources) {
            if (write.rule == Write::Launches)
                m_afterLaunch.push_back({source.storage, {link, source.bytes}});
            else
                want(link, source.storage, source.bytes);
        }
    }

    /// The input that this write is part of making, if there is one.
    const Input* inputMadeBy(const Write& write, const Step* step, int reader) const {
        const auto input = std::ranges::find(m_run.inputs, write.output.storage, &Input::storage);
        if (input == m_run.inputs.end() || input->statement.line != write.statementLine ||
            write.rule == Write::Launches)
            return nullptr;
        // A statement that calls a function of the user's may compute anything.
        const bool isPlain = !step || step->frame < 0 || step->isSetUp;
        return (isPlain && reader >= 0) || (step && step->inputs.empty()) ? &*input : nullptr;
    }

    /// The name and layout that the script knows for what a step has written.
    TensorInfo tensorWrittenBy(const Write& write, const Step* step, const RangeSet& bytes) const {
        const auto holdsAll = [&](const TensorInfo& tensor) {
            const RangeSet cells = bytes.inCells(itemSize(tensor.dtype));
            const Layout distinct = views::withoutRepeats(tensor.layout);
            return tensor.storage == write.output.storage && Elements(distinct, cells).count() >= cells.count();
        };
        std::vector<const TensorInfo*> candidates;
        for (size_t i = 0; step && i < step->written.size(); ++i)
            candidates.push_back(&step->written[i]);
        for (size_t i = 0; step && i < step->outputs.size(); ++i)
            candidates.push_back(&step->outputs[i]);
        for (const NamedTensor* named : m_run.tensorsAndArrays()) {
            candidates.push_back(named);
            if (named->grad)
                candidates.push_back(&*named->grad);
        }
        std::stable_partition(candidates.begin(), candidates.end(),
                              [](const TensorInfo* each) { return !each->name.empty(); });
        const auto found =
            std::find_if(candidates.begin(), candidates.end(), [&](const TensorInfo* each) { return holdsAll(*each); });
        if (found != candidates.end())
            return **found;
        return {.dtype = write.output.dtype, .layout = write.output.layout, .storage = write.output.storage};
    }

    /// All that one of the script's ops does on the way to a result is one link.
    int linkFor(const Write& write, int reader, const RangeSet& bytes) {
        const int outer = outerStepOf(write.step);
        const Step* step = outer < 0 ? nullptr : &m_run.steps[outer];
        const Input* input = inputMadeBy(write, step, reader);
        if (reader >= 0 && outer >= 0 && m_chain.links[reader].step == outer && m_chain.links[reader].kind == Link::Op)
            return reader;
        const bool isFactory = step ? step->inputs.empty() && step->node.empty() : write.sources.empty();
        const bool isInput = input || isFactory || (step && step->leavesUnwritten);
        // Nothing lies behind an input, so each reader can have its own link, with only the elements that it read.
        int& number =
            m_opLinks.try_emplace({outer, write.line, write.output.storage, isInput ? reader : -1}, -1).first->second;
        if (number <= reader) {
            number = static_cast<int>(m_chain.links.size());
            Link link{.kind = isInput ? Link::Input : Link::Op,
                      .flaw = step && step->leavesUnwritten ? Link::Unwritten : Link::None,
                      .tensor = input ? TensorInfo(*input) : tensorWrittenBy(write, step, bytes),
                      .step = outer,
                      .line = write.line,
                      .op = step ? inspect::stepTitle(m_run, *step) : ""};
            if (step && step->file > 0)
                std::tie(link.file, link.fileLine) = std::pair(m_run.files[step->file - 1].path, step->fileLine);
            m_chain.links.push_back(std::move(link));
        }
        Link& link = m_chain.links[number];
        if (reader < 0)
            link.tensor = m_question.tensor;
        takeValues(link, write, bytes);
        link.cells = link.cells | bytes.inCells(itemSize(link.tensor.dtype));
        feed(reader, number);
        return number;
    }

    void takeValues(Link& link, const Write& write, const RangeSet& bytes) const {
        const RangeSet cells = bytes.inCells(itemSize(write.output.dtype));
        const bool isFirst = link.cells.isEmpty();
        if (write.values.count == 0 || cells.count() > mostValuesRead || link.flaw == Link::Unwritten)
            return link.value.reset();
        const RangeSet positions = Elements(write.output.layout, cells).positions();
        std::optional<Scalar> shared = link.value;
        bool hasOthers = !isFirst && !shared;
        for (const RangeSet::Range& range : positions.ranges()) {
            const Values values = m_replay.valuesOf(write.values, range.begin, range.end - range.begin);
            for (int64_t i = 0; i < values.size(); ++i) {
                if (std::isnan(values[i].toDouble()))
                    link.flaw = Link::NotANumber;
                hasOthers |= shared && shared->text() != values[i].text();
                shared = hasOthers ? std::nullopt : std::optional(values[i]);
            }
        }
        link.value = shared;
    }

    void endLaunch() {
        for (const auto& [storage, loaded] : std::exchange(m_afterLaunch, {}))
            want(loaded.link, storage, loaded.bytes);
    }

    void takeLaunch(const Write& write, std::vector<Want>& wants) {
        RangeSet all;
        for (const Want& each : wants)
            all = all | each.bytes;
        // A launch is one write for each of its outputs, and two of those may be views of one storage.
        if (write.step < 0)
            throw Unsupported("a kernel wrote to it after the trace had reached its limit");
        if (!m_askedLaunches.emplace(write.step, write.output.storage).second)
            return;
        LaunchFlow flow;
        try {
            flow = m_replay.flowIn(write.step, {write.output.storage, all.ranges()}, m_means);
        } catch (const Error& error) {
            Write opaque = write;
            opaque.sources.clear();
            for (const TensorInfo& input : m_run.steps[write.step].inputs)
                opaque.sources.push_back({{input.storage, input.dtype, input.layout}});
            return takeOp(opaque, wants, "stridescope cannot see inside it, since " + error.message);
        }
        const auto first = static_cast<int>(m_chain.links.size());
        for (const FlowGroup& group : flow.groups) {
            m_chain.links.push_back(linkOf(group, flow, write.step));
            for (const int from : group.from)
                m_chain.links.back().from.push_back(first + from);
        }
        for (Want& each : wants) {
            RangeSet stored;
            for (const int root : flow.roots) {
                const RangeSet own = RangeSet(flow.groups[root].bytes) & each.bytes;
                stored = stored | own;
                if (!own.isEmpty())
                    feed(each.link, first + root);
                if (!own.isEmpty() && each.link < 0)
                    m_chain.links[first + root].tensor = m_question.tensor;
            }
            each.bytes = each.bytes - stored;
        }
        for (size_t number = 0; number < flow.groups.size(); ++number) {
            const FlowGroup& group = flow.groups[number];
            const bool readsEarlierMemory =
                group.kind == KernelAccess::Read && group.from.empty() && group.storage >= 0;
            if (readsEarlierMemory && group.verdict != KernelAccess::Outside)
                m_afterLaunch.push_back({group.storage, {first + static_cast<int>(number), RangeSet(group.bytes)}});
        }
    }

    Link linkOf(const FlowGroup& group, const LaunchFlow& flow, int number) const {
        const Step& step = m_run.steps[number];
        const int64_t size = itemSize(group.dtype);
        constexpr std::array flaws{Link::None, Link::Gap, Link::Outside, Link::Misaligned, Link::Unwritten, Link::Race};
        Link link{.kind = group.kind == KernelAccess::Read ? Link::Load : Link::Store,
                  .flaw = group.verdict == KernelAccess::Fine && group.isNan ? Link::NotANumber : flaws[group.verdict],
                  .cells = RangeSet(group.bytes).inCells(size),
                  .step = number,
                  .line = step.span.line,
                  .op = step.op,
                  .file = group.place.path,
                  .fileLine = group.place.line,
                  .grid = flow.grid,
                  .block = flow.block,
                  .hasPrograms = flow.hasPrograms,
                  .firstThread = group.firstThread,
                  .lastThread = group.lastThread,
                  .threadCount = group.threadCount,
                  .isAtomic = group.kind == KernelAccess::Atomic,
                  .isLiteral = group.isLiteral,
                  .termCount = group.termCount};
        link.tensor = {group.name, group.dtype, Layout::contiguous({std::max<int64_t>(link.cells.highest() + 1, 0)}),
                       group.storage};
        int64_t most = -1;
        for (const TensorInfo& input : step.inputs) {
            if (input.storage != group.storage || itemSize(input.dtype) != size)
                continue;
            if (const int64_t count = Elements(views::withoutRepeats(input.layout), link.cells).count(); count > most) {
                most = count;
                link.tensor = input;
                link.tensor.name = input.name.empty() ? group.name : input.name;
            }
        }
        if (group.bits && group.verdict != KernelAccess::Outside && group.verdict != KernelAccess::Uninitialized)
            link.value = Scalar::load(group.dtype, reinterpret_cast<const std::byte*>(&*group.bits));
        link.access = DebugCommand{.move = DebugMove::ToAccess,
                                   .isBackward = link.kind == Link::Store,
                                   .thread = group.firstThread,
                                   .path = group.place.path,
                                   .line = group.place.line,
                                   .cell = MemoryCell{group.name, group.storage, group.firstOffset},
                                   .kind = group.kind};
        return link;
    }

    /// Memory that no recorded step has written, such as what a program has copied from the host.
    void takeUntraced(int64_t storage) {
        const std::vector<Want> wants = std::move(m_wants.extract(storage).mapped());
        const auto input = std::ranges::find(m_run.inputs, storage, &Input::storage);
        const auto number = static_cast<int>(m_chain.links.size());
        Link link{.kind = Link::Input, .tensor = m_question.tensor};
        if (input != m_run.inputs.end())
            std::tie(link.tensor, link.line) = std::pair(TensorInfo(*input), input->statement.line);
        else if (const int reader = wants.front().link; reader >= 0)
            link.tensor = operandOf(m_chain.links[reader], storage);
        for (const Want& each : wants) {
            link.cells = link.cells | each.bytes.inCells(itemSize(link.tensor.dtype));
            feed(each.link, number);
        }
        m_chain.links.push_back(std::move(link));
    }

    TensorInfo operandOf(const Link& reader, int64_t storage) const {
        if (reader.tensor.storage == storage || reader.step < 0)
            return reader.tensor;
        const std::vector<TensorInfo>& inputs = m_run.steps[reader.step].inputs;
        const auto found = std::ranges::find(inputs, storage, &TensorInfo::storage);
        return found == inputs.end() ? TensorInfo{.dtype = DType::UInt8, .layout = {{0}, {1}}, .storage = storage}
                                     : *found;
    }

    void finishLinks() {
        for (Link& link : m_chain.links) {
            Layout distinct = views::withoutRepeats(link.tensor.layout);
            const Elements elements(distinct, link.cells);
            if (link.flaw != Link::Outside && elements.cellsIn(distinct) == link.cells)
                link.positions =
                    elements.cellsIn({distinct.sizes, Layout::contiguous(link.tensor.layout.sizes).strides});
        }
        Link& first = m_chain.links.front();
        const int64_t position = ravel(m_question.index, m_question.tensor.layout.sizes);
        if (first.cells.count() == 1 && first.tensor == m_question.tensor) {
            first.positions = RangeSet(position, position + 1);
            if (m_question.tensor.values)
                first.value = (*m_question.tensor.values)[position];
        }
    }

    Replay& m_replay;
    const Run& m_run;
    const Question& m_question;
    const Means& m_means;
    Chain m_chain;
    std::map<int64_t, std::vector<Want>> m_wants; ///< By storage.
    std::map<std::tuple<int, int, int64_t, int>, int> m_opLinks;
    std::set<std::pair<int, int64_t>> m_askedLaunches;
    /// What a launch has loaded was there before it, so it must not be explained by that launch's other outputs.
    std::vector<std::pair<int64_t, Want>> m_afterLaunch;
};

} // namespace

Chain originOf(Replay& replay, const Question& question, const Means& means) {
    return OriginWalk(replay, question, means).chain();
}

} // namespace stridescope::origin
