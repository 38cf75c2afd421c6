#pragma once

#include "core/record/launch_flow.h"
#include "gpu/debug/flow_graph.h"
#include "gpu/debug/regions.h"

/// Cuts a `FlowGraph` down to what lies behind some stores, and merges accesses that are alike, so that a sum of a
/// million values is a few lines.
namespace stridescope::gpu::debug {

/// `roots` are stores. `places` has the line of each site.
record::LaunchFlow groupedFlow(const FlowGraph& graph, const std::vector<Source>& roots, const Regions& regions,
                               const std::vector<record::CodePlace>& places);

} // namespace stridescope::gpu::debug
