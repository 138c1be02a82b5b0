# TensorFlow 2.10.1, Python 3.9.23.
# Written by envbuild from envbuild.lock. Build it from this folder:  docker build .
#
# Behind a private index, add  --build-arg INDEX_URL=... --build-arg CONDA_CHANNEL_ALIAS=...
# Behind a company CA, put its certificate in this folder as company-ca.crt.
# Neither reaches the final image.
# A package's address needs  --build-arg TEAM_FOLDER  which does not reach the final image either.

FROM debian:bookworm-slim AS installer
# Debian's archive drops superseded versions, so a pin here would soon break the build.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git python3-venv \
 && rm -rf /var/lib/apt/lists/*
ARG INDEX_URL EXTRA_INDEX_URL INSECURE_HOST CONDA_CHANNEL_ALIAS
ENV PIP_INDEX_URL=$INDEX_URL \
    PIP_TRUSTED_HOST=$INSECURE_HOST \
    PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
    UV_DEFAULT_INDEX=$INDEX_URL \
    UV_EXTRA_INDEX_URL=$EXTRA_INDEX_URL \
    UV_INDEX_STRATEGY=unsafe-best-match \
    UV_INSECURE_HOST=$INSECURE_HOST \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    CONDA_CHANNEL_ALIAS=$CONDA_CHANNEL_ALIAS \
    PATH=/installer/bin:$PATH
WORKDIR /build
COPY install_prefix.py compile_bytecode.py company-ca.cr[t] ./
RUN if [ -f company-ca.crt ]; then cat company-ca.crt >> "$SSL_CERT_FILE"; fi \
 && python3 -m venv /installer \
 && pip install --no-cache-dir py-rattler==0.30.0 uv==0.13.15

FROM installer AS python
COPY layers/python.json .
RUN python install_prefix.py python.json /opt/python
# So that every build gives the same files.
ENV SOURCE_DATE_EPOCH=315619200 \
    PYTHONHASHSEED=0 \
    WRAPT_INSTALL_EXTENSIONS=false \
    UV_PYTHON=/opt/python/bin/python \
    UV_NO_INSTALLER_METADATA=1 \
    UV_NO_CACHE=1
RUN "$UV_PYTHON" -B compile_bytecode.py /opt/python /opt/python

FROM python AS tensorflow
COPY layers/tensorflow.txt .
RUN uv pip install --no-deps --require-hashes --prefix /layer --requirements tensorflow.txt \
 && "$UV_PYTHON" -B compile_bytecode.py /layer /opt/python

FROM python AS companions
ARG TEAM_FOLDER
COPY layers/companions.txt .
RUN uv pip install --no-deps --require-hashes --prefix /layer --requirements companions.txt \
 && "$UV_PYTHON" -B compile_bytecode.py /layer /opt/python

FROM python AS packages
ARG TEAM_FOLDER
COPY layers/packages.txt .
RUN uv pip install --no-deps --require-hashes --prefix /layer --requirements packages.txt \
 && "$UV_PYTHON" -B compile_bytecode.py /layer /opt/python

FROM python AS gitpackages
ARG TEAM_FOLDER
COPY layers/gitpackages.txt .
RUN uv pip install --no-deps --prefix /layer --requirements gitpackages.txt \
 && "$UV_PYTHON" -B compile_bytecode.py /layer /opt/python

# From what changes least to what changes most, so that images share their large layers.
FROM debian:bookworm-slim
COPY --from=python /opt/python /opt/python
COPY --from=tensorflow /layer /opt/python
COPY --from=companions /layer /opt/python
COPY --from=packages /layer /opt/python
COPY --from=gitpackages /layer /opt/python
COPY envbuild.lock /opt/envbuild/envbuild.lock
RUN install --directory --owner 1000 --group 1000 /home/trainer /work \
 && echo 'trainer:*:1000:1000::/home/trainer:/bin/sh' >> /etc/passwd \
 && echo 'trainer:*:1000:' >> /etc/group
ENV PATH=/opt/python/bin:$PATH \
    LANG="C.UTF-8"
LABEL org.opencontainers.image.title="TensorFlow environment" \
      org.opencontainers.image.description="TensorFlow 2.10.1, Python 3.9.23" \
      org.opencontainers.image.version="tf2.10.1-cpu-py3.9" \
      org.opencontainers.image.base.name="debian:bookworm-slim"
USER 1000:1000
WORKDIR /work
CMD ["python"]
