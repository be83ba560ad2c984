"""Settings, all from the environment. With none set, the site runs on loopback out of one data folder."""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import environ
from csp.constants import NONE, SELF, UNSAFE_INLINE

from nilm_arena.api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from nilm_arena.data_folder import data_folder, generated_secret_key

env = environ.Env()
DATA_DIR = data_folder()
FRONTEND = Path(str(files("nilm_frontend")))

# Hosting

HOSTED = env.bool("NILM_ARENA_HOSTED", False)
if HOSTED:
    SECRET_KEY = env.str("NILM_ARENA_SECRET_KEY")
    ALLOWED_HOSTS = env.list("NILM_ARENA_HOSTS")
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
else:
    SECRET_KEY = env.str("NILM_ARENA_SECRET_KEY", "") or generated_secret_key()
    ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]

DATABASES = {"default": env.db("DATABASE_URL", f"sqlite:///{DATA_DIR}/arena.sqlite3")}
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # Without these, concurrent writers fail instead of waiting their turn.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
BROKER_URL = env.str("REDIS_URL", f"sqla+sqlite:///{DATA_DIR}/broker.sqlite3")
MEDIA_ROOT = DATA_DIR / "files"
CACHES = {"default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "cache"}}

# Limits

JOB_SECONDS = env.int("NILM_ARENA_JOB_SECONDS", 6 * 3600)
JOB_MEMORY_BYTES = env.int("NILM_ARENA_JOB_MEMORY_MB", 8192) << 20
JOB_LEASE_SECONDS = env.float("NILM_ARENA_JOB_LEASE_SECONDS", 20)
DAILY_SUBMISSIONS = env.int("NILM_ARENA_DAILY_SUBMISSIONS", 500)
QUOTA_BYTES = int(env.float("NILM_ARENA_QUOTA_GB", 20 if HOSTED else 1024) * 2**30)
DISK_RESERVE_BYTES = 64 << 20
MAX_REQUEST_BYTES = 2 << 30

# Django

INSTALLED_APPS = [
    "nilm_arena.accounts",
    "nilm_arena.jobs",
    "nilm_arena.datasets",
    "nilm_arena.benchmarks",
    "nilm_arena.submissions",
    "nilm_arena.uploads",
    "nilm_arena.recordings",
    "nilm_arena.identifications",
    "nilm_arena.operations",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "nilm_arena.middleware.refuse_oversized_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "nilm_arena.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [FRONTEND / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "nilm_frontend.tags",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

# Static files are served from the installed packages, so there is no collecting step. Finding Plotly's
# script by its spec spares importing Plotly.
STATIC_URL = "static/"
STATICFILES_DIRS = [
    FRONTEND / "static",
    ("plotly", Path(str(getattr(find_spec("plotly"), "origin", ""))).with_name("package_data")),
]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "style-src": [SELF, UNSAFE_INLINE],  # Plotly styles its charts inline.
        "img-src": [SELF, "data:", "blob:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name} {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": env.str("NILM_ARENA_LOG_LEVEL", "WARNING")},
    "loggers": {"django.request": {"level": "ERROR"}},
}

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
