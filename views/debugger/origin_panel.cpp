#include "views/debugger/origin_panel.h"

#include "core/base/text.h"
#include "core/checks/inspect/kernel_cause.h"
#include "core/checks/origin/link_text.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QTextDocument>
#include <QTreeWidget>

namespace stridescope::panels {
namespace {

/// The number of steps that had begun when the tensors of the focus were as they are shown.
int endStepOf(const Focus& focus) {
    const record::Run& run = focus.pictured()->run();
    if (focus.visit() >= 0)
        return run.visits[focus.visit()].endStep;
    const int outer = focus.showsTheEnd() ? -1 : focus.pictured()->stepAt(focus.row(), focus.pictured()->subject);
    if (outer < 0)
        return INT32_MAX;
    int end = outer + 1;
    while (end < std::ssize(run.steps) && run.steps[end].parent >= outer)
        ++end;
    return end;
}

} // namespace

OriginPanel::OriginPanel(Focus& focus, DebugSession& session)
    : m_focus(focus), m_session(session), m_title(named(new ElidedLabel, "originTitle", tr("The element"))),
      m_tree(named(new QTreeWidget, "originTree", tr("Where the element came from"))),
      m_notes(named(makeLabel({}, "muted"), "originNotes", tr("Notes on the origin"))), m_notice(makeNotice()) {
    named(this, "origin", tr("Origin"));
    QFont bold = font();
    bold.setBold(true);
    m_title->setFont(bold);
    m_tree->setColumnCount(2);
    m_tree->setHeaderHidden(true);
    m_tree->setFrameShape(QFrame::NoFrame);
    m_tree->setIndentation(fontMetrics().height());
    m_tree->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_tree->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_notes->setWordWrap(true);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(8, 4, 8, 3);
    column->setSpacing(3);
    column->addWidget(m_title);
    column->addWidget(m_tree, 1);
    column->addWidget(m_notice, 1);
    column->addWidget(m_notes);

    connect(m_tree, &QTreeWidget::itemExpanded, this, &OriginPanel::addChildren);
    for (const auto chosen : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
        connect(m_tree, chosen, this, &OriginPanel::goTo);
    connect(&focus, &Focus::elementPicked, this, [this](const record::TensorSnapshot& tensor, const Dims& index) {
        ask(tensor, index, endStepOf(m_focus));
    });
    // After the debugger's own command, which the user is waiting for.
    connect(&session, &DebugSession::started, this, &OriginPanel::askAboutWrongElement, Qt::QueuedConnection);
    connect(&focus, &Focus::resultChanged, this, [this] {
        m_question.reset();
        m_chain.reset();
        invalidate();
    });
    invalidate();
}

void OriginPanel::ask(const record::TensorSnapshot& tensor, const Dims& index, int endStep) {
    m_question = {tensor, index, endStep};
    m_isAsked = false;
    m_chain.reset();
    invalidate();
}

void OriginPanel::askAboutWrongElement() {
    if (m_question || !m_focus.pictured())
        return;
    if (const std::optional<inspect::WrongElement> wrong = inspect::wrongElementOf(m_focus.pictured()->run()))
        ask({wrong->tensor}, wrong->index, INT32_MAX);
}

void OriginPanel::refresh() {
    showChain();
    m_title->setVisible(m_question.has_value());
    if (!m_question)
        return m_notice->setText(tr("Click an element of a tensor or of a gradient to see where its value came from."));
    const std::string element =
        m_question->tensor.name + (m_question->index.empty() ? "" : indexText(m_question->index));
    m_title->setText(tr("Where %1 came from").arg(toQt(element)));
    if (std::exchange(m_isAsked, true))
        return;
    m_notice->setText(tr("Running the script again, to follow its values…"));
    m_session.findOrigin(*m_question, [this, asked = *m_question](const std::shared_ptr<const origin::Chain>& chain,
                                                                  const QString& problem) {
        if (!m_question || m_question->tensor != asked.tensor || m_question->index != asked.index)
            return;
        m_chain = chain;
        m_notice->setText(tr("Its origin cannot be found: %1.").arg(problem));
        showChain();
    });
}

void OriginPanel::showChain() {
    constexpr int mostRowsOpened = 40;
    m_tree->clear();
    for (QWidget* part : std::initializer_list<QWidget*>{m_tree, m_notes})
        part->setVisible(m_chain != nullptr);
    m_notice->setVisible(!m_chain);
    if (!m_chain)
        return;
    m_notes->setText(m_chain->notes.empty() ? tr("Click a row to go to its step, thread and cell.")
                                            : toQt(join(m_chain->notes, " ")));
    std::deque<QTreeWidgetItem*> closed{itemFor(0)};
    m_tree->addTopLevelItem(closed.front());
    for (int rows = 1; !closed.empty() && rows < mostRowsOpened; closed.pop_front()) {
        QTreeWidgetItem* item = closed.front();
        addChildren(item);
        item->setExpanded(true);
        rows += item->childCount();
        for (int i = 0; i < item->childCount(); ++i)
            closed.push_back(item->child(i));
    }
}

QTreeWidgetItem* OriginPanel::itemFor(int link) const {
    const origin::LinkRow row = origin::rowOf(*m_chain, link);
    const Theme& theme = Theme::of(palette());
    auto* item = new QTreeWidgetItem(
        QStringList{(row.standsOut ? QStringLiteral("✕ ") : QString()) + toQt(row.subject), toQt(row.detail)});
    item->setData(0, Qt::UserRole, link);
    item->setFont(0, codeFont());
    item->setToolTip(1, Qt::convertFromPlainText(toQt(row.detail)));
    item->setForeground(1, theme.muted);
    item->setChildIndicatorPolicy(row.children.empty() ? QTreeWidgetItem::DontShowIndicator
                                                       : QTreeWidgetItem::ShowIndicator);
    for (int column = 0; row.standsOut && column < 2; ++column) {
        item->setForeground(column, theme.bad);
        item->setBackground(column, theme.badWash);
    }
    return item;
}

/// Links may share what fed them, so the tree can be far larger than the chain, and grows as it is opened.
void OriginPanel::addChildren(QTreeWidgetItem* item) const {
    if (item->childCount() > 0 || !m_chain)
        return;
    const origin::LinkRow row = origin::rowOf(*m_chain, item->data(0, Qt::UserRole).toInt());
    for (const int child : row.children)
        item->addChild(itemFor(child));
}

void OriginPanel::goTo(const QTreeWidgetItem* item) {
    if (!m_chain || isStale())
        return;
    const origin::Link& link = m_chain->links[item->data(0, Qt::UserRole).toInt()];
    const int row = m_focus.pictured()->rowOfStep(link.step, m_focus.pictured()->subject);
    if (link.access) {
        m_focus.setRow(row, link.step);
        m_focus.debug(*link.access, link.step);
    } else if (link.step >= 0) {
        m_focus.goToRow(row);
    }
    const auto isIt = [&](const record::NamedTensor& each) {
        return each.storage == link.tensor.storage && each.layout == link.tensor.layout;
    };
    const auto shown = std::ranges::find_if(m_focus.tensors(), isIt);
    if (shown == m_focus.tensors().end())
        return;
    const Dims sizes = shown->layout.sizes;
    m_focus.setTensor(std::string(shown->name));
    m_focus.setElement(link.positions.isEmpty() ? std::nullopt
                                                : std::optional(unravel(link.positions.lowest(), sizes)));
}

} // namespace stridescope::panels
