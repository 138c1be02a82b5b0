# The folders into which libraries download data and models. `DownloadKind` in builder/runtime/downloads.py has the fields.
- {name: keras-datasets, default: ~/.keras/datasets, variables: {KERAS_HOME: datasets}, unpacks: true}
- {name: keras-models, default: ~/.keras/models, variables: {KERAS_HOME: models}, unpacks: true}
- name: huggingface-hub
  default: ~/.cache/huggingface/hub
  variables: {HF_HUB_CACHE: "", HF_HOME: hub, XDG_CACHE_HOME: huggingface/hub}
- name: huggingface-datasets
  default: ~/.cache/huggingface/datasets
  variables: {HF_DATASETS_CACHE: "", HF_HOME: datasets, XDG_CACHE_HOME: huggingface/datasets}
- {name: tensorflow-datasets, default: ~/tensorflow_datasets, variables: {TFDS_DATA_DIR: ""}}
- {name: tensorflow-hub, default: tfhub_modules, variables: {TFHUB_CACHE_DIR: ""}}
