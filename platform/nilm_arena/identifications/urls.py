from django.urls import path

from nilm_arena.identifications import views

urlpatterns = [
    path("entries/<int:pk>/identify/", views.new, name="identify"),
    path("identifications/", views.own_identifications, name="identifications"),
    path("identifications/<int:pk>/", views.identification_page, name="identification"),
    path("identifications/<int:pk>/progress/", views.progress_panel, name="identification-progress"),
    path("identifications/<int:pk>/delete/", views.delete, name="identification-delete"),
]
