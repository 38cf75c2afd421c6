// Times `stridescope run --json` from before its process starts to after it has ended, worker included.

#include "core/run/programs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

namespace {

constexpr size_t repeats = 200;

/// Negative if the command failed.
double millisecondsToRun(std::string script) {
    std::string program = stridescope::mainProgram();
    std::string command = "run";
    std::string flag = "--json";
    const std::array<char*, 5> arguments{program.data(), command.data(), script.data(), flag.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    const auto start = std::chrono::steady_clock::now();
    pid_t process = 0;
    int status = -1;
    if (posix_spawn(&process, program.c_str(), &actions, nullptr, arguments.data(), environ) == 0)
        waitpid(process, &status, 0);
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    posix_spawn_file_actions_destroy(&actions);
    return status == 0 ? elapsed.count() : -1;
}

} // namespace

int main() { // NOLINT(bugprone-exception-escape): only from writing to standard output
    fmt::print("{:28} {:>10} {:>10}\n", "script", "median ms", "95th ms");
    for (const char* example : {"2-overlapping-windows.py", "1-padded-rows.py", "bugs/empty-gemm.py"}) {
        std::array<double, repeats> times{};
        std::generate(times.begin(), times.end(), [&] {
            return millisecondsToRun(STRIDESCOPE_SOURCE_DIR "/resources/examples/" + std::string(example));
        });
        std::sort(times.begin(), times.end());
        if (times.front() < 0) {
            fmt::print(stderr, "{} did not run cleanly\n", example);
            return 1;
        }
        fmt::print("{:28} {:10.1f} {:10.1f}\n", example, times[repeats / 2], times[repeats * 95 / 100]);
    }
    return 0;
}
