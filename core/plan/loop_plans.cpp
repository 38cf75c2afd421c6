#include "core/plan/loop_plans.h"

#include <array>

namespace stridescope {
namespace {

constexpr std::array functorNames{
#define SS_FUNCTOR(Name, ...) #Name,
#include "core/plan/functor_list.h"
#undef SS_FUNCTOR
};
constexpr std::array reducerNames{"Sum", "Prod", "Max", "Min"};
constexpr std::array rowKernelNames{"Softmax", "LogSoftmax", "SoftmaxBackward", "LogSoftmaxBackward",
                                    "CumSum",  "CumProd",    "SortUp",          "SortDown"};
constexpr std::array indexKernelNames{"Gather", "Scatter", "ScatterAdd", "ScatterMul"};

Dims outermostFirst(const LoopNest& loop) {
    return {loop.sizes.rbegin(), loop.sizes.rend()};
}

BackendCall loopCall(const std::string& kernel, DType dtype, const LoopNest& loop) {
    return {"loop", {{"kernel", kernel}, {"dtype", std::string(dtypeName(dtype))}, {"sizes", outermostFirst(loop)}}};
}

} // namespace

bool scalesBySecondInput(Functor functor) {
    return functor == Functor::Mul || functor == Functor::Div || functor == Functor::DivTrunc ||
           functor == Functor::DivFloor;
}

BackendCall describe(const MapPlan& plan) {
    BackendCall call = loopCall(functorNames[static_cast<size_t>(plan.functor)], plan.dtype, plan.loop);
    Dims innerStrides;
    for (const Dims& strides : plan.loop.strides)
        innerStrides.push_back(strides.front());
    call.arguments.emplace_back("inner_strides", innerStrides);
    return call;
}

BackendCall describe(const ReducePlan& plan) {
    BackendCall call = loopCall(reducerNames[static_cast<size_t>(plan.reducer)], plan.input.dtype, plan.kept);
    call.arguments.emplace_back("reduced", outermostFirst(plan.reduced));
    return call;
}

BackendCall describe(const RowPlan& plan) {
    BackendCall call = loopCall(rowKernelNames[static_cast<size_t>(plan.kernel)], plan.operands[0].dtype, plan.rows);
    call.arguments.emplace_back("row_length", Scalar(plan.length));
    return call;
}

BackendCall describe(const IndexPlan& plan) {
    return loopCall(indexKernelNames[static_cast<size_t>(plan.kernel)], plan.table.dtype, plan.loop);
}

} // namespace stridescope
