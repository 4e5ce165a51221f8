from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import DefaultRouter

from frontend.api import alerts, builds, destinations, outlines, projects, series, sources, tokens

router = DefaultRouter()
router.include_format_suffixes = False
router.register("projects", projects.Projects)
router.register("sources", sources.Sources)
router.register("rules", alerts.Rules)
router.register("incidents", alerts.Incidents)
router.register("destinations", destinations.Destinations)
router.register("deliveries", alerts.Deliveries)
router.register("series", series.SeriesList)
router.register("builds", builds.Builds)
router.register("outlines", outlines.Outlines, "outline")
router.register("tokens", tokens.Tokens)

urlpatterns = [
    path("compare/", builds.Compare.as_view(), name="api-compare"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    *router.urls,
]
