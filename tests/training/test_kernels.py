import numpy as np
import onnx

from weedscout.segment.runtime import Network, in_floating_point
from weedscout.training.pixel import quantise
from weedscout.training.pixel.export import to_model, to_network
from weedscout.training.pixel.kernels import for_cpu_kernels


def test_neither_rearranging_a_graph_nor_storing_it_for_gpus_changes_an_output(
    model, fields, monkeypatch
):
    pictures = np.stack([rgb[:96, :160] for rgb, _ in fields[:2]])
    monkeypatch.setattr(quantise, "for_cpu_kernels", lambda graph: graph)
    exact = to_model(to_network(model), model.info)
    plain = quantise.quantised(exact, pictures)
    rearranged = for_cpu_kernels(onnx.load_from_string(plain.data)).SerializeToString()
    for original, data in ((plain, rearranged), (exact, in_floating_point(plain.data))):
        changed = Network(data, "changed", "cpu", None)
        before, after = (each.run(None, rgb=pictures) for each in (original.network, changed))
        assert before[0].any()
        assert changed.metadata == original.network.metadata
        for expected, output in zip(before, after, strict=True):
            assert np.array_equal(output, expected)
