# One image for every service. Add what builds your compiler in the last stage.

FROM debian:12-slim AS system
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        binutils bubblewrap ca-certificates gcc git libc6-dev make python3-venv valgrind \
    && rm -rf /var/lib/apt/lists/*

FROM system AS installing
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY workers workers
COPY cli cli
COPY templates templates
COPY migrations migrations
COPY examples/workflows examples/workflows
RUN python3 -m venv /opt/phasewatch \
    && /opt/phasewatch/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM system AS toolchain
# Builds see /usr and /opt, with /usr/local/bin, /usr/bin and /bin as their PATH.
ARG TOOLCHAIN_PACKAGES=""
RUN apt-get update \
    && apt-get install -y --no-install-recommends ${TOOLCHAIN_PACKAGES} \
    && rm -rf /var/lib/apt/lists/*
# Whatever is no Debian package goes here.

# After the toolchain, so that upgrading phasewatch does not install that again.
# A checkout that is mounted at /src belongs to another user, which git must be told to allow.
COPY --from=installing /opt/phasewatch /opt/phasewatch
RUN ln -s /opt/phasewatch/bin/phasewatch /usr/local/bin/phasewatch \
    && useradd --uid 10001 --home-dir /var/lib/phasewatch phasewatch \
    && git config --system safe.directory /src \
    && install -d -m 700 -o phasewatch -g phasewatch /var/lib/phasewatch
ENV PHASEWATCH_HOME=/var/lib/phasewatch
USER phasewatch
EXPOSE 8000
CMD ["phasewatch", "serve", "--host", "0.0.0.0"]
