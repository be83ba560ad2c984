import pytest
from django.urls import reverse
from django.utils import timezone

from nilm_arena.accounts.models import User
from nilm_arena.jobs import claims
from nilm_arena.jobs.models import Lane, Worker
from nilm_arena.operations.admin import site
from nilm_arena.submissions.submitting import submit
from tests.support.entries import fresh


def test_staff_see_workers_queues_and_running_jobs(admin_client, owner, benchmark):
    Worker.objects.create(name="rack-1", quick_slots=1, cpu_slots=2, gpu_slots=4, seen=timezone.now())
    entry = submit(owner, benchmark, config="cnn-vi")
    claims.claim("rack-1", Lane.HEAVY, gpu=True)
    page = admin_client.get("/staff/").text
    assert page.count("rack-1") == 2
    assert "Heavy, neural" in page
    assert f"Run {entry.run_id}" in page


def test_every_admin_list_and_row_opens(admin_client, entry):
    for model in site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert admin_client.get(reverse(f"{name}_changelist"), {"q": "o"}).status_code == 200
        assert admin_client.get(reverse(f"{name}_change", args=[model.objects.first().pk])).status_code == 200


@pytest.mark.parametrize("what", ["accounts_user", "datasets_dataset"])
def test_deleting_in_the_admin_keeps_other_people_s_scores(
    admin_client, owner, stranger, benchmark, work, what
):
    theirs = submit(stranger, benchmark, config="knn")
    work()
    row = owner if what == "accounts_user" else owner.datasets.get()
    admin_client.post(reverse(f"admin:{what}_delete", args=[row.pk]), {"post": "yes"})
    assert not type(row).objects.filter(pk=row.pk).exists()
    assert fresh(theirs).score
    assert User.objects.filter(pk=stranger.pk).exists()
