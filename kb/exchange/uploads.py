from django.http import HttpRequest


def uploaded_files(request: HttpRequest) -> list[tuple[str, bytes]]:
    return [(file.name or "upload", file.read()) for _, files in request.FILES.lists() for file in files]
