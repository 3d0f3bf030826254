import os
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from weedscout import load_model
from weedscout.errors import ModelError
from weedscout.segment.runtime import PROVIDERS, Network

pytestmark = pytest.mark.usefixtures("stand_in_as_default")


@pytest.fixture
def fake_gpu(monkeypatch):
    """Pretend that a device's provider is installed; `starts` says whether it then works."""

    def install(device, *, starts):
        class Session(onnxruntime.InferenceSession):
            def __init__(self, data, providers, **rest):
                self.asked = [name for name, _ in providers]
                if not starts and self.asked != [PROVIDERS["cpu"]]:
                    print("EP Error")
                super().__init__(data, providers=[PROVIDERS["cpu"]], **rest)

            def get_providers(self):
                return self.asked if starts else [PROVIDERS["cpu"]]

        installed = [PROVIDERS[device], PROVIDERS["cpu"]]
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: installed)
        monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: starts or print("no cuDNN"))
        monkeypatch.setattr(onnxruntime, "InferenceSession", Session)

    return install


@pytest.mark.parametrize("device", ["cuda", "coreml"])
def test_a_missing_device_is_an_error(run, save, tmp_path, device):
    if PROVIDERS[device] in onnxruntime.get_available_providers():
        pytest.skip(f"this machine has {device}")
    outcome = run("detect", save("a.jpg"), "-o", tmp_path / "out", "--device", device)
    assert outcome.status == 1
    assert f"{device} is not available" in outcome.err


def graph_of(operator):
    """A model file's contents, whose one node takes its input twice."""
    x, y = onnx.helper.make_tensor_value_info("x", 1, []), onnx.ValueInfoProto(name="y")
    graph = onnx.helper.make_graph([onnx.helper.make_node(operator, "xx", "y")], "g", [x], [y])
    versions = {"ir_version": 8, "opset_imports": [onnx.helper.make_opsetid("", 17)]}
    return onnx.helper.make_model(graph, **versions).SerializeToString()


@pytest.mark.parametrize(
    ("installed", "operator", "chosen"),
    [
        ("cuda", "Mul", "cuda"),
        ("cuda", "QuantizeLinear", "cuda"),
        ("coreml", "Mul", "coreml"),
        ("coreml", "QuantizeLinear", "cpu"),
    ],
)
def test_auto_takes_a_device_that_can_run_the_graph(fake_gpu, installed, operator, chosen):
    fake_gpu(installed, starts=True)
    asked = ("auto", installed, "cpu")
    used = [Network(graph_of(operator), "a", device, 1).device for device in asked]
    assert used == [chosen, installed, "cpu"]


@pytest.mark.parametrize("device", ["cuda", "coreml"])
def test_a_gpu_runs_the_exact_graph_of_a_file_that_holds_one(fake_gpu, device):
    fake_gpu(device, starts=True)
    file, exact = (onnx.load_from_string(graph_of(each)) for each in ("Mul", "Add"))
    beside = file.training_info.add().initialization

    def answer(device):
        return Network(file.SerializeToString(), "a", device, 1).run(None, x=np.array(3, "f4"))[0]

    beside.initializer.append(onnx.numpy_helper.from_array(np.ones(1), "as in format 2"))
    assert answer(device) == 9
    beside.CopyFrom(exact.graph)
    assert (answer(device), answer("cpu")) == (6, 9)


def test_what_a_device_lacks_stays_off_standard_output(fake_gpu, capsys):
    fake_gpu("cuda", starts=False)
    Network(graph_of("Mul"), "a", "auto", 1)
    assert capsys.readouterr() == ("", "no cuDNN\nEP Error\n")


def test_a_provider_that_does_not_start_never_passes_for_the_device(fake_gpu):
    fake_gpu("cuda", starts=False)
    assert load_model().network.device == "cpu"
    with pytest.raises(ModelError, match="cuda is not available"):
        load_model(device="cuda")


def test_telemetry_is_off_before_onnx_runtime_is_imported():
    script = """
import os, sys
def watch(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(watch)
import weedscout.cli
"""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", script], env=clean).strip() == b"1"
