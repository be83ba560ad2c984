"""Prediction from plain arrays agrees with the library that trained them."""

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy.special import logsumexp, softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from nilm_models import InputError, parse_config
from nilm_models.features import ElectricalFeatures
from nilm_models.models.classical.hmm import log_likelihood
from nilm_models.models.classical.learnt import standardised
from nilm_models.models.classical.svm import MARGIN_ODDS
from nilm_models.simulator import simulate_events

EVENTS = simulate_events(houses=6, events_per_device=2)
NEW = simulate_events(houses=3, events_per_device=1, seed=1).cycles
features = ElectricalFeatures()


def fit(events=EVENTS, **keys):
    return parse_config(keys).build().fit(events)


def test_knn_votes_as_scikit_learn_does():
    model = fit(kind="knn", neighbours=5)
    known, new = (standardised(features(cycles), model.learnt) for cycles in (EVENTS.cycles, NEW))
    theirs = KNeighborsClassifier(5, weights="distance").fit(known, EVENTS.label).predict_proba(new)
    np.testing.assert_allclose(model.predict_proba(NEW), theirs, atol=0.02)


@pytest.mark.parametrize("classes", [2, 3, 9])
def test_svm_couples_the_margins_that_libsvm_gives(classes):
    events = EVENTS[np.isin(EVENTS.label, EVENTS.classes[:classes])]
    model = fit(events, kind="svm", cost=10, gamma=2)
    known, new = (standardised(features(cycles), model.learnt) for cycles in (events.cycles, NEW))
    svc = SVC(C=10, gamma=2 / known.shape[1], decision_function_shape="ovo").fit(known, events.label)
    margins = np.zeros((len(new), classes, classes))
    pairs = svc.decision_function(new)
    margins[:, *np.triu_indices(classes, 1)] = -pairs[:, None] if classes == 2 else pairs
    theirs = softmax(-logsumexp(-MARGIN_ODDS * (margins - margins.mT), axis=2), axis=1)
    np.testing.assert_allclose(model.predict_proba(NEW), theirs, atol=0.01)


def test_the_forest_votes_as_scikit_learns_does():
    state = np.random.RandomState(np.random.SeedSequence(0).generate_state(1))
    theirs = ExtraTreesClassifier(60, random_state=state).fit(
        features(EVENTS.cycles), EVENTS.label, np.full(108, 1 / 12)
    )
    ours = fit(kind="forest", trees=60).predict_proba(NEW)
    np.testing.assert_allclose(ours, theirs.predict_proba(features(NEW)), atol=1e-6)


def test_the_forward_algorithm_scores_as_hmmlearn_does():
    chains = fit(kind="hmm", iterations=2).learnt
    frames = np.random.default_rng(0).normal(size=(3, 16, chains["means"].shape[-1]))
    theirs = GaussianHMM(8)
    stay = chains["stay"][4]
    theirs.startprob_, theirs.transmat_ = np.eye(8)[0], np.diag(stay) + np.diag(1 - stay[:-1], k=1)
    theirs.means_, theirs.covars_ = chains["means"][4], chains["variances"][4]
    np.testing.assert_allclose(log_likelihood(frames, chains)[:, 4], [theirs.score(x) for x in frames])


def test_a_chain_with_more_states_than_frames_is_refused():
    with pytest.raises(InputError, match="'states' can be at most 16"):
        parse_config({"preset": "hmm", "states": 20})
