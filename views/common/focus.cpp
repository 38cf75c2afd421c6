#include "views/common/focus.h"

#include "core/analysis/picture_choice.h"

#include <algorithm>
#include <utility>

namespace stridescope {

void Focus::show(ResultPointer result, bool replacesPicture) {
    m_latest = std::move(result);
    m_isTraceStale = !replacesPicture && m_pictured && isUnfinishedText(m_latest->run);
    m_step = m_latest->run.failure && !m_isTraceStale ? m_latest->run.failure->step : -1;
    if (replacesPicture) {
        m_pictured = m_latest;
        m_tensors = tensorsToPicture(m_pictured->run, m_pictured->request.script);
        m_tensorName = tensorToPicture(m_tensors, m_pictured->run, m_tensorName);
        m_element.reset();
    }
    emit resultChanged();
    emit tensorChanged();
    emit stepChanged();
}

void Focus::clear() {
    m_latest = m_pictured = nullptr;
    m_tensors.clear();
    m_tensorName.clear();
    m_element.reset();
    m_step = -1;
    emit resultChanged();
    emit tensorChanged();
}

const NamedTensor* Focus::tensor() const {
    const auto found = std::find_if(m_tensors.begin(), m_tensors.end(),
                                    [this](const NamedTensor& tensor) { return tensor.name == m_tensorName; });
    return found == m_tensors.end() ? nullptr : &*found;
}

void Focus::setTensor(const std::string& name) {
    if (std::exchange(m_tensorName, name) == name)
        return;
    m_element.reset();
    emit tensorChanged();
}

void Focus::setTensorOfLine(int line) {
    const auto isBoundThere = [line](const NamedTensor& tensor) {
        return tensor.statement.line <= line && line <= tensor.statement.endLine;
    };
    const auto found = std::find_if(m_tensors.begin(), m_tensors.end(), isBoundThere);
    if (found != m_tensors.end() && !(tensor() && isBoundThere(*tensor())))
        setTensor(found->name);
}

void Focus::setElement(const std::optional<Dims>& index) {
    if (std::exchange(m_element, index) != index)
        emit elementChanged();
}

void Focus::setStep(int step) {
    if (std::exchange(m_step, step) != step)
        emit stepChanged();
}

} // namespace stridescope
