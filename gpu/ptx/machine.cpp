#include "gpu/ptx/machine.h"

#include "gpu/ptx/execute/scheduler.h"

#include <cfenv>

namespace stridescope::gpu::ptx {
namespace {

/// The program around us may have chosen another rounding mode, or to flush subnormal numbers.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() {
        std::fegetenv(&m_before);
        std::fesetenv(FE_DFL_ENV);
    }
    ~DefaultFloatEnvironment() { std::fesetenv(&m_before); }
    DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
    DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

private:
    std::fenv_t m_before{};
};

} // namespace

Machine::Machine(const Kernel& kernel, Launch launch, checker::Memory& memory, checker::Checker& checker,
                 KernelTrace& trace)
    : m_scheduler(
          std::make_unique<Scheduler>(Grid{kernel, *kernel.program, std::move(launch), memory, checker, trace})) {}

Machine::~Machine() = default;

bool Machine::run(uint64_t instructions) {
    const DefaultFloatEnvironment environment;
    return m_scheduler->run(instructions);
}

void Machine::abandon() {
    m_scheduler->abandon();
}

void Machine::observe(Observer* observer) {
    m_scheduler->grid().observer = observer;
    if (observer)
        observer->moment = executedInstructions();
}

Grid& Machine::grid() const {
    return m_scheduler->grid();
}

const std::optional<Finding>& Machine::failure() const {
    return m_scheduler->grid().failure;
}

const std::string& Machine::output() const {
    return m_scheduler->grid().output;
}

uint64_t Machine::executedInstructions() const {
    return m_scheduler->executedInstructions();
}

} // namespace stridescope::gpu::ptx
