#include "tests/support/suite.h"
#include "tests/support/window_driver.h"

int main(int argc, char** argv) {
    const stridescope::test::IsolatedApplication application(argc, argv);
    return stridescope::test::runSuite(argc, argv);
}
