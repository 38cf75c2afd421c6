#include "tests/support/suite.h"

#include <clocale>

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    return stridescope::test::runSuite(argc, argv);
}
