"""Django's settings. docs/deployment.md describes every variable that is read here."""

from urllib.parse import urlsplit

from sizetrack import environment as env
from sizetrack import home
from sizetrack.remote.net.addresses import is_loopback

HOME = home.folder("SIZETRACK_HOME")
SCRATCH = home.folder("SIZETRACK_SCRATCH", HOME / "scratch")
BASE_URL = env.url("SIZETRACK_BASE_URL").rstrip("/")
# Unset, it depends on who can reach the site; see `frontend.api.access.is_open`.
REQUIRE_LOGIN = env.flag("SIZETRACK_REQUIRE_LOGIN") if env.text("SIZETRACK_REQUIRE_LOGIN") else None
TRUSTED_PROXY = env.text("SIZETRACK_TRUSTED_PROXY")
# Django hides settings with SECRET in their name from error reports.
SLACK_WEBHOOK_SECRET = env.url("SIZETRACK_SLACK_WEBHOOK_URL")
ALLOW_PRIVATE_LINKS = env.flag("SIZETRACK_ALLOW_PRIVATE_LINKS")
POLL_SECONDS = env.number("SIZETRACK_POLL_SECONDS", 3600)
TICK_SECONDS = env.number("SIZETRACK_TICK_SECONDS", 15)
LEASE_SECONDS = env.number("SIZETRACK_LEASE_SECONDS", 180)
RETRY_SECONDS = env.number("SIZETRACK_RETRY_SECONDS", 300)
MEASURE_SECONDS = env.number("SIZETRACK_MEASURE_SECONDS", 1800)
MEASURE_MEMORY = env.size("SIZETRACK_MEASURE_MEMORY", "6GiB")
MAX_UPLOAD = env.size("SIZETRACK_MAX_UPLOAD", "8GiB")
KEEP_RECENT = env.number("SIZETRACK_KEEP_RECENT", 30)

DEBUG = False
SECRET_KEY = home.secret_key(HOME)
ALLOWED_HOSTS = [
    *("localhost", "127.0.0.1", "[::1]"),
    *filter(None, [urlsplit(BASE_URL).hostname]),
    *env.text("SIZETRACK_ALLOWED_HOSTS").replace(",", " ").split(),
]
IS_EXPOSED = bool(TRUSTED_PROXY) or not all(map(is_loopback, ALLOWED_HOSTS))
CSRF_TRUSTED_ORIGINS = [BASE_URL] if BASE_URL else []
CSRF_FAILURE_VIEW = "frontend.pages.errors.csrf_failure"
BEHIND_TLS = BASE_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 86400 * BEHIND_TLS
SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]

INSTALLED_APPS = [
    "ingest",
    "frontend",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "frontend.middleware.content_security_policy",
    "frontend.middleware.compress_documents",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "frontend.middleware.refuse_nul",
    "frontend.middleware.require_login",
    "frontend.crowding.take_turns",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "sizetrack.urls"
WSGI_APPLICATION = "sizetrack.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "frontend.monitoring.disk_notice",
            ],
            "builtins": ["frontend.templatetags.sizes", "django.templatetags.static"],
        },
    }
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "overview"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
TIME_ZONE = "UTC"
USE_I18N = False

DATABASES = {"default": home.database(HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# Workers share nothing but Postgres and Redis, so there uploads wait in the database.
_UPLOADS = (
    {"BACKEND": "ingest.storage.uploads.DatabaseStorage"}
    if "postgresql" in DATABASES["default"]["ENGINE"]
    else {"BACKEND": "django.core.files.storage.FileSystemStorage"}
)
STORAGES = {
    "default": env.document("SIZETRACK_STORAGE") or _UPLOADS,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = HOME / "uploads"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_HANDLERS = ["frontend.uploading.NamelessFiles"]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # no collectstatic step
WHITENOISE_MAX_AGE = 0  # revalidated, so an upgrade never mixes old and new modules

CELERY_BROKER_URL = env.text("CELERY_BROKER_URL")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "frontend.api.access.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["frontend.api.access.ReadOrWrite"],
    "DEFAULT_PARSER_CLASSES": ["frontend.api.formats.StrictJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["frontend.api.formats.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "frontend.api.lists.Pages",
    "DEFAULT_SCHEMA_CLASS": "frontend.api.schema.Schema",
    "DEFAULT_THROTTLE_RATES": {"costly": "120/min", "sign-in": "10/min"},
    "EXCEPTION_HANDLER": "frontend.api.errors.handle",
    "NUM_PROXIES": 0,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "sizetrack",
    "DESCRIPTION": "Sizes of builds, why they changed, and whether a release may ship.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"],
    "POSTPROCESSING_HOOKS": ["frontend.api.schema.add_documents"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {message}", "style": "{", "datefmt": "%F %T"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "ingest": {"level": "INFO"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        "urllib3": {"level": "ERROR"},  # its other lines quote addresses, which can be secrets
    },
}
