from typing import Any

from django import template

from kb.cases import vocabulary
from kb.cases.wording import environment_text, range_text
from kb.catalog.errors import error_label
from kb.catalog.gpus import all_gpus
from kb.diagnosis.wording import error_role, error_whereabouts
from kb.search.selection import AFFECTED
from kb.web.markup import render_highlights, render_inline, render_markdown

register = template.Library()

for _function in (environment_text, range_text, error_label, error_role, error_whereabouts):
    register.filter(_function)
register.filter("markdown", render_markdown)
register.filter("inline", render_inline)


@register.filter
def label(value: str, choices: str) -> str:
    return str((AFFECTED if choices == "AFFECTED" else getattr(vocabulary, choices)).get(value, ""))


@register.filter
def highlighted(snippet: dict[str, Any]) -> str:
    return render_highlights(snippet["text"], snippet["highlights"])


@register.filter
def gpu_slug(name: str) -> str:
    return str(all_gpus().get(name, {}).get("slug", ""))
