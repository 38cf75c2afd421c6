#include "views/layout/kernel_lanes.h"

#include "core/layout/overlap.h"
#include "views/common/qt_text.h"

#include <QCoreApplication>

namespace stridescope::panels {
namespace {

using namespace inspect;
using namespace picture;
using namespace record;

class Lanes {
    Q_DECLARE_TR_FUNCTIONS(Lanes)
};

} // namespace

void addAccessLanes(const Focus& focus, const NamedTensor& tensor, PictureSubject& subject) {
    if (const std::optional<Misread>& misread = focus.pictured()->misread;
        misread && misread->name == tensor.name && misread->own == tensor.layout)
        subject.stacked.insert(subject.stacked.begin(), {misread->usedName(), misread->used});
    // A launch's accesses take the place of that inferred lane, since they are what really happened.
    const KernelTrace* launch = focus.launch();
    for (const bool areWrites : {true, false}) {
        if (!launch || cellsAccessed(*launch, tensor, areWrites, {}).empty())
            continue;
        std::erase_if(subject.stacked, [](const StorageView& view) { return view.name.starts_with("as "); });
        // The debugger marks its own thread's cell, among those of all blocks.
        if (std::vector<CellSpan> spans =
                focus.stop() ? blockSpans(*launch, tensor, areWrites) : std::vector<CellSpan>();
            !spans.empty()) {
            const std::string group = launch->hasPrograms ? "program" : "block";
            subject.stacked.insert(subject.stacked.begin(),
                                   {.name = areWrites ? "kernel wrote" : "kernel read",
                                    .spans = std::make_shared<std::vector<CellSpan>>(std::move(spans)),
                                    .groupWord = group});
            continue;
        }
        const auto marks = std::make_shared<std::map<int64_t, std::string_view>>();
        for (const auto& [cell, verdict] : cellsAccessed(*launch, tensor, areWrites, focus.accessFilter()))
            marks->emplace(cell, verdictWord(verdict));
        subject.stacked.insert(subject.stacked.begin(), {areWrites ? "kernel wrote" : "kernel read", {}, marks});
    }
}

std::optional<int64_t> accessedCell(const Focus& focus, const NamedTensor& tensor) {
    const DebugAccess* access = focus.stopAccess();
    if (!access || access->cell.storage != tensor.storage)
        return std::nullopt;
    return access->cell.offset / itemSize(tensor.dtype);
}

QString stopText(const Focus& focus, const NamedTensor& tensor) {
    const std::optional<Misread>& misread = focus.pictured()->misread;
    const std::optional<int64_t> cell = accessedCell(focus, tensor);
    const bool isMisread = cell && misread && misread->name == tensor.name && misread->own == tensor.layout;
    const std::optional<Dims> meant = isMisread ? anyIndexIn(misread->used, *cell, 1) : std::nullopt;
    if (!meant || tensor.layout.cellOf(*meant) == *cell)
        return {};
    const DebugState& stop = *focus.stop();
    const auto threads = static_cast<uint64_t>(stop.threadsInBlock());
    const QString block = toQt(coordinateText(stop.position.thread / threads, stop.grid));
    const QString who = stop.hasPrograms
                            ? Lanes::tr("Program %1").arg(block)
                            : Lanes::tr("Thread %1 of block %2")
                                  .arg(toQt(coordinateText(stop.position.thread % threads, stop.block)), block);
    const QString sentence = misread->isWrite ? Lanes::tr("%1 should write %2, at %3. It writes %4.")
                                              : Lanes::tr("%1 should read %2, at %3. It reads %4.");
    return sentence.arg(who, toQt(tensor.name + indexText(*meant)), QString::number(tensor.layout.cellOf(*meant)),
                        QString::number(*cell));
}

QString misreadText(const Focus& focus, const NamedTensor& tensor, const Pointer& pointer) {
    const std::optional<Misread>& misread = focus.pictured()->misread;
    if (!misread || misread->name != tensor.name || misread->own != tensor.layout || !pointer.element ||
        pointer.isOnStorage)
        return {};
    const int64_t used = misread->used.cellOf(*pointer.element);
    const std::vector<KernelAccess> accesses =
        focus.launch() ? accessesTo(*focus.launch(), tensor, used) : std::vector<KernelAccess>();
    const std::optional<Dims> other = anyIndexIn(tensor.layout, used, 1);
    QString who = Lanes::tr("The code");
    if (!accesses.empty() && focus.launch()->hasPrograms)
        who = Lanes::tr("Program %1").arg(accesses[0].thread / focus.launch()->threadsInBlock());
    else if (!accesses.empty())
        who = Lanes::tr("Thread %1").arg(accesses[0].thread);
    return used == pointer.cell ? QString()
                                : Lanes::tr("%1 should have %2 cell %3; it %4 cell %5, which is %6.")
                                      .arg(who, misread->isWrite ? "written" : "read")
                                      .arg(*pointer.cell)
                                      .arg(misread->isWrite ? "wrote" : "read")
                                      .arg(used)
                                      .arg(other ? toQt(tensor.name + indexText(*other)) : Lanes::tr("a gap"));
}

} // namespace stridescope::panels
