#include "views/common/focus.h"

#include "core/checks/origin/replay.h"
#include "views/common/qt_text.h"

namespace stridescope::panels {

// How the focus follows the kernel debugger, and what starts that.

using namespace record;

void Focus::setStop(int step, std::shared_ptr<const DebugState> stop) {
    if (!stop)
        chooseCell(std::nullopt);
    if (stop == m_stop)
        return;
    m_stop = std::move(stop);
    if (m_stop) {
        setRow(m_pictured->rowOfStep(step, m_pictured->subject), step);
        if (const KernelTrace* ran = launch())
            setAccessFilter(inspect::AccessFilter::around(*ran, m_stop->position.thread));
        const DebugAccess* access = stopAccess();
        const NamedTensor* current = tensor();
        if (access && access->cell.storage >= 0 && !(current && current->storage == access->cell.storage)) {
            const auto isTouched = [&](const NamedTensor& each) { return each.storage == access->cell.storage; };
            const auto isNamedSo = [&](const NamedTensor& each) {
                return isTouched(each) && each.name == access->cell.name;
            };
            auto touched = std::ranges::find_if(tensors(), isNamedSo);
            touched = touched == tensors().end() ? std::ranges::find_if(tensors(), isTouched) : touched;
            if (touched != tensors().end())
                setTensor(touched->name);
        }
    }
    emit stopChanged();
}

const DebugAccess* Focus::stopAccess() const {
    const DebugAccess* telling = nullptr;
    const auto rankOf = [](const DebugAccess& each) {
        return std::pair(each.verdict != KernelAccess::Fine, each.cell.storage >= 0);
    };
    for (size_t i = 0; m_stop && i < m_stop->accesses.size(); ++i) {
        const DebugAccess& access = m_stop->accesses[i];
        if (access.thread == m_stop->position.thread && (!telling || rankOf(access) > rankOf(*telling)))
            telling = &access;
    }
    return telling;
}

bool Focus::canDebug(const Finding& finding) const {
    return m_pictured && m_pictured == m_latest && finding.thread >= 0 && finding.step >= 0 &&
           std::ranges::count(m_pictured->run().findings, finding) > 0 &&
           origin::launchNameOf(m_pictured->run(), finding.step);
}

void Focus::debugFinding(const Finding& finding) {
    debug({.move = DebugMove::ToFinding, .finding = finding}, finding.step);
}

void Focus::chooseCell(const std::optional<MemoryCell>& cell, const QString& name) {
    m_chosenCellName = name;
    if (std::exchange(m_chosenCell, cell) != cell)
        emit chosenCellChanged();
}

void Focus::pickElement(bool ofGradient) {
    const NamedTensor* current = tensor();
    if (!current || (ofGradient && !current->grad))
        return;
    TensorSnapshot picked = ofGradient ? *current->grad : TensorSnapshot(*current);
    picked.name = current->name + (ofGradient ? ".grad" : "");
    const std::optional<Dims> index = m_element;
    if (const std::optional<int64_t> cell = index ? picked.layout.cellOf(*index) : m_cell) {
        const QString name =
            index ? toQt(picked.name + indexText(*index)) : tr("cell %1 of %2").arg(*cell).arg(toQt(picked.name));
        chooseCell(MemoryCell{picked.name, picked.storage, *cell * itemSize(picked.dtype)}, name);
    }
    if (index)
        emit elementPicked(picked, *index);
}

} // namespace stridescope::panels
