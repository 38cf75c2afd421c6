#include "gpu/kernels/instances.cuh"

namespace SS_KERNELS {

const KernelTable& kernelTable() {
    static const KernelTable table{mapKernel,     mapTilesKernel,        dropoutKernel, totalKernel, extremeKernel,
                                   softmaxKernel, softmaxBackwardKernel, scanKernel,    indexKernel, productKernel};
    return table;
}

} // namespace SS_KERNELS
