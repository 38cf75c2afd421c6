#include "app/cli/kernel_server.h"

#include "core/base/error.h"
#include "core/record/run.h"
#include "core/report/json_text.h"
#include "gpu/native/released/launch_words.h"
#include "gpu/native/user_kernel.h"
#include "gpu/nvcc/real_launch.h"
#include "gpu/runtime/program/linking.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>

namespace stridescope::cli {
namespace {

using namespace report;

class Client {
public:
    /// What a user's function prints by other means than `printf` must not get between the lines.
    Client() : m_out(fdopen(dup(STDOUT_FILENO), "w")) { dup2(STDERR_FILENO, STDOUT_FILENO); }

    void send(const Json& message, const std::byte* bytes = nullptr, int64_t count = 0) const {
        std::fputs(finished(message).c_str(), m_out);
        if (count > 0)
            std::fwrite(bytes, 1, count, m_out);
        std::fflush(m_out);
    }

    NativeCall callOf(const Json& request) const {
        NativeCall call{
            .grid = request.at("grid"), .block = request.at("block"), .sharedBytes = request.at("shared_bytes")};
        for (const Json& argument : request.at("arguments"))
            call.values.push_back(valueOf(argument, call));
        for (const Json& tensor : request.value("addressable", Json::array()))
            call.addressable.push_back(tensorOf(tensor));
        return call;
    }

    /// The package numbers its kernels, so that each is built once and keeps its `__device__` variables.
    gpu::native::UserKernel& kernelOf(const Json& request) {
        constexpr size_t maxKept = 256;
        const std::string id = request.value("id", "");
        if (const auto known = m_kernels.find(id); known != m_kernels.end() && !id.empty())
            return *known->second;
        if (m_kernels.size() >= maxKept)
            m_kernels.clear();
        NativeSource source{.path = request.at("path"), .name = request.at("name")};
        source.options = {.includes = request.value("include", source.options.includes),
                          .defines = request.value("define", source.options.defines),
                          .libraryIncludes = request.value("library_include", source.options.libraryIncludes),
                          .unsavedFiles = request.value("unsaved_files", source.options.unsavedFiles)};
        if (!id.empty()) // the released package knows no such line
            source.announceBuild = [this](const std::string& what) { send({{"building", what}}); };
        auto kernel = std::make_unique<gpu::native::UserKernel>(source);
        return *(m_kernels[id] = std::move(kernel));
    }

private:
    /// A tuple is an array, a dict has its entries under "fields", and a float is a string.
    NativeValue valueOf(const Json& argument, NativeCall& call) const {
        NativeValue group;
        if (argument.is_array()) {
            for (const Json& item : argument)
                group.parts.push_back(valueOf(item, call));
            return group;
        }
        if (argument.contains("fields")) {
            for (const auto& entry : argument.at("fields").items()) {
                group.parts.push_back(valueOf(entry.value(), call));
                group.parts.back().key = entry.key();
            }
            return group;
        }
        if (argument.is_null())
            call.arguments.emplace_back();
        else if (argument.is_string())
            call.arguments.emplace_back(Scalar(std::strtod(argument.get<std::string>().c_str(), nullptr)));
        else if (!argument.is_object())
            call.arguments.emplace_back(Scalar(argument.get<int64_t>()));
        else
            call.arguments.emplace_back(tensorOf(argument));
        return {.argument = static_cast<int>(call.arguments.size()) - 1};
    }

    NativeTensor tensorOf(const Json& fields) const {
        const std::optional<DType> dtype = dtypeNamed(fields.at("dtype").get<std::string>());
        if (!dtype)
            throw TypeError("a kernel cannot be given a tensor of {}", fields.at("dtype").get<std::string>());
        const uint64_t address = fields.at("address");
        const auto transfer = [this, address](std::byte* host, int64_t offset, int64_t bytes, bool isBack) {
            send({{isBack ? "write" : "read", address + offset}, {"bytes", bytes}}, host, isBack ? bytes : 0);
            if (!isBack && !std::cin.read(reinterpret_cast<char*>(host), bytes))
                std::_Exit(0);
        };
        return {"",
                *dtype,
                {fields.at("sizes"), fields.at("strides"), fields.at("offset")},
                static_cast<int64_t>(address),
                fields.at("bytes"),
                address,
                transfer};
    }

