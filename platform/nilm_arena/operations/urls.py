from django.urls import path

from nilm_arena.operations import views
from nilm_arena.operations.admin import site

urlpatterns = [
    path("staff/", views.staff, name="staff"),
    path("admin/", site.urls),
]
