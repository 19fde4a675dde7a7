import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kb.settings")
_site = get_wsgi_application()

# These need Django to have started.
from kb.api.lane import SearchLane  # noqa: E402
from kb.web.gate import Gate  # noqa: E402

application = Gate(SearchLane(_site))
