#include "gpu/launch/launch.h"

#include "core/base/error.h"

namespace stridescope::gpu {

void validate(const Launch& launch) {
    struct Limit {
        const char* name;
        int64_t value;
        int64_t most;
    };
    const auto check = [&](const Limit& limit) {
        if (limit.value < 1 || limit.value > limit.most)
            throw DeviceError("cannot launch {}: {} is {}, but CUDA allows 1 to {}", launch.kernel, limit.name,
                              limit.value, limit.most);
    };
    const auto& [grid, block] = std::pair(launch.grid, launch.block);
    for (const Limit& limit : {Limit{"grid.x", grid.x, INT32_MAX},
                               {"grid.y", grid.y, 65535},
                               {"grid.z", grid.z, 65535},
                               {"block.x", block.x, 1024},
                               {"block.y", block.y, 1024},
                               {"block.z", block.z, 64}})
        check(limit);
    check({"the number of threads in a block", block.x * block.y * block.z, 1024});
}

BackendCall describe(const Launch& launch) {
    const auto dims = [](const Extent& extent) { return Dims{extent.x, extent.y, extent.z}; };
    BackendCall call{"launch", {{"kernel", launch.kernel}, {"grid", dims(launch.grid)}, {"block", dims(launch.block)}}};
    call.arguments.insert(call.arguments.end(), launch.details.begin(), launch.details.end());
    return call;
}

} // namespace stridescope::gpu
