#include "views/layout/layout_panel.h"

#include "core/analysis/step_text.h"
#include "core/base/text.h"
#include "core/layout/facts.h"
#include "core/layout/overlap.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/layout/layout_canvas.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QScrollArea>

namespace stridescope {
namespace {

constexpr size_t mostIndicesListed = 4;

} // namespace

LayoutPanel::LayoutPanel(Focus& focus)
    : m_focus(focus), m_tensor(named(new QComboBox, "layoutTensor", tr("Tensor to show"))),
      m_boxText(named(new QComboBox, "layoutBoxText", tr("What the boxes show"))),
      m_summary(named(makeLabel({}, "muted"), "layoutSummary", tr("Layout"))), m_facts(new FlowLayout(6)),
      m_canvas(new LayoutCanvas(focus)),
      m_address(named(makeLabel({}), "address", tr("Address of the current element"))) {
    m_tensor->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_tensor->setMaximumWidth(fontMetrics().averageCharWidth() * 36);
    m_boxText->addItems({tr("cell numbers"), tr("values")});
    for (QLabel* label : {m_summary, m_address}) {
        label->setFont(codeFont());
        label->setWordWrap(true);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    }
    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setWidget(m_canvas);

    auto* header = new QHBoxLayout;
    header->addWidget(m_tensor);
    header->addWidget(m_summary, 1);
    header->addWidget(m_boxText);
    auto* above = new QVBoxLayout;
    above->setContentsMargins(10, 8, 10, 0);
    above->addLayout(header);
    above->addLayout(m_facts);
    m_address->setContentsMargins(10, 0, 10, 6);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(above);
    column->addWidget(scroller, 1);
    column->addWidget(m_address);

    connect(m_tensor, &QComboBox::textActivated, this,
            [this](const QString& name) { m_focus.setTensor(name.toStdString()); });
    connect(m_boxText, &QComboBox::currentIndexChanged, m_canvas,
            [this](int index) { m_canvas->setShowsValues(index == 1); });
    connect(&focus, &Focus::resultChanged, this, &LayoutPanel::listTensors);
    connect(&focus, &Focus::tensorChanged, this, &LayoutPanel::describeTensor);
    connect(m_canvas, &LayoutCanvas::pointerMoved, this, [this] {
        m_address->setText(addressText());
        setStyleProperty(m_address, "role", m_canvas->currentCell() ? "" : "muted");
    });
    describeTensor();
}

void LayoutPanel::listTensors() {
    QStringList names;
    for (const NamedTensor& tensor : m_focus.tensors())
        names.append(toQt(tensor.name));
    m_tensor->clear();
    m_tensor->addItems(names);
}

void LayoutPanel::describeTensor() {
    const NamedTensor* tensor = m_focus.tensor();
    m_tensor->setVisible(tensor != nullptr);
    m_boxText->setVisible(tensor && tensor->cells);
    m_summary->setText(tensor ? toQt(tensorSummary(*tensor)) : QString());
    clearLayout(m_facts);
    if (!tensor)
        return;
    m_tensor->setCurrentText(toQt(tensor->name));
    const auto addChip = [this](const QString& text, const char* tone) {
        QLabel* chip = makeLabel(text, "chip");
        chip->setProperty("tone", QLatin1String(tone));
        m_facts->addWidget(chip);
    };
    if (m_focus.isPictureStale())
        addChip(tr("from the last good run"), "bad");
    for (const LayoutFact& fact : factsAbout(tensor->layout, tensor->storageCells))
        addChip(toQt(fact.text), std::array{"", "doubtful", "bad"}[fact.tone]);
    QStringList sharers;
    for (const NamedTensor& other : m_focus.tensors()) {
        if (other.storage == tensor->storage && other.name != tensor->name && sharers.size() <= 3)
            sharers.append(sharers.size() == 3 ? QStringLiteral("…") : toQt(other.name));
    }
    if (!sharers.isEmpty())
        addChip(tr("storage shared with %1").arg(sharers.join(QStringLiteral(", "))), "");
}

QString LayoutPanel::addressText() const {
    const NamedTensor* tensor = m_focus.tensor();
    const std::optional<int64_t> cell = m_canvas->currentCell();
    if (!tensor || !cell)
        return tensor && !tensor->layout.isEmpty() ? tr("Point at an element or a storage cell to follow its address.")
                                                   : QString();
    const bool isInside = *cell >= 0 && *cell < tensor->storageCells;
    const QString place = isInside ? tr("(byte %1)").arg(*cell * itemSize(tensor->dtype)) : tr("(outside the storage)");
    const QString value = isInside && tensor->cells
                              ? tr(", value %1").arg(toQt(briefNumber((*tensor->cells)[*cell].toDouble(), 7)))
                              : QString();
    const CellReach reach = indicesAt(tensor->layout, *cell, mostIndicesListed);
    QStringList elements;
    for (const Dims& index : reach.indices) {
        if (m_canvas->isOnStorage() || index != m_focus.element())
            elements.append(toQt(tensor->name + indexText(index)));
    }
    QString list = elements.join(QStringLiteral(", "));
    if (reach.count > std::ssize(reach.indices))
        list += (reach.isExact ? tr(" (%1 in all)") : tr(" (at least %1 in all)")).arg(reach.count);
    if (m_canvas->isOnStorage())
        return tr("cell %1 %2%3  ←  %4")
            .arg(*cell)
            .arg(place, value,
                 elements.isEmpty() ? tr("a gap: no index of %1 reaches it").arg(toQt(tensor->name)) : list);
    return QStringLiteral("%1  →  %2 %3%4%5")
        .arg(toQt(tensor->name + indexText(*m_focus.element())),
             toQt(addressFormula(tensor->layout, *m_focus.element())), place, value,
             elements.isEmpty() ? QString() : tr("; also %1").arg(list));
}

} // namespace stridescope
