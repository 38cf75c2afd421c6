#include "app/gui/commands.h"
#include "app/gui/menus.h"
#include "app/gui/script_runner.h"
#include "app/gui/sweep_flow.h"
#include "app/gui/target_picker.h"

#include <QMenu>

namespace stridescope::gui {

void addRunMenu(Commands& commands, ScriptRunner& runner, SweepFlow& sweeps, panels::Focus& focus) {
    QMenu* run = commands.addMenu(QMenu::tr("&Run"));
    commands.addForFiles(run, "run.run", QMenu::tr("&Run"), {Qt::Key_F5, Qt::CTRL | Qt::Key_Return},
                         [&] { runner.run(); });
    commands.add(run, "run.stop", QMenu::tr("&Stop"), {Qt::SHIFT | Qt::Key_F5}, [&] { runner.stop(); })
        ->setEnabled(false);
    QAction* live = commands.addForFiles(run, "run.live", QMenu::tr("Run as you &type"), {Qt::CTRL | Qt::Key_L},
                                         [&] { runner.setLive(!runner.isLive()); });
    live->setCheckable(true);
    live->setChecked(true);
    QObject::connect(&runner, &ScriptRunner::liveChanged, live, &QAction::setChecked);

    run->addSeparator();
    commands.needFiles(run->addMenu(runner.left().menu()));
    commands.needFiles(run->addMenu(runner.right().menu()));
    commands.addForFiles(run, "run.sweep", QMenu::tr("S&weep layouts"), {Qt::Key_F6}, [&] { sweeps.start(); });
    commands.addForFiles(run, "run.audit", QMenu::tr("&Audit the model"), {}, [&] { runner.audit(); });
    commands.addForFiles(run, "run.versions", QMenu::tr("Compare PyTorch &versions…"), {},
                         [&] { runner.compareVersions(); });

    run->addSeparator();
    commands.addForFiles(run, "run.showTrouble", QMenu::tr("S&how what is wrong"), {Qt::Key_F8},
                         [&] { focus.showTrouble(); });
    commands.addForFiles(run, "run.stepOn", QMenu::tr("&Next step"), {Qt::Key_F10}, [&] { focus.stepBy(1); });
    commands.addForFiles(run, "run.stepBack", QMenu::tr("&Previous step"), {Qt::SHIFT | Qt::Key_F10},
                         [&] { focus.stepBy(-1); });
    commands.addForFiles(run, "run.toEnd", QMenu::tr("Go to the &end"), {Qt::CTRL | Qt::Key_F10},
                         [&] { focus.setRow(-1); });
}

} // namespace stridescope::gui
