#include "tests/support/suite.h"
#include "views/common/theme.h"

#include <QApplication>

#include <clocale>

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    stridescope::applyTheme(false);
    return stridescope::test::runSuite(argc, argv);
}
