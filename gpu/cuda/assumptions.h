#pragma once

#include <string>
#include <vector>

/// Asks a real GPU the questions that NVIDIA's manuals leave open, and for which the simulator assumes an answer.
namespace stridescope::gpu {

struct Assumption {
    std::string question;
    std::string assumed;
    std::string observed;
};

/// Throws a `DeviceError` if there is no GPU or no cuBLAS.
std::vector<Assumption> testAssumptions();

} // namespace stridescope::gpu