    std::FILE* m_out;
    std::map<std::string, std::unique_ptr<gpu::native::UserKernel>> m_kernels;
};

Json findingJsonOf(const Finding& finding) {
    return {{"kind", kindName(finding.kind)}, {"severity", record::severityName(finding.severity)},
            {"message", finding.message},     {"file", finding.file},
            {"file_line", finding.fileLine},  {"thread", finding.thread},
            {"subject", finding.subject}};
}

/// The released package says that any `cuda` tensor is on a GPU. Its process knows better, and tells us so.
bool isOnRealGpu(const Json& request) {
    const char* simulatingProcess = std::getenv("STRIDESCOPE_SIMULATING_PROCESS");
    return request.at("on_gpu") && !(simulatingProcess && simulatingProcess == std::to_string(getppid()));
}

Json launchForReleasedPackage(gpu::native::UserKernel& kernel, const NativeCall& call) {
    const gpu::native::GpuLaunch launch = kernel.prepareForGpu(call, gpu::nvcc::firstGpuArchitecture().name);
    return {{"library", (gpu::runtime::libraryFolder() / "libstridescope-launch.so").string()},
            {"words", gpu::native::launchWords(launch)}};
}

Json answerTo(const Json& request, Client& client) {
    const NativeCall call = client.callOf(request);
    gpu::native::UserKernel& kernel = client.kernelOf(request);
    const bool isReleasedPackage = !request.contains("id");
    if (isOnRealGpu(request)) {
        if (isReleasedPackage)
            return launchForReleasedPackage(kernel, call);
        const gpu::native::GpuLaunch launch = kernel.prepareForGpu(call, request.at("architecture"));
        return {{"cubin", launch.cubin}, {"symbol", launch.symbol}, {"parameters", launch.parameters}};
    }
    const NativeResult result = kernel.run(call);
    Json answer{{"output", result.output}, {"findings", Json::array()}, {"written", Json::array()}};
    for (const size_t argument : result.writtenArguments) {
        const bool isGiven = argument < call.arguments.size();
        answer["written"].push_back(isGiven ? std::get<NativeTensor>(call.arguments[argument]).address
                                            : call.addressable[argument - call.arguments.size()].address);
    }
    for (const Finding& finding : result.findings) {
        if (!isReleasedPackage)
            answer["findings"].push_back(findingJsonOf(finding));
        else if (finding.severity != Severity::Note) // it makes a warning of each
            answer["findings"].push_back(fmt::format("{} [{}]", finding.message, kindName(finding.kind)));
    }
    if (result.returned)
        answer["returned"] = result.returned->text();
    if (result.failure) {
        answer["error"] = {"RuntimeError", result.failure->message};
        answer["failure"] = findingJsonOf(*result.failure);
    }
    return answer;
}

} // namespace

int serveKernels() {
    prctl(PR_SET_PDEATHSIG, SIGKILL); // an endless kernel never sees its input close
    Client client;
    for (std::string line; std::getline(std::cin, line);) {
        try {
            client.send(answerTo(Json::parse(line), client));
        } catch (const Error& error) {
            client.send({{"error", {error.pythonClass, error.message + (error.hint.empty() ? "" : "; " + error.hint)}},
                         {"unsupported", error.kind == ErrorKind::Unsupported}});
        } catch (const gpu::CompileError& error) {
            client.send({{"error", {"RuntimeError", error.finding.message}}});
        } catch (const Json::exception& error) {
            client.send({{"error", {"ValueError", error.what()}}});
        }
    }
    return 0;
}

} // namespace stridescope::cli
