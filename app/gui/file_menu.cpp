#include "app/gui/commands.h"
#include "app/gui/dock.h"
#include "app/gui/editor_tabs.h"
#include "app/gui/examples.h"
#include "app/gui/file_opener.h"
#include "app/gui/menus.h"
#include "app/gui/preferences.h"
#include "app/gui/saving.h"
#include "app/gui/script_runner.h"
#include "app/gui/workbench.h"
#include "views/builder/builder_panel.h"
#include "views/common/picture_actions.h"
#include "views/layout/layout_panel.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

namespace stridescope::gui {
namespace {

void addRecentFiles(QMenu* file, FileOpener& opener) {
    QMenu* recent = file->addMenu(QMenu::tr("Open &recent"));
    QObject::connect(file, &QMenu::aboutToShow, &opener, [&opener, recent] {
        recent->clear();
        for (const QString& path : preferences::recentFiles())
            recent->addAction(QString(path).replace(u'&', QStringLiteral("&&")), &opener,
                              [&opener, path] { opener.open(path); });
        recent->setEnabled(!recent->isEmpty());
    });
}

void addExamples(QMenu* file, const Commands& commands, FileOpener& opener) {
    const auto add = [&](QMenu* menu, const Example& example) {
        commands.add(menu, "example." + example.id, example.title, {},
                     [&opener, path = example.path] { opener.open(path); });
    };
    QMenu* samples = file->addMenu(QMenu::tr("Open an e&xample"));
    bool wasBug = false;
    for (const Example& example : examples()) {
        if (std::exchange(wasBug, example.isBug) != example.isBug)
            samples->addSeparator();
        add(samples, example);
    }
    samples->addSeparator();
    QMenu* mistakes = samples->addMenu(QMenu::tr("Mistakes in &kernels"));
    for (const Example& example : kernelExamples())
        add(mistakes, example);
}

} // namespace

void addFileMenu(Commands& commands, FileOpener& opener, Workbench& workbench, ScriptRunner& runner,
                 const panels::Focus& focus, RunController& controller) {
    QMenu* file = commands.addMenu(QMenu::tr("&File"));
    commands.add(file, "file.build", QMenu::tr("&Build a tensor"), {}, [&] {
        opener.newScript();
        workbench.dock("builder").present();
        workbench.builder().addTensor();
    });
    commands.add(file, "file.new", QMenu::tr("&New script"), {QKeySequence::New}, [&] { opener.newScript(); });
    commands.add(file, "file.newKernel", QMenu::tr("New &kernel…"), {Qt::CTRL | Qt::SHIFT | Qt::Key_N},
                 [&] { opener.newKernel(); });
    commands.add(file, "file.paste", QMenu::tr("&Paste as a new script"), {Qt::CTRL | Qt::SHIFT | Qt::Key_V},
                 [&] { opener.pasteAsNewScript(QGuiApplication::clipboard()->text()); });
    commands.add(file, "file.open", QMenu::tr("&Open…"), {QKeySequence::Open}, [&] { opener.chooseAndOpen(); });
    addRecentFiles(file, opener);
    addExamples(file, commands, opener);

    file->addSeparator();
    EditorTabs& files = workbench.files();
    commands.addForFiles(file, "file.save", QMenu::tr("&Save"), {QKeySequence::Save}, [&] { files.current().save(); });
    commands.addForFiles(file, "file.saveAs", QMenu::tr("Save &as…"), {Qt::CTRL | Qt::SHIFT | Qt::Key_S},
                         [&] { files.current().saveAs(); });
    commands.addForFiles(file, "file.saveAll", QMenu::tr("Save a&ll"), {}, [&] {
        for (Document* document : files.documents()) {
            if (document->isModified() && !document->save())
                return;
        }
    });
    commands.addForFiles(file, "file.close", QMenu::tr("&Close"), {Qt::CTRL | Qt::Key_W},
                         [&] { files.closeFile(files.current()); });

    file->addSeparator();
    commands.addForFiles(file, "file.saveRun", QMenu::tr("Save r&un…"), {},
                         [&] { saveRun(commands.window(), focus, controller); });
    commands.addForFiles(file, "file.savePicture", QMenu::tr("Save the layout's p&icture…"), {},
                         [&] { workbench.layoutPanel().pictureActions().saveAction()->trigger(); });
    commands.addForFiles(file, "file.saveValues", QMenu::tr("Save the tensor's &values…"), {},
                         [&] { saveValues(commands.window(), focus, controller, false); });
    commands.addForFiles(file, "file.saveGradient", QMenu::tr("Save the tensor's &gradient…"), {},
                         [&] { saveValues(commands.window(), focus, controller, true); });
    QAction* exporting = commands.addForFiles(file, "file.export", QMenu::tr("&Export reproducer…"),
                                              {Qt::CTRL | Qt::Key_E}, [&] { runner.exportReproducer(); });
    exporting->setIconText(QMenu::tr("Export reproducer"));
    file->addSeparator();
    commands.add(file, "file.quit", QMenu::tr("&Quit"), {Qt::CTRL | Qt::Key_Q}, [&] { commands.window().close(); });
}

} // namespace stridescope::gui
