#include "app/gui/main_window.h"
#include "app/gui/preferences.h"
#include "app/gui/process_setup.h"
#include "core/base/error.h"
#include "core/picture/picture_text.h"
#include "views/common/theme.h"
#include "views/layout/shape_painter.h"

#include <QApplication>
#include <QCommandLineParser>

#include <iostream>

namespace {

/// For `stridescope draw`, which sends the picture on standard input.
int paint(int argc, char** argv) {
    const std::string path = argv[2];
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QGuiApplication application(argc, argv);
    try {
        const stridescope::picture::SizedPicture sized =
            stridescope::picture::unpackPicture({std::istreambuf_iterator<char>(std::cin), {}});
        stridescope::panels::saveDrawing(stridescope::panels::drawingOf(sized, {}), QString::fromStdString(path));
        return 0;
    } catch (const stridescope::Error& error) {
        std::cerr << error.message << '\n';
        return 2;
    }
}

} // namespace

int main(int argc, char** argv) {
    if (argc == 3 && std::string_view(argv[1]) == "--paint")
        return paint(argc, argv);
    QApplication application(argc, argv);
    stridescope::gui::setUpProcess();
    QApplication::setDesktopFileName(QStringLiteral("stridescope"));
    QApplication::setApplicationName(QStringLiteral("stridescope"));
    QApplication::setApplicationVersion(QStringLiteral(STRIDESCOPE_VERSION));
    QCommandLineParser parser;
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument(
        QStringLiteral("FILE"), QApplication::translate("main", "Scripts, lessons, data files or saved runs to open."));
    parser.process(application);

    const QVariant isDark = stridescope::gui::preferences::value("isDark");
    stridescope::panels::applyTheme(isDark.isValid() ? isDark.toBool()
                                                     : stridescope::panels::Theme::of(QApplication::palette()).isDark);
    stridescope::gui::MainWindow window;
    window.show();
    for (const QString& file : parser.positionalArguments())
        window.open(file);
    return QApplication::exec();
}
