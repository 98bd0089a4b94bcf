# From the top of the checkout: docker build -f deploy/Dockerfile -t termsieve:0.1.0 .
FROM python:3.12-slim AS base
# numba keys its cache on the CPU, so kernels built for this one would not load on the next.
ENV NUMBA_CPU_NAME=generic \
    PATH=/opt/termsieve/bin:$PATH

FROM base AS build
COPY . /src
RUN python -m venv /opt/termsieve \
 && /opt/termsieve/bin/pip install --no-cache-dir "/src[librdkafka,msk,parquet,registry]"
RUN NUMBA_CACHE_DIR=/opt/termsieve/kernels \
    /opt/termsieve/bin/python /src/deploy/container/compile_kernels.py \
 && install -m 755 /src/deploy/container/entrypoint /opt/termsieve/bin/

FROM base
COPY --from=build /opt/termsieve /opt/termsieve
ENV NUMBA_CACHE_DIR=/tmp/kernels \
    XDG_CACHE_HOME=/tmp \
    MPLCONFIGDIR=/tmp/matplotlib
USER 65532:65532
EXPOSE 9731
ENTRYPOINT ["entrypoint"]
CMD ["--help"]
