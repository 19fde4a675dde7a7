import os

from django.core.wsgi import get_wsgi_application

from kb.web.gate import Gate

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kb.settings")
application = Gate(get_wsgi_application())
