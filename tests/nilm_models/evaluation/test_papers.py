from nilm_models import parse_config
from nilm_models.evaluation import papers
from nilm_models.evaluation.papers import rerun_papers


def test_the_tables_are_written_and_a_second_rerun_trains_nothing(events, tmp_path, monkeypatch):
    monkeypatch.setattr(papers, "STRENGTHS", (0, 1))
    brief = {"training": {"epochs": 1}, "dro": {"epochs": 1}}
    presets = {name: parse_config({"preset": name, **brief}) for name in ("cnn-edm", "dro-edm")}
    tables = rerun_papers(events, tmp_path, seeds=1, presets=presets, processes=1)

    assert [table.name for table in tables] == ["stratified", "unseen-house", "claims", "lambda"]
    assert tables[3].rows[0][1] == tables[0].rows[0][1], "λ = 0 is the control"
    assert "| dro-edm against cnn-edm | unseen-house |" in (tmp_path / "tables.md").read_text()
    assert "simulated" in tables[0].title

    monkeypatch.setattr(papers, "evaluate", None)
    assert rerun_papers(events, tmp_path, seeds=1, presets=presets) == tables
