import pytest

from nilm_models.identification.training import train


@pytest.fixture(scope="session")
def model(events):
    return train(events, "knn")
