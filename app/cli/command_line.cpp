#include "app/cli/command_line.h"

#include "app/cli/exec_command.h"
#include "app/cli/files.h"
#include "app/cli/saved_runs.h"
#include "app/cli/sweep_commands.h"
#include "app/cli/teaching_commands.h"
#include "app/cli/usage_files.h"
#include "app/cli/verdicts.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/plan/native.h"
#include "core/record/saved_run.h"
#include "core/report/json_documents.h"
#include "core/report/reproducer.h"
#include "core/targets/build_notices.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>
#include <set>
#include <sstream>

namespace stridescope::cli {
namespace {

using namespace record;
using namespace report;

using Command = ExitStatus (*)(const Options&);

/// Sets `chosen` when its subcommand is parsed.
void defineCommands(CLI::App& app, Options& options, Command& chosen) {
    const auto add = [&](const char* name, const char* purpose, Command command) {
        CLI::App* subcommand = app.add_subcommand(name, purpose)->callback([&chosen, command] { chosen = command; });
        subcommand->add_flag("--json", options.isJson, "Print one JSON document");
        return subcommand;
    };
    const auto limited = [&](CLI::App* subcommand) {
        subcommand->add_flag("--allow-native", options.allowsNative,
                             "Compile and run the kernels that the script names");
        subcommand->add_option("--timeout", options.timeLimit, "Stop a run after this long (60)")
            ->type_name("SECONDS")
            ->check(CLI::Range(0.001, 1e6).description(""));
        return subcommand;
    };
    const std::string targetHelp =
        "auto, cpu, cuda, sim, torch or torch=PYTHON, then options such as ,dense or ,host=HOST";
    const auto onTarget = [&](CLI::App* subcommand) {
        subcommand->add_option("--on", options.target, targetHelp)->type_name("TARGET");
        return limited(subcommand);
    };
    const auto addFile = [&](CLI::App* subcommand) {
        return subcommand
            ->add_option("FILE", options.file, "A script, a paste, a notebook or a data file; - for standard input")
            ->type_name("");
    };
    const auto onScript = [&](CLI::App* subcommand) {
        addFile(subcommand)->required();
        return onTarget(subcommand);
    };
    const auto seeded = [&](CLI::App* subcommand) {
        subcommand->add_option("--seed", options.seed, "The random seed, unless the script sets one (0)")
            ->type_name("N");
        return subcommand;
    };
    const auto checking = [&](CLI::App* subcommand) {
        subcommand->add_flag("--strict", options.isStrict, "Exit with 3 if a part was not checked");
        subcommand->add_option("--baseline", options.baselineFile, "Do not fail for the findings that this file lists")
            ->type_name("FILE");
        subcommand
            ->add_option("--write-baseline", options.newBaselineFile, "List the errors that are found in this file")
            ->type_name("FILE");
        return subcommand;
    };

    const auto saving = [&](CLI::App* subcommand) {
        subcommand
            ->add_option("--save", options.savedRunFile,
                         "Also save the result, to open it later without running anything")
            ->type_name("FILE")
            ->check([](const std::string& path) {
                return isSavedRun(path) ? "" : "the file's name must end in .stridescope";
            });
        return subcommand;
    };
    CLI::App* running = saving(checking(
        seeded(onScript(add("run", "Run a script; print its output, tensors, trace and findings", runCommand)))));
    const auto takingPrograms = [&](CLI::App* subcommand) {
        subcommand->get_option("FILE")->description(
            "A script, a paste, a notebook or a data file; - for standard input; or "
            "a CUDA program, whose own arguments follow --");
        subcommand->add_option("-I", options.includes, "For a CUDA program: look for headers in this folder too")
            ->type_name("DIR")
            ->allow_extra_args(false);
        subcommand->add_option("-D", options.defines, "For a CUDA program: define this macro")
            ->type_name("NAME=VALUE")
            ->allow_extra_args(false);
    };
    takingPrograms(running);
    checking(
        add("exec", "Run any command with the simulated GPU as PyTorch's cuda device; print the findings", execCommand))
        ->add_option("COMMAND", options.programArguments, "A build, a test suite or a training script, after --")
        ->type_name("");
    CLI::App* comparing = seeded(
        limited(add("compare", "Find where targets first differ, and whether rounding explains it", compareCommand)));
    addFile(saving(checking(comparing)))->required();
    comparing->add_option("--on", options.comparedTargets, targetHelp + "; twice or more")
        ->type_name("TARGET")
        ->allow_extra_args(false);
    const auto withCase = [&](CLI::App* subcommand, const char* purpose) {
        subcommand->add_option("--case", options.caseName, purpose)->type_name("NAME");
        return seeded(subcommand);
    };
    const auto addSeconds = [&](CLI::App* subcommand, const char* purpose) {
        subcommand->add_option("--seconds", options.seconds, purpose)
            ->type_name("S")
            ->check(CLI::Range(0.001, 1e7).description(""));
    };
    CLI::App* sweeping =
        withCase(onTarget(add("sweep", "Find the layouts, sizes and dtypes that break a script", sweepCommand)),
                 "Run only this case");
    saving(checking(sweeping))
        ->add_option("FILE", options.files, "One script or more; - for standard input")
        ->type_name("")
        ->required()
        ->each([&](const std::string& file) { options.file = file; });
    addSeconds(sweeping, "Sweep for this long, filling spare time with random layouts");
    sweeping
        ->add_option("--max-seconds", options.maxSeconds,
                     "Without --seconds: stop each script's sweep after this long (60)")
        ->type_name("S")
        ->check(CLI::Range(0.001, 1e7).description(""));
    sweeping->add_flag("--progress-lines", options.printsProgressLines,
                       "For programs: print \"progress DONE PLANNED FINDINGS\" to standard error");
    sweeping->add_option("--shard", options.shard, "Run only shard I of N, to share a sweep among machines")
        ->type_name("I/N");
    sweeping->add_option("--junit", options.junitFile, "Also write JUnit XML")->type_name("FILE");
    sweeping->add_option("-j,--jobs", options.jobs, "How many workers (one for each core)")
        ->type_name("N")
        ->check(CLI::Range(1, 1024).description(""));
    saving(checking(seeded(onScript(
        add("audit", "Repeat each call of a model on contiguous copies, and name those that differ", auditCommand)))));

    const auto writing = [&](CLI::App* subcommand) {
        addFile(withCase(limited(subcommand), "Use this case of the sweep, and not the script as written"))->required();
        subcommand
            ->add_option("--on", options.comparedTargets, targetHelp + "; give two to keep a difference between them")
            ->type_name("TARGET")
            ->allow_extra_args(false);
        subcommand->add_option("-o,--output", options.outputFile, "Write to this file and not to standard output")
            ->type_name("FILE");
        return subcommand->add_option("--as", options.form, "The form of the reproducer")
            ->type_name("FORM")
            ->check(CLI::IsMember(std::vector<std::string>(exportFormNames.begin(), exportFormNames.end())));
    };
    CLI::App* shrinking = add("shrink", "Cut a failing script down to a small reproducer", shrinkCommand);
    writing(shrinking);
    addSeconds(shrinking, "Stop shrinking after this long (60)");
    writing(add("export", "Write a script as a stand-alone reproducer, test or bug report", exportCommand))->required();
    CLI::App* explaining = seeded(onScript(
        add("explain", "Explain each tensor's strides, and what they mean for views and speed", explainCommand)));
    CLI::Option* explained = explaining->add_option("NAME", options.tensorName, "Only this tensor")->type_name("");
    explaining->add_option("--view", options.viewSizes, "Say only whether it can be viewed with these sizes")
        ->type_name("SIZES")
        ->needs(explained);
    CLI::App* tracing = seeded(onScript(add("origin", "Say where the value of one element came from", originCommand)));
    tracing->add_option("ELEMENT", options.tensorName, "Such as 'y[2, 3]' or 'w.grad[0]'")->type_name("")->required();
    takingPrograms(tracing);

    CLI::App* drawing = seeded(onScript(add("draw", "Write the picture of a tensor over its storage", drawCommand)));
    drawing->add_option("NAME", options.tensorName, "The tensor")->type_name("")->required();
    drawing->add_option("-o,--output", options.outputFile, "A file that ends in .svg, .png or .pdf")
        ->type_name("FILE")
        ->required();
    drawing->add_option("--picture", options.pictureKind, "By default the elements, unless they are too many to label")
        ->check(CLI::IsMember({"memory-order", "elements"}));
    drawing->add_option("--names", options.axisNames, "Names for its axes, such as 'B T C'")->type_name("NAMES");
    drawing->add_option("--colour,--color", options.colouring, "Colour by this dimension, or by value")
        ->type_name("DIM|value");
    drawing->add_flag("--views", options.stacksViews, "Add the other views of its storage");
    drawing->add_flag("--indices", options.showsIndices, "Add the index that reaches each cell");
    drawing->add_flag("--ruler", options.hasRuler, "Add bytes, sectors and cache lines");
    CLI::App* storing = seeded(onScript(add("save", "Write a tensor's values to a file", saveCommand)));
    storing->add_option("NAME", options.tensorName, "The tensor, or NAME.grad")->type_name("")->required();
    storing->add_option("-o,--output", options.outputFile, "A file that ends in .npy or .csv")
        ->type_name("FILE")
        ->required();
    limited(add("lesson", "Check a lesson that you have written, and print its answers", lessonCommand))
        ->add_option("FILE", options.file, "Its Markdown file")
        ->type_name("")
        ->required();
    checking(
        onScript(add("gradcheck", "Check first and second derivatives against finite differences", gradcheckCommand)));
    onTarget(add("selftest", "Check every op over edge layouts against a float64 reference", selftestCommand))
        ->add_option("--only", options.only, "Only the ops that match")
        ->type_name("GLOB");
    CLI::App* timing = seeded(onTarget(
        add("bench", "Time a script's last statement, or without a script the target's bandwidth", benchCommand)));
    CLI::Option* timedFile = addFile(timing);
    timing->add_option("--layouts", options.tensorName, "Also time it with this input in each other layout")
        ->type_name("NAME")
        ->needs(timedFile);
    timing->add_option("--side", options.side, "The size of the square matrices that measure bandwidth")
        ->type_name("N")
        ->check(CLI::Range(1, 1 << 20).description(""))
        ->excludes(timedFile);
    CLI::App* listing = add("targets", "Say which targets this machine has, and what the others lack", targetsCommand);
    listing->add_option("--add", options.addedPython, "Add this Python to the list of targets")->type_name("PYTHON");
    listing->add_option("--remove", options.removedPython, "Remove a Python that was added")->type_name("PYTHON");
    add("ops", "List the ops and names that the engine has", opsCommand);
}

std::vector<CommandUsage> usageOf(const CLI::App& app) {
    std::vector<CommandUsage> commands;
    for (const CLI::App* command : app.get_subcommands({})) {
        commands.push_back({command->get_name(), command->get_description()});
        for (const CLI::Option* option : command->get_options()) {
            OptionUsage usage{.purpose = option->get_description()};
            for (const std::string& name : option->get_snames())
                usage.spellings.push_back("-" + name);
            for (const std::string& name : option->get_lnames())
                usage.spellings.push_back("--" + name);
            if (option->get_positional())
                usage.spellings.push_back(option->get_name());
            else if (const std::string type = option->get_type_name(); option->get_expected_min() > 0)
                usage.value = type.substr(0, type.find(':'));
            commands.back().options.push_back(std::move(usage));
        }
    }
    return commands;
}

int refuse(const Error& error, const Options& options, bool wantsJson) {
    const std::string place =
        !error.span.isValid() ? "stridescope"
        : error.kind == ErrorKind::Usage
            ? fmt::format("{}:{}", options.file, error.span.line)
            : fmt::format("{}:{}:{}: {}", options.file, error.span.line, error.span.column, error.pythonClass);
    std::cerr << place << ": " << error.message << (error.hint.empty() ? "" : "\n  hint: ") << error.hint << '\n';
    const inspect::Conclusion conclusion = conclusionOf(error);
    if (wantsJson)
        std::cout << runDocument(
            {.status = Status::Error,
             .failure = Failure{error.pythonClass, error.message, error.hint, error.span, error.span}},
            conclusion);
    const bool hasCheckedNothing = conclusion.verdict == inspect::Verdict::Inconclusive && !options.isStrict;
    return hasCheckedNothing ? Unusable : exitStatusOf(conclusion.verdict, options);
}

/// Takes what follows `run ... program.cu ... --` or `exec ... --` as it is, which CLI11 would not, and returns how
/// many arguments are left. A `--` before the file only ends the options, as it does for any command.
int takeProgramArguments(int argc, char** argv, Options& options) {
    const std::string_view command = argc < 2 ? "" : argv[1];
    if (command != "run" && command != "origin" && command != "exec")
        return argc;
    char** const end = argv + argc;
    char** const start = command != "exec" ? std::find_if(argv, end, isCudaFile) : argv;
    char** const separator = std::find(start, end, std::string_view("--"));
    if (separator != end)
        options.programArguments.assign(separator + 1, end);
    return static_cast<int>(separator - argv);
}

} // namespace

int runCommandLine(int argc, char** argv) {
    Options options;
    argc = takeProgramArguments(argc, argv, options);
    const bool wantsJson = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
    try {
        CLI::App app("stridescope: a workbench for debugging tensors. Without a command it opens the window.",
                     "stridescope");
        app.set_version_flag("--version", "stridescope " STRIDESCOPE_VERSION);
        app.add_option("FILE", options.file, "A script, a lesson, a data file or a saved run to open in the window")
            ->type_name("");
        app.footer("Exit status: 0 clean; 1 the script raised or crashed, or an error was found; 2 bad usage or "
                   "unsupported input; 3 inconclusive, with --strict.");
        app.require_subcommand(0, 1);
        Command chosen = nullptr;
        defineCommands(app, options, chosen);
        std::string usageForm;
        app.add_option("--usage", usageForm, "Print the manual page or a shell's completions")
            ->type_name("FORM")
            ->check(CLI::IsMember(std::vector<std::string>(usageForms.begin(), usageForms.end())));

        try {
            app.parse(argc, argv);
        } catch (const CLI::Success& request) {
            std::ostringstream help;
            const int status = app.exit(request, help);
            print(help.str());
            return status;
        } catch (const CLI::ParseError& error) {
            const bool lacksCommand = app.get_subcommands().empty() && !options.file.empty();
            throw UsageError("{}", lacksCommand ? fmt::format("there is no command '{}'", options.file) : error.what())
                .withHint("see stridescope --help");
        }
        if (!usageForm.empty()) {
            print(usageFile(usageForm, usageOf(app)));
            return Clean;
        }
        checkLimitVariables();
        if (!chosen)
            openWindow(options);
        if (isSavedRun(options.file) || std::ranges::any_of(options.files, isSavedRun)) {
            if (chosen == runCommand || chosen == compareCommand || chosen == sweepCommand || chosen == auditCommand)
                return showSavedRun(options);
            if (chosen != explainCommand && chosen != drawCommand)
                throw UsageError("{} is a saved run, and this command would have to run its script", options.file)
                    .withHint("run, explain, draw and the window show it; the window can also save its script");
        }
        if (chosen != runCommand && chosen != originCommand && isCudaFile(options.file))
            throw UsageError("{} is CUDA source, and only `stridescope run` and `origin` take a whole program",
                             options.file)
                .withHint("for this command, launch its kernels from a script with stridescope.kernel");
        targets::watchBuilds([said = std::set<std::string>()](const std::string& what) mutable {
            if (said.insert(what).second) // a sweep's workers wait for one build
                std::cerr << "stridescope: building " + what + "\n";
        });
        return chosen(options);
    } catch (const Error& error) {
        return refuse(error, options, wantsJson);
    }
}

} // namespace stridescope::cli
