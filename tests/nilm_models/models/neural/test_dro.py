import numpy as np
import pytest
import torch

from nilm_models.models.base import Training
from nilm_models.models.neural import model as neural_model
from nilm_models.models.neural.dro import ProximalGradient
from nilm_models.models.neural.operator_norms import proximal
from nilm_models.models.registry import parse_config


def same_body(first, second):
    pairs = zip(first.network.body.parameters(), second.network.body.parameters(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def test_a_step_is_a_gradient_step_and_then_the_proximal_one_on_weights_alone():
    layer = torch.nn.Linear(4, 3)
    layer(torch.randn(5, 4)).square().sum().backward()
    weight, bias = (p.detach() - 0.1 * p.grad for p in layer.parameters())
    ProximalGradient(layer, step=0.1, strength=2, norm="spectral").step()
    torch.testing.assert_close(layer.weight, proximal(weight, "spectral", 0.2))
    torch.testing.assert_close(layer.bias, bias)


@pytest.mark.parametrize("norm", ["spectral", "one", "infinity"])
def test_the_penalty_shrinks_the_head_and_leaves_the_body_as_in_the_control(small, events, norm):
    control, robust = (
        small(dro={"strength": s, "norm": norm, "epochs": 3}).build().fit(events) for s in (0, 1)
    )
    assert robust.notes["head_norm"] < control.notes["head_norm"]
    assert robust.notes["layer_norm_product"] < control.notes["layer_norm_product"]
    assert same_body(control, robust)


def test_the_penalty_can_cover_every_layer(small, events):
    control, robust = (
        small(dro={"strength": s, "layers": "all", "epochs": 3}).build().fit(events) for s in (0, 1)
    )
    body_norms = [m.notes["layer_norm_product"] / m.notes["head_norm"] for m in (robust, control)]
    assert body_norms[0] < body_norms[1]


@pytest.mark.parametrize("layers", ["last", "all"])
def test_the_head_fits_on_msam(events, layers):
    keys = {"preset": "msam", "training": {"epochs": 1}}
    control, robust = (
        parse_config(keys | {"dro": {"strength": s, "layers": layers, "epochs": 1}}).build().fit(events)
        for s in (0, 1)
    )
    assert robust.notes["head_norm"] < control.notes["head_norm"]


def test_the_control_gets_as_many_epochs_and_each_reports_its_loss(small, events):
    for strength, stage in ((0, "control"), (0.6, "DRO")):
        steps = []
        small(dro={"strength": strength, "epochs": 3}).build().fit(
            events, Training(np.arange(len(events)), steps.append)
        )
        assert [step.stage for step in steps] == ["pre-training"] * 5 + [stage] * 3
        assert [(step.done, step.total) for step in steps] == [(done, 8) for done in range(1, 9)]
        assert steps[4].loss < steps[0].loss


def test_strength_is_chosen_on_inner_splits(small, events):
    steps, houses = [], np.unique(events.columns["house"], return_inverse=True)[1]
    config = small(dro={"strength": None, "candidates": [100, 0.01], "epochs": 3})
    chosen = config.build().fit(events, Training(houses, steps.append))
    given = small(dro={"strength": 0.01, "epochs": 3}).build().fit(events)
    assert chosen.notes["dro_strength"] == 0.01
    assert steps[-1].done == steps[-1].total == len(steps)
    np.testing.assert_array_equal(chosen.predict_proba(events.cycles), given.predict_proba(events.cycles))


def test_the_bodies_that_choose_the_strength_each_leave_out_whole_groups(small, events, monkeypatch):
    trained_on, pretrain = [], neural_model.pretrain

    def watched(network, examples, *rest):
        trained_on.append({row.tobytes() for row in examples.cycles.current})
        return pretrain(network, examples, *rest)

    monkeypatch.setattr(neural_model, "pretrain", watched)
    small(dro={"strength": None, "epochs": 1}).build().fit(events)
    left_out = [[row.tobytes() not in rows for row in events.cycles.current] for rows in trained_on[1:]]
    assert (np.sum(left_out, axis=0) == 1).all()
    houses = events.columns["house"]
    assert not any(set(houses[held]) & set(houses[~held]) for held in np.array(left_out))
