#pragma once

#include "views/common/panel.h"
#include "views/debugger/debug_session.h"

class QLabel;
class QTreeWidget;
class QTreeWidgetItem;

namespace stridescope::panels {

/// Where the element that was clicked came from, as a tree. Choosing a row goes to its step, thread and cell.
class OriginPanel final : public Panel {
    Q_OBJECT

public:
    OriginPanel(Focus& focus, DebugSession& session);

private:
    void refresh() override;
    void ask(const record::TensorSnapshot& tensor, const Dims& index, int endStep);
    void askAboutWrongElement();
    void showChain();
    QTreeWidgetItem* itemFor(int link) const;
    void addChildren(QTreeWidgetItem* item) const;
    void goTo(const QTreeWidgetItem* item);

    Focus& m_focus;
    DebugSession& m_session;
    QLabel* m_title;
    QTreeWidget* m_tree;
    QLabel* m_notes;
    QLabel* m_notice;
    std::optional<origin::Question> m_question;
    bool m_isAsked = false;
    std::shared_ptr<const origin::Chain> m_chain;
};

} // namespace stridescope::panels
