# Each service leaves its results in a new folder under ./runs. See docs/install.md.
x-rachlab: &rachlab
  build:
    context: .
    dockerfile: docker/Dockerfile
  platform: linux/amd64  # the only one that ns-3's wheel has
  init: true
  shm_size: 1gb
  # Root only until the entrypoint has switched to the owner of this file.
  user: root
  volumes:
    - ./runs:/app/runs
    - ./compose.yaml:/checkout-owner:ro

services:
  sim:
    <<: *rachlab
    command: python agents/run_dqn.py --scenario dense

  reproduce:
    <<: *rachlab
    command: rachlab reproduce
    profiles: [reproduce]  # a bare `docker compose up` does not start it
