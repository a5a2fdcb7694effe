# Any image that has Python 3.14 with its headers, on Debian or Ubuntu.
ARG BASE=python:3.14-slim-bookworm


FROM ${BASE} AS python
ENV PATH=/opt/venv/bin:$PATH


FROM python AS build
# Debian withdraws a package's version as soon as it is patched, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        cmake g++ make ninja-build \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
ENV PYTHONPATH=/opt/build-tools

# The dependencies come first, so that an edit to the sources does not fetch them again.
COPY constraints.txt pyproject.toml ./
COPY buildtools/requirements.py buildtools/ns3_wheel.py buildtools/
RUN --mount=type=cache,target=/root/.cache/pip \
    python3 -m venv /opt/venv \
    && /opt/venv/bin/python buildtools/ns3_wheel.py wheels \
    && python buildtools/requirements.py > requirements.txt \
    && pip install --constraint constraints.txt --find-links wheels --requirement requirements.txt \
        ns3 tensorflow-cpu \
    && pip install --constraint constraints.txt --target /opt/build-tools nanobind scikit-build-core

COPY . .
RUN pip install --no-cache-dir --no-build-isolation --no-deps .


FROM python
COPY --from=build /opt/venv /opt/venv
COPY docker/entrypoint.sh /usr/local/bin/entrypoint
COPY agents/run_dqn.py /app/agents/
RUN useradd --uid 1000 --non-unique rachlab && install --directory --owner rachlab /app/runs
WORKDIR /app
# Keras and matplotlib write under HOME, and the user may be one that this image does not know.
ENV HOME=/tmp USER=rachlab PYTHONUNBUFFERED=1
USER 1000
ENTRYPOINT ["entrypoint"]
CMD ["python", "agents/run_dqn.py", "--scenario", "dense"]
