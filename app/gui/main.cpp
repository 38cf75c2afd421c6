#include "app/gui/main_window.h"
#include "app/gui/preferences.h"
#include "views/common/theme.h"

#include <QApplication>
#include <QCommandLineParser>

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

    const QVariant isDark = stridescope::preferences::value("isDark");
    stridescope::applyTheme(isDark.isValid() ? isDark.toBool()
                                             : stridescope::Theme::of(QApplication::palette()).isDark);
    stridescope::MainWindow window;
    window.show();
    window.open(parser.positionalArguments().value(0));
    return QApplication::exec();
}
