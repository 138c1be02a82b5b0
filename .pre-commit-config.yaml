# The tools come from .venv, so that a commit is checked just as CI checks it.
repos:
  - repo: local
    hooks:
      - id: lint
        name: make lint
        entry: make --silent lint
        language: system
        files: '\.(py|toml)$|^\.github/|^examples/ci/'
        pass_filenames: false
