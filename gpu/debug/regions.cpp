#include "gpu/debug/regions.h"

#include "core/base/text.h"
#include "core/layout/overlap.h"
#include "gpu/ptx/execute/grid.h"

namespace stridescope::gpu::debug {
namespace {

void describeShared(MemoryRegion& region, ValueType type) {
    Dims sizes;
    while (type.kind == ValueType::Array) {
        sizes.push_back(type.count);
        type = ValueType(type.fields.front().type);
    }
    // Dynamic memory is often declared as bytes, and used as anything.
    const bool isUnsized = std::find(sizes.begin(), sizes.end(), 0) != sizes.end();
    if (type.kind != ValueType::Number || (isUnsized && type.bytes == 1))
        return;
    region.dtype = type.dtype;
    region.sizes = isUnsized ? Dims{region.bytes / type.bytes} : sizes;
}

} // namespace

std::string MemoryRegion::elementText(int64_t offset, DType seenAs) const {
    if (offset < 0 || offset >= bytes)
        return {};
    if (allocation && !allocation->views.empty()) {
        for (const checker::View& view : allocation->views) {
            if (const std::optional<Dims> index = anyIndexIn(view.layout, offset / itemSize(view.dtype), 1))
                return view.name + (index->empty() ? "" : indexText(*index));
        }
        return {};
    }
    const int64_t cell = offset / itemSize(dtype.value_or(seenAs));
    if (!isShared() || !dtype)
        return name + indexText({cell});
    std::string text = name;
    for (const int64_t position : unravel(cell, sizes))
        text += indexText({position});
    return text;
}

Regions::Regions(LoadedLaunch& launch, const SourceScopes& scopes) : m_memory(launch.memory) {
    const ptx::Grid& grid = launch.machine.grid();
    for (const ptx::SharedVariable& variable : grid.program.sharedVariables) {
        MemoryRegion region{.name = variable.name,
                            .address = grid.sharedAddresses[m_sharedCount++],
                            .bytes = variable.isDynamic ? grid.launch.dynamicSharedBytes : variable.bytes};
        if (const std::optional<ValueType> type = scopes.typeOfShared(variable))
            describeShared(region, *type);
        m_regions.push_back(std::move(region));
    }
    for (const auto& [address, allocation] : m_memory.allocations()) {
        const bool isVariable = allocation.kind == checker::Allocation::Variable;
        MemoryRegion region{allocation.name, isVariable ? -1 : allocation.storage,
                            address,         allocation.bytes,
                            std::nullopt,    &allocation};
        if (!allocation.views.empty())
            region.dtype = allocation.views.front().dtype;
        for (const KernelRegion& traced : launch.trace.regions) {
            // The trace calls memory bytes if it does not know better.
            if (!region.dtype && !isVariable && traced.storage == region.storage && traced.dtype != DType::UInt8)
                region.dtype = traced.dtype;
        }
        m_numbers[&allocation] = static_cast<int>(m_regions.size());
        m_regions.push_back(std::move(region));
    }
}

int Regions::near(bool isShared, uint64_t address) const {
    if (!isShared) {
        const checker::Allocation* allocation = m_memory.near(address);
        return allocation ? m_numbers.at(allocation) : -1;
    }
    constexpr uint64_t reach = 1 << 20;
    for (int number = 0; number < m_sharedCount; ++number) {
        if (address + reach - m_regions[number].address < 4 * reach)
            return number;
    }
    return -1;
}

DType dtypeOfAccess(ptx::Type type, int64_t bytes) {
    using ptx::Type;
    switch (bytes) {
    case 1: return DType::UInt8;
    case 2:
        if (ptx::isFloat(type))
            return ptx::elementOf(type) == Type::BF16 ? DType::BFloat16 : DType::Float16;
        return DType::Int16;
    case 8: return type == Type::F64 ? DType::Float64 : DType::Int64;
    default: return type == Type::F32 ? DType::Float32 : DType::Int32;
    }
}

std::string numberText(DType dtype, const std::byte* bytes) {
    const Scalar value = Scalar::load(dtype, bytes);
    if (dtype == DType::Bool)
        return value.toBool() ? "true" : "false";
    if (!value.isFloating())
        return std::to_string(value.toInt());
    return briefNumber(value.toDouble(), isReducedFloat(dtype) ? 4 : 7);
}

} // namespace stridescope::gpu::debug
