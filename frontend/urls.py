from django.urls import path, re_path

from frontend import monitoring
from frontend.pages import (
    accounts,
    activity,
    build,
    compare,
    incidents,
    outline,
    overview,
    project,
    settings,
    variants,
)
from frontend.plotly_bundle import plotly_script
from frontend.queries.finding import BUILD_REFERENCE, ID

urlpatterns = [
    path("", overview.overview, name="overview"),
    path("projects/<str:name>/", project.growth, name="project"),
    path("projects/<str:name>/variants/", variants.variants, name="variants"),
    path("projects/<str:name>/settings/", settings.project_settings, name="project-settings"),
    path("compare/", compare.compare, name="compare"),
    re_path(rf"^builds/(?P<reference>{BUILD_REFERENCE})/$", build.build, name="build"),
    re_path(rf"^outlines/(?P<pk>{ID})/$", outline.outline, name="outline"),
    path("incidents/", incidents.incident_list, name="incidents"),
    re_path(rf"^incidents/(?P<pk>{ID})/$", incidents.incident, name="incident"),
    path("activity/", activity.activity, name="activity"),
    path("settings/", settings.general, name="settings"),
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
    path("set-up/", accounts.set_up, name="set-up"),
    path("plotly-<str:wanted>.js", plotly_script, name="plotly"),
    path("healthz", monitoring.healthz),
    path("metrics", monitoring.metrics),
]
