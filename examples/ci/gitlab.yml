publish:
  image: python:3.12
  # Optional. Without it, no Debian package can be installed, and the checks lack the base's system libraries.
  services:
    - {name: "docker:dind", alias: docker}
  variables:
    DOCKER_HOST: tcp://docker:2375
    DOCKER_TLS_CERTDIR: ""
  script:
    - pip install "git+$ENVBUILD_REPOSITORY"
    - mkdir -p ~/.docker
    - login=$(printf %s:%s "$CI_REGISTRY_USER" "$CI_REGISTRY_PASSWORD" | base64 -w0)
    - printf '{"auths":{"%s":{"auth":"%s"}}}' "$CI_REGISTRY" "$login" > ~/.docker/config.json
    - envbuild publish "$CI_REGISTRY_IMAGE"
  artifacts:
    paths: [.envbuild/sbom]
