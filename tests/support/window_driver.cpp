#include "tests/support/window_driver.h"

#include "app/gui/editor_tabs.h"
#include "app/gui/export_dialog.h"
#include "app/gui/process_setup.h"
#include "views/common/theme.h"
#include "views/layout/layout_canvas.h"
#include "views/script/script_editor.h"

#include <QAbstractButton>
#include <QAction>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QTest>
#include <QTimer>
#include <QToolButton>
#include <QTreeView>

#include <QMessageBox>

namespace stridescope::test {
namespace {

using namespace gui;
using namespace panels;

QString rowsText(const QAbstractItemModel& model, const QModelIndex& parent) {
    QString text;
    for (int row = 0; row < model.rowCount(parent); ++row) {
        QStringList cells;
        for (int column = 0; column < model.columnCount(parent); ++column)
            cells.append(model.index(row, column, parent).data().toString().simplified());
        text += cells.join(" | ") + u'\n' + rowsText(model, model.index(row, 0, parent));
    }
    return text;
}

} // namespace

IsolatedApplication::IsolatedApplication(int& argc, char** argv) : QApplication(argc, argv) {
    setUpProcess();
    qputenv("XDG_CONFIG_HOME", m_home.filePath("config").toUtf8());
    qputenv("XDG_DATA_HOME", m_home.filePath("data").toUtf8());
    applyTheme(false);
}

WindowDriver::WindowDriver(QSize size) : window(std::make_unique<MainWindow>()) {
    window->resize(size);
    window->show();
    if (!QTest::qWaitForWindowExposed(window.get()))
        qFatal("the window does not show");
    window->activateWindow();
    QApplication::processEvents();
}

ScriptEditor& WindowDriver::editor() const {
    return find<ScriptEditor>("script");
}

LayoutCanvas& WindowDriver::canvas() const {
    return find<LayoutCanvas>("layoutCanvas");
}

QString WindowDriver::label(const char* id, const char* panel) const {
    return find<QLabel>(id, panel).text();
}

QString WindowDriver::traceText() const {
    return rowsText(*find<QTreeView>("trace").model(), {});
}

bool WindowDriver::isInFront(const char* panel) const {
    return !find<QWidget>(panel).visibleRegion().isEmpty();
}

QString WindowDriver::messageAfter(const std::function<void()>& act) const {
    QString text;
    QTimer reader;
    QObject::connect(&reader, &QTimer::timeout, [&] {
        if (auto* box = window->findChild<QMessageBox*>()) {
            text = box->text();
            box->reject();
        }
    });
    reader.start(5);
    act();
    return text;
}

bool WindowDriver::settles() const {
    const auto isSettled = [this] {
        const ResultPointer& latest = window->focus().latest();
        const auto* exporting = window->findChild<ExportDialog*>();
        const EditorTabs& files = *window->findChild<EditorTabs*>();
        const std::string text =
            files.runsProgram() ? files.running().editor().toPlainText().toStdString() : editor().script();
        return !window->controller().isBusy() && !(exporting && exporting->isBusy()) && latest &&
               latest->request.script == text;
    };
    const bool hasSettled = QTest::qWaitFor(isSettled, 60'000);
    // Panels refresh, then lay out, then plot and paint, each in a turn of its own.
    for (int turn = 0; turn < 4; ++turn)
        QApplication::processEvents();
    return hasSettled;
}

bool WindowDriver::trigger(const char* action) const {
    find<QAction>(action).trigger();
    return settles();
}

bool WindowDriver::paste(const QString& text) const {
    QGuiApplication::clipboard()->setText(text);
    QTest::keySequence(&editor(), QKeySequence::SelectAll);
    QTest::keySequence(&editor(), QKeySequence::Paste);
    return settles();
}

bool WindowDriver::typeLine(const QString& text) const {
    QTest::keySequence(&editor(), QKeySequence::MoveToEndOfDocument);
    QTest::keyClick(&editor(), Qt::Key_Return);
    QTest::keyClicks(&editor(), text);
    return settles();
}

bool WindowDriver::click(const char* id, const char* panel) const {
    auto& button = find<QAbstractButton>(id, panel);
    return button.isEnabled() && clickAt(button, {8, button.height() / 2});
}

bool WindowDriver::clickAt(QWidget& widget, QPoint point) const {
    QWidget* child = widget.childAt(point);
    child = child && !qobject_cast<QAbstractButton*>(&widget) ? child : &widget;
    if (!child->visibleRegion().contains(child->mapFrom(&widget, point)))
        return false;

    QTest::mouseClick(child, Qt::LeftButton, {}, child->mapFrom(&widget, point));
    return settles();
}

bool WindowDriver::clickTab(const QString& title) const {
    for (QTabBar* bar : window->findChildren<QTabBar*>()) {
        for (int tab = 0; bar->isVisible() && tab < bar->count(); ++tab) {
            if (bar->tabText(tab).startsWith(title))
                return clickAt(*bar, bar->tabRect(tab).center());
        }
    }
    QMenu* menu = find<QToolButton>("morePanels").menu();
    for (QAction* action : menu->actions()) {
        if (title.startsWith(action->text()))
            return chooseFrom(*menu, *action);
    }
    return false;
}

bool WindowDriver::chooseFrom(QMenu& menu, QAction& action) const {
    menu.popup({});
    if (!QTest::qWaitForWindowExposed(&menu))
        return false;
    // A menu of Qt 6.8 takes a click only after the mouse has moved over it.
    const QPoint item = menu.actionGeometry(&action).center();
    for (int distance = 8; distance >= 0; --distance)
        hover(menu, item - QPoint(distance, 0));
    return clickAt(menu, item);
}

bool WindowDriver::choose(const char* button, const char* action) const {
    return chooseFrom(*find<QToolButton>(button).menu(), find<QAction>(action));
}

bool WindowDriver::clickItem(QWidget& owner, const QString& text) const {
    auto* box = qobject_cast<QComboBox*>(&owner);
    if (box)
        QTest::mouseClick(box, Qt::LeftButton, {}, {box->width() - 8, box->height() / 2});
    QAbstractItemView* view = box ? box->view() : qobject_cast<QAbstractItemView*>(&owner);
    const QModelIndexList matches = view->model()->match(view->model()->index(0, 0), Qt::DisplayRole, text, 1,
                                                         Qt::MatchStartsWith | Qt::MatchRecursive);
    if (matches.isEmpty())
        return false;
    view->scrollTo(matches[0]);
    const QPoint point = view->visualRect(matches[0]).intersected(view->viewport()->rect()).center();
    // The list of a combo box ignores clicks for a moment after it opens.
    return clickAt(*view->viewport(), point) && QTest::qWaitFor([&] {
               if (box && view->isVisible())
                   clickAt(*view->viewport(), point);
               return !box || !view->isVisible();
           });
}

bool WindowDriver::press(const char* id, Qt::Key key, Qt::KeyboardModifiers modifiers) const {
    QTest::keyClick(&find<QWidget>(id), key, modifiers);
    return settles();
}

void WindowDriver::hover(QWidget& widget, QPointF point, Qt::MouseButtons held) const {
    QMouseEvent move(QEvent::MouseMove, point, widget.mapToGlobal(point), Qt::NoButton, held, {});
    QApplication::sendEvent(&widget, &move);
}

void WindowDriver::scroll(QWidget& widget, QPointF point, int notches) const {
    QWheelEvent wheel(point, widget.mapToGlobal(point), {}, {0, 120 * notches}, Qt::NoButton, {}, Qt::NoScrollPhase,
                      false);
    QApplication::sendEvent(&widget, &wheel);
}

void WindowDriver::pointAtElement(const Dims& index) const {
    hover(canvas(), canvas().areaOf(canvas().frame().elementBox(index)).center());
}

void WindowDriver::pointAtCell(int64_t cell) const {
    hover(canvas(), canvas().areaOf(canvas().frame().cellBox(cell)).center());
}

} // namespace stridescope::test
