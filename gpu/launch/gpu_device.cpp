#include "gpu/launch/gpu_device.h"

#include "gpu/launch/launcher.h"

namespace stridescope::gpu {

std::byte* GpuDevice::allocate(int64_t bytes, Contents contents) {
    return allocateOrThrow(*m_driver, bytes, contents);
}

void GpuDevice::release(std::byte* address) {
    if (address)
        m_driver->release(address);
}

void GpuDevice::upload(std::byte* address, const std::byte* host, int64_t bytes) {
    if (bytes > 0)
        m_driver->upload(address, host, bytes);
}

void GpuDevice::download(std::byte* host, const std::byte* address, int64_t bytes) {
    if (bytes > 0)
        m_driver->download(host, address, bytes);
}

void GpuDevice::copy(std::byte* to, const std::byte* from, int64_t bytes) {
    if (bytes > 0)
        m_driver->copy(to, from, bytes);
}

void GpuDevice::run(const MapPlan& plan, CallObserver* observer) {
    launchMap({*m_driver, m_guards, observer}, plan);
}

void GpuDevice::run(const ReducePlan& plan, CallObserver* observer) {
    launchReduce({*m_driver, m_guards, observer}, plan);
}

void GpuDevice::run(const RowPlan& plan, CallObserver* observer) {
    launchRows({*m_driver, m_guards, observer}, plan);
}

void GpuDevice::run(const IndexPlan& plan, CallObserver* observer) {
    launchIndexed({*m_driver, m_guards, observer}, plan);
}

void GpuDevice::run(const GemmPlan& plan, CallObserver* observer) {
    launchGemm({*m_driver, m_guards, observer}, plan);
}

} // namespace stridescope::gpu
