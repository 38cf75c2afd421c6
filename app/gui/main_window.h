#pragma once

#include "app/gui/run_controller.h"

#include <QMainWindow>
#include <QTimer>

class QComboBox;

namespace stridescope {

class Document;
class Workbench;

/// Joins the document, the runs and the panels, and holds the actions.
class MainWindow final : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    /// Opens the first example if `path` is empty.
    void open(const QString& path);

    Focus& focus() { return m_focus; }
    RunController& controller() { return m_controller; }

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    /// `id` is the action's object name, which the menu, the toolbar and the tests share.
    QAction* addCommand(QMenu* menu, const char* id, const QString& text, const QKeySequence& shortcut,
                        const std::function<void()>& perform);
    void addFileMenu();
    void addEditMenu();
    void addOtherMenus();
    void addToolBar();

    void runScript();
    void showResult(const ResultPointer& result, bool replacesPicture);
    void exportReproducer();

    Focus m_focus;
    RunController m_controller;
    Workbench* m_workbench;
    Document* m_document;
    QComboBox* m_target;
    QAction* m_live = nullptr;
    QAction* m_stop = nullptr;
    QTimer m_typingPause;
    QTimer m_slowRun;
    bool m_exportsWhenRun = false;
};

} // namespace stridescope
