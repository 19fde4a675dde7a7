FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv==0.14.1
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/gpukb uv sync --locked --no-dev --no-editable --compile-bytecode

FROM python:3.15-slim
RUN useradd --system --uid 10001 gpukb && install -d -o gpukb -m 700 /data
COPY --from=build /opt/gpukb /opt/gpukb
ENV PATH=/opt/gpukb/bin:$PATH GPUKB_DATA_DIR=/data
USER gpukb
VOLUME /data
EXPOSE 8000
CMD ["gpukb", "serve", "--host", "0.0.0.0"]
