from django.urls import path

from nilm_arena.datasets import views

urlpatterns = [
    path("", views.dataset_list, name="datasets"),
    path("new/", views.new_dataset, name="dataset-new"),
    path("<slug:slug>/", views.dataset_page, name="dataset"),
    path("<slug:slug>/v<int:number>/", views.dataset_page, name="dataset-version"),
    path("<slug:slug>/settings/", views.dataset_settings, name="dataset-settings"),
    path("<slug:slug>/versions/", views.new_version, name="version-new"),
    path("<slug:slug>/delete/", views.delete, name="dataset-delete"),
]
