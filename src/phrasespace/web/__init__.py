"""The pages. Each route parses a request, calls what a command would call, and formats it."""

from phrasespace.errors import require

for _module in ("fastapi", "uvicorn", "jinja2", "python_multipart"):
    require(_module, "web")
