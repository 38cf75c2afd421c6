"""Tests of the Python package, which test_capture.cpp runs."""

import contextlib
import io
import pathlib
import random
import runpy
import tempfile
import unittest

import stridescope
import torch


def bytes_of(tensor):
    return torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage()).tolist()


class CaptureTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = pathlib.Path(folder.name) / "naïve ' case.py"

    def rebuilt(self):
        return runpy.run_path(str(self.path))

    @contextlib.contextmanager
    def watching(self, **options):
        with contextlib.redirect_stderr(io.StringIO()), stridescope.capture_failure(self.path, **options) as watch:
            yield watch

    def test_random_views_of_one_storage_come_back_bit_for_bit(self):
        chance = random.Random(1)
        torch.manual_seed(1)
        for _ in range(60):
            dtype = chance.choice([torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int8, torch.bool])
            cells = (torch.randn(chance.choice([100, 400])) * 9).to(dtype)
            views = {}
            for name in "ab"[: chance.randint(1, 2)]:
                sizes = [chance.randint(0, 4) for _ in range(chance.randint(0, 3))]
                views[name] = cells.as_strided(sizes, [chance.randint(0, 9) for _ in sizes], chance.randint(0, 9))
                views[name].requires_grad_(dtype.is_floating_point and chance.random() < 0.5)
            stridescope.capture(self.path, **views)
            back = self.rebuilt()
            for name, view in views.items():
                for aspect in (torch.Tensor.size, torch.Tensor.stride, torch.Tensor.storage_offset, bytes_of):
                    self.assertEqual(aspect(back[name]), aspect(view))
                self.assertEqual((back[name].dtype, back[name].requires_grad), (dtype, view.requires_grad))
            self.assertEqual(len({back[name].untyped_storage()._cdata for name in views}), 1)

    def test_containers_other_dtypes_and_odd_values(self):
        x = torch.tensor([float("nan"), -float("inf"), -0.0, 0.1])
        z = torch.tensor([1 + 2j]).conj()
        stridescope.capture(self.path, x=x, bits=x.view(torch.int16), data={"k'\n": [x, 2.5, None]}, z=z, path=(1,))
        back = self.rebuilt()
        self.assertEqual(bytes_of(back["x"]), bytes_of(x))
        self.assertEqual(back["bits"].data_ptr(), back["x"].data_ptr())
        self.assertIs(back["data"]["k'\n"][0], back["x"])
        self.assertEqual((back["z"].tolist(), back["z"].is_conj(), back["path"]), ([1 - 2j], True, (1,)))

    def test_a_refusal_names_the_argument_and_keeps_the_old_file(self):
        self.path.write_text("kept")
        for named in ({"s": torch.ones(2).to_sparse()}, {"f": print}, {"a b": 1}, {"torch": 1}):
            with self.assertRaisesRegex((TypeError, ValueError), next(iter(named))):
                stridescope.capture(self.path, **named)
        self.assertEqual(self.path.read_text(), "kept")

    def test_an_error_that_leaves_the_block_is_replayed(self):
        x = torch.ones(3, 4)
        for fail in (
            lambda: x.t() @ x.t(),
            lambda: x.t().view(12),
            lambda: x[0].expand(2, 4).add_(1),
            lambda: torch.nn.functional.cross_entropy(x, torch.tensor([0, 9, 1])),
            lambda: torch.nn.functional.cross_entropy(x, torch.tensor([0])),
        ):
            with self.assertRaises(Exception) as original, self.watching() as watch:
                fail()
            self.assertEqual(watch.path, self.path)
            with self.assertRaises(type(original.exception)) as again:
                self.rebuilt()
            self.assertEqual(str(again.exception), str(original.exception))

    def test_a_nan_made_in_place_is_replayed_from_the_old_values(self):
        with self.watching() as watch:
            torch.tensor([4.0, -1.0]).sqrt_()
        self.assertEqual(watch.reason, "sqrt_ made the first NaN")
        self.assertEqual(self.rebuilt()["result"][0], 2)

    def test_a_nan_in_backward_is_found_even_if_nothing_reads_it(self):
        x = torch.zeros(2, requires_grad=True)
        with self.watching() as watch:
            gradients = torch.autograd.grad(x.sqrt(), x, torch.zeros(2))
        self.assertIn("SqrtBackward0", watch.reason)
        self.assertTrue(self.rebuilt()["result"].isnan().all() and gradients[0].isnan().all())

    def test_a_healthy_program_writes_nothing(self):
        with self.watching() as watch:
            with contextlib.suppress(RuntimeError):
                torch.ones(2) + torch.ones(3)
            torch.full((4,), float("nan")).sum()
            x = torch.zeros(3, requires_grad=True)
            (x.norm() + x.std() + x.prod()).backward()  # these formulas mask a NaN of their own
        self.assertIsNone(watch.reason)
        with self.watching(nan=False):
            torch.zeros(1) / 0
        self.assertFalse(self.path.exists())


if __name__ == "__main__":
    unittest.main()
