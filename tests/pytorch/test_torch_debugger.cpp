#include "core/checks/origin/link_text.h"
#include "gpu/nvcc/toolkit.h"
#include "tests/support/processes.h"
#include "tests/support/replays.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

using namespace stridescope;
using namespace stridescope::record;
using namespace stridescope::test;

/// The debugger and origins for kernels that a real PyTorch launches.
class TorchDebuggerTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    Replayed onPyTorch(const QByteArray& script) const {
        const QString path = writeFile(m_folder.filePath("script.py"), script);
        return Replayed({.script = script.toStdString(), .origin = {path.toStdString(), true}},
                        "torch=" + pytorchPython().toStdString() + ",gpu=sim");
    }

private slots:
    void initTestCase() { SS_NEEDS_PYTORCH(); }

    void aTritonProgramHasTiles() {
        if (execute(pytorchPython(), {"-c", "import triton"}).status != 0)
            QSKIP("that Python has no Triton");
        Replayed replayed = onPyTorch(R"(import torch, triton, triton.language as tl
@triton.jit
def row_sums(x, y, columns):
    rows = tl.program_id(0) * 4 + tl.arange(0, 4)
    across = tl.arange(0, 64)
    values = tl.load(x + rows[:, None] * 72 + across[None, :], across[None, :] < columns, 0.)
    tl.store(y + rows, tl.sum(values.to(tl.float32), 1))
x = torch.arange(8 * 80., device="cuda").half().view(8, 80)[:, :48]
y = torch.empty(8, device="cuda")
row_sums[(2,)](x, y, 48)
z = y.exp()
)");
        const DebugState& state =
            replayed.debug({.move = DebugMove::ToFinding, .finding = replayed.run().findings.back()});
        QCOMPARE(state.stack.front().place.line, 6);
        QCOMPARE(state.tiles.size(), 1U);
        const AccessTile& tile = state.tiles[0];
        QCOMPARE(tile.sizes, (Dims{4, 64}));
        QCOMPARE(tile.cells[64].toInt(), 72);
        QCOMPARE(tile.verdicts[64].toInt(), KernelAccess::Gap);
        QCOMPARE(tile.values[3 * 64 + 47].toDouble(), 3 * 72 + 47);
        QVERIFY(tile.mask[47].toBool());
        QVERIFY(!tile.mask[48].toBool());

        const std::string text = origin::chainText(replayed.originOf("z[1]"));
        SS_CONTAINS(text, "exp at script line 11. stridescope cannot see inside it");
        SS_CONTAINS(text, "row_sums: stored at line 7 by programs 0 to 1");
        const std::string own = origin::chainText(replayed.originOf("y[1]"));
        SS_CONTAINS(own, "✕ └ storage 72 … 79");
        SS_CONTAINS(own, "└ x[1, 0] … x[1, 39]");
    }

    void anExtensionHasVariablesOnTheScriptsLines() {
        if (!gpu::nvcc::hasToolkit())
            QSKIP("there is no nvcc");
        Replayed replayed = onPyTorch(R"(import ctypes, torch
from torch.utils.cpp_extension import load_inline
source = """
__global__ void twice(const float* x, float* y) {
    int i = threadIdx.x;
    y[i] = 2 * x[i];
}
extern "C" void launch(const float* x, float* y) { twice<<<1, 4>>>(x, y); }
"""
path = load_inline("stepped", [], [source], is_python_module=False, no_implicit_headers=True)
x = torch.arange(4., device="cuda")
y = torch.zeros(4, device="cuda")
ctypes.CDLL(path).launch(ctypes.c_void_p(x.data_ptr()), ctypes.c_void_p(y.data_ptr()))
y.cpu()
)");
        const DebugState& state = replayed.debug({.move = DebugMove::ToLine, .path = "script.py", .line = 5});
        QCOMPARE(state.notes, std::vector<std::string>());
        QCOMPARE(state.stack.front().place.line, 5);
        SS_COMPARE_TEXT(state.variables.at(0).name + state.variables[0].lanes[3].text, "i3");
    }

    void aKernelFromAFileIsALaunchToo() {
        if (!gpu::nvcc::hasToolkit())
            QSKIP("there is no nvcc");
        writeFile(m_folder.filePath("k.cu"),
                  "__global__ void k(const float* x, float* y) {\n    int i = threadIdx.x;\n    y[i] = x[3 - i];\n}\n");
        Replayed replayed = onPyTorch("import torch, stridescope\nx = torch.arange(4.)\ny = "
                                      "torch.zeros(4)\nstridescope.kernel('k.cu', 'k')[1, 4](x, y)\n");
        SS_COMPARE_TEXT(replayed.debug({.move = DebugMove::ToLine, .line = 3}).lineNotes.back().text,
                        "writes y[0] = 3");
        SS_CONTAINS(origin::chainText(replayed.originOf("y[1]")), "└ x[2] = 2");
    }
};

SS_SUITE(TorchDebuggerTest, "torch_debugger");

#include "test_torch_debugger.moc"
