from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from nilm_arena.api.catalogue import ModelKinds, Presets
from nilm_arena.benchmarks.api import Benchmarks
from nilm_arena.datasets.api import Datasets
from nilm_arena.leaderboards.api import Leaderboards
from nilm_arena.submissions.api import Submissions

router = SimpleRouter(use_regex_path=False)
router.register("datasets", Datasets, "dataset")
router.register("benchmarks", Benchmarks, "benchmark")
router.register("benchmarks", Leaderboards, "leaderboard")
router.register("submissions", Submissions, "submission")

app_name = "api"
urlpatterns = [
    path("", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("presets/", Presets.as_view(), name="presets"),
    path("model-kinds/", ModelKinds.as_view(), name="model-kinds"),
    *router.urls,
    path("", include("nilm_arena.uploads.api")),
    path("", include("nilm_arena.recordings.api")),
    path("", include("nilm_arena.identifications.api")),
]
