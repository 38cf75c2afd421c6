#pragma once

namespace stridescope {

/// Once the QApplication exists.
void setUpProcess();

} // namespace stridescope
