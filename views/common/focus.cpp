#include "views/common/focus.h"

#include "core/checks/inspect/moment.h"
#include "core/checks/inspect/picture_choice.h"
#include "core/checks/inspect/visits.h"

#include <QFileInfo>

#include <algorithm>
#include <utility>

namespace stridescope::panels {

using namespace compare;
using namespace inspect;
using namespace picture;
using namespace record;

void Focus::show(ResultPointer result, bool replacesPicture) {
    const Dims oldSizes = tensor() ? tensor()->layout.sizes : Dims();
    // An edit inside a function leaves the picture at the same line and call.
    if (m_visit >= 0 && replacesPicture)
        m_visit = matchingVisit(m_pictured->run(), m_visit, result->run());
    m_latest = std::move(result);
    m_isPreview = false;
    m_accessFilter = {};
    setStop(-1, nullptr);
    m_isTraceStale = !replacesPicture && m_pictured && isUnfinishedText(m_latest->run());
    m_pictured = replacesPicture ? m_latest : m_pictured;
    const bool wasAtEnd = std::exchange(m_row, -1) < 0;
    m_step = -1;
    if (m_pictured && (replacesPicture || !wasAtEnd)) {
        takeTensors();
        m_tensorName =
            tensorToPicture(tensors(), m_pictured->run(),
                            wasAtEnd && tensorOn(m_pictured->subject, m_chosenName) ? m_chosenName : m_tensorName);
    }
    if (!tensor() || tensor()->layout.sizes != oldSizes)
        m_element.reset();
    emit resultChanged();
    emit tensorChanged();
    emit stepChanged();
}

void Focus::setOutdated(bool isOutdated) {
    if (std::exchange(m_isOutdated, isOutdated) != isOutdated)
        emit outdatedChanged();
}

void Focus::setCell(std::optional<int64_t> cell) {
    if (std::exchange(m_cell, cell) != cell)
        emit cellChanged();
}

int Focus::launchStep() const {
    return m_pictured ? launchToShow(m_pictured->run(), showsTheEnd() ? -1 : m_step) : -1;
}

const KernelTrace* Focus::launch() const {
    const int step = launchStep();
    return step < 0 ? nullptr : m_pictured->run().steps[step].kernel.get();
}

void Focus::setAccessFilter(const AccessFilter& filter) {
    if (std::exchange(m_accessFilter, filter) != filter)
        emit accessesChanged();
}

bool Focus::isScript(const std::string& path) const {
    const QFileInfo file(QString::fromStdString(path));
    if (!m_latest || m_latest->run().isWholeProgram)
        return false;
    const std::string& own = m_latest->request.origin.path;
    return own.empty() ? file.fileName() == QLatin1String("<script>") : file == QFileInfo(QString::fromStdString(own));
}

void Focus::requestKernelLine(const std::string& path, int line) {
    if (isScript(path))
        emit lineRequested(line);
    else
        emit fileLineRequested(QString::fromStdString(path), line);
}

void Focus::annotate(Remark remark) {
    m_remark = std::move(remark);
    setElement(std::nullopt);
    emit annotationChanged();
}

const Annotation* Focus::annotation() const {
    const NamedTensor* current = tensor();
    const bool applies = current && current->name == m_remark.tensor && m_pictured->request.script == m_remark.script &&
                         m_remark.layout.value_or(current->layout) == current->layout;
    return applies ? &m_remark.annotation : nullptr;
}

void Focus::preview(ResultPointer unjudged) {
    if (m_isTraceStale || m_row >= 0 || m_visit >= 0)
        return;
    const Dims oldSizes = tensor() ? tensor()->layout.sizes : Dims();
    m_pictured = std::move(unjudged);
    m_isPreview = true;
    takeTensors();
    m_tensorName = tensorToPicture(tensors(), m_pictured->run(), m_tensorName);
    if (!tensor() || tensor()->layout.sizes != oldSizes)
        m_element.reset();
    emit tensorChanged();
}

void Focus::clear() {
    setStop(-1, nullptr);
    m_isPreview = m_isTraceStale = false;
    m_latest = m_pictured = nullptr;
    m_tensors = {};
    m_tensorName = m_chosenName = {};
    m_remark = {};
    m_element.reset();
    m_row = m_step = m_visit = -1;
    emit resultChanged();
    emit tensorChanged();
    emit stepChanged();
}

std::string Focus::takeTensors() {
    std::string made;
    m_tensors = {};
    for (int side = 0; m_pictured && side < std::ssize(m_pictured->runs); ++side) {
        const Run& run = m_pictured->runs[side];
        if (m_visit >= 0) {
            const bool isSubject = side == m_pictured->subject;
            const int visit = isSubject ? m_visit : matchingVisit(m_pictured->run(), m_visit, run);
            Moment moment = visit < 0 ? Moment() : momentAfterVisit(run, visit);
            m_tensors[side] = std::move(moment.tensors);
            made = isSubject ? moment.focus : made;
            continue;
        }
        if (showsTheEnd()) {
            m_tensors[side] = tensorsToPicture(run, m_pictured->request.script);
            continue;
        }
        int row = m_row;
        while (row >= 0 && m_pictured->stepAt(row, side) < 0)
            --row;
        Moment moment = row < 0 ? Moment() : momentAfter(run, m_pictured->stepAt(row, side));
        m_tensors[side] = std::move(moment.tensors);
        if (side == m_pictured->subject && row == m_row)
            made = moment.focus;
    }
    return made;
}

const NamedTensor* Focus::tensorOn(int side, const std::string& name) const {
    const auto found = std::find_if(m_tensors[side].begin(), m_tensors[side].end(),
                                    [&](const NamedTensor& each) { return each.name == name; });
    return found == m_tensors[side].end() ? nullptr : &*found;
}

const NamedTensor* Focus::tensor() const {
    return m_pictured ? tensorOn(m_pictured->subject, m_tensorName) : nullptr;
}

void Focus::setTensor(const std::string& name) {
    m_chosenName = name;
    if (std::exchange(m_tensorName, name) == name)
        return;
    m_element.reset();
    emit tensorChanged();
}

void Focus::setElement(const std::optional<Dims>& index) {
    if (std::exchange(m_element, index) != index)
        emit elementChanged();
}

void Focus::moveToMoment(const std::string& wanted) {
    const Dims oldSizes = tensor() ? tensor()->layout.sizes : Dims();
    const std::string made = takeTensors();
    if (tensorOn(m_pictured->subject, wanted))
        m_tensorName = wanted;
    else if (!made.empty())
        m_tensorName = made;
    m_chosenName.clear();
    if (!tensor() && m_visit >= 0 && !tensors().empty())
        m_tensorName = tensors().back().name;
    if (!tensor())
        m_tensorName = tensorToPicture(tensors(), m_row < 0 ? m_pictured->run() : Run(), {});
    if (!tensor() || tensor()->layout.sizes != oldSizes)
        m_element.reset();
    emit tensorChanged();
}

void Focus::setRow(int row, int innerStep) {
    const int step = innerStep >= 0 || !traced() ? innerStep : traced()->stepAt(row, traced()->subject);
    if (row == m_row && step == m_step && m_visit < 0)
        return;
    const bool moves = row != m_row || m_visit >= 0;
    m_row = row;
    m_step = step;
    m_visit = -1;
    if (moves && m_pictured && (traced() == m_pictured || row < 0))
        moveToMoment({});
    emit stepChanged();
}

void Focus::requestLine(const Run& run, int file, int line) {
    if (file == 0)
        emit lineRequested(line);
    else
        emit fileLineRequested(QString::fromStdString(run.files[file - 1].path), line);
}

void Focus::goToRow(int row, int innerStep) {
    setRow(row, innerStep);
    if (row < 0 || traced() != m_latest)
        return;
    const int side = m_latest->stepAt(row, m_latest->subject) >= 0 ? m_latest->subject : 1 - m_latest->subject;
    const FileLine place = lineOf(m_latest->stepOfRow(row));
    requestLine(m_latest->runs[side], place.file, place.line);
}

void Focus::stepBy(int rows) {
    const int count = traced() ? static_cast<int>(traced()->comparison.rows.size()) : 0;
    const int next = m_row < 0 ? (rows > 0 ? 0 : count - 1) : std::max(m_row + rows, 0);
    goToRow(next < count ? next : -1);
}

} // namespace stridescope::panels
