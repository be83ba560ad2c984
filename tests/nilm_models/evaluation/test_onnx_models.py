import pytest
from onnx import TensorProto, helper

from nilm_models import InputError
from nilm_models.evaluation.onnx_models import OnnxModel, check_onnx
from tests.support.onnx_export import features, train_outside


def exported(events, **options):
    return train_outside(events.cycles.voltage, events.cycles.current, events.label, **options)


@pytest.mark.parametrize("batch", ["events", 1])
def test_it_gives_the_probabilities_that_it_gave_at_home(events, batch):
    estimator, model = exported(events, batch=batch)
    at_home = estimator.predict_proba(features(events.cycles.voltage, events.cycles.current))
    assert OnnxModel(model.SerializeToString(), events.classes)(events.cycles) == pytest.approx(
        at_home, abs=1e-4
    )


def external_data_in_a_subgraph(model):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[1], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="weights.bin")
    branch = helper.make_graph([helper.make_node("Constant", [], ["w"], value=tensor)], "branch", [], [])
    model.graph.node.append(helper.make_node("If", ["condition"], ["w"], then_branch=branch))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (external_data_in_a_subgraph, "external data"),
        (
            lambda model: setattr(model.graph.node[0], "domain", "com.example"),
            "'com.example.Mul' is not standard",
        ),
        (
            lambda model: setattr(model.graph.input[0], "name", "x"),
            "inputs must be 'voltage', 'current' or both",
        ),
        (
            lambda model: setattr(model.graph.input[0].type.tensor_type.shape.dim[2], "dim_value", 7),
            r"\[events, 1, 40\]",
        ),
        (
            lambda model: setattr(model.metadata_props[0], "value", '["Sauna"]'),
            "unknown or repeated: 'sauna'",
        ),
    ],
)
def test_a_model_that_breaks_a_rule_is_refused_without_being_run(events, spoil, message):
    spoil(model := exported(events)[1])
    with pytest.raises(InputError, match=message):
        check_onnx(model.SerializeToString(), events.classes, 1, events.cycles.samples)


def test_a_file_that_is_not_onnx_is_refused(events):
    with pytest.raises(InputError, match="not an ONNX model"):
        check_onnx(b"\x80\x04\x95 a pickle", events.classes, 1, 40)


def test_numbered_classes_need_their_order_spelt_out(events):
    model = exported(events)[1]
    model.ClearField("metadata_props")
    with pytest.raises(InputError, match="sort differently"):
        check_onnx(model.SerializeToString(), sorted(map(str, range(11))), 1, events.cycles.samples)
