#include "app/gui/main_window.h"
#include "views/common/theme.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QScreen>

#include <clocale>

int main(int argc, char** argv) {
    QApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C"); // Qt has taken the user's locale, but Python's numbers always have a point
    QApplication::setApplicationName(QStringLiteral("stridescope"));
    QApplication::setApplicationVersion(QStringLiteral(STRIDESCOPE_VERSION));
    QCommandLineParser parser;
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument(QStringLiteral("FILE"), QApplication::translate("main", "A script to open."));
    parser.process(application);

    stridescope::applyTheme(stridescope::Theme::of(QApplication::palette()).isDark);
    stridescope::MainWindow window;
    // The size of the title bar and borders is not known until the window shows.
    const QSize frameAllowance(8, 40);
    window.resize(QSize(1440, 880).boundedTo(window.screen()->availableSize() - frameAllowance));
    window.show();
    window.open(parser.positionalArguments().value(0));
    return QApplication::exec();
}
