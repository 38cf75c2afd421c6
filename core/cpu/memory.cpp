#include "core/cpu/cpu_device.h"

#include "core/base/error.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace stridescope {
namespace {

// As in PyTorch, so that `data_ptr() % 16` tells the user about the view and not about the allocator.
constexpr size_t alignment = 64;

} // namespace

std::byte* CpuDevice::allocate(int64_t bytes, Contents /*contents*/) {
    if (bytes == 0)
        return nullptr;
    // calloc leaves large blocks unmapped until touched. Its own pointer is kept just before the aligned one.
    auto* block = static_cast<std::byte*>(std::calloc(static_cast<size_t>(bytes) + alignment, 1));
    if (!block)
        throw DeviceError("out of memory: cannot allocate {} bytes ({:.1f} GiB)", bytes,
                          static_cast<double>(bytes) / (1 << 30));
    std::byte* address = block + alignment - reinterpret_cast<uintptr_t>(block) % alignment;
    std::memcpy(address - sizeof block, &block, sizeof block);
    return address;
}

void CpuDevice::release(std::byte* address) {
    void* block = nullptr;
    if (address)
        std::memcpy(&block, address - sizeof block, sizeof block);
    std::free(block);
}

void CpuDevice::upload(std::byte* address, const std::byte* host, int64_t bytes) {
    std::copy_n(host, bytes, address);
}

void CpuDevice::download(std::byte* host, const std::byte* address, int64_t bytes) {
    std::copy_n(address, bytes, host);
}

void CpuDevice::copy(std::byte* to, const std::byte* from, int64_t bytes) {
    std::copy_n(from, bytes, to);
}

} // namespace stridescope
