# builder/model/framework.py describes the fields.
title: TensorFlow
tag: tf
builds: [tf-nightly, tensorflow-gpu, tensorflow, tensorflow-cpu]
cpu_build: tensorflow-cpu
listed_as: '(intel-)?tensorflow(-(gpu|cpu|intel|macos|rocm|aarch64|cpu-aws))?|tf-nightly(-\w+)?'
chosen_with_it: '(keras|tb|tf-estimator)-nightly|tensorflow-(gpu-estimator|directml-plugin)|nvidia-[\w-]+-cu1\d|tensorrt.*'
front_end: keras
modules: [tensorflow, tensorflow_core, keras, tf_keras]
left_open: [keras, numpy, protobuf]
usual_suspects: [keras, cudnn, cuda, numpy, protobuf, python, h5py, tensorboard]

legacy: {last: 2.0, cuda_build: tensorflow-gpu}

# TensorFlow 2.5 requires a keras-nightly of version 2, which is an ordinary companion.
nightlies:
  tensorflow: {package: tf-nightly, first_major: 1}
  keras: {package: keras-nightly, first_major: 3}

# For AMD and Intel cards under WSL2. The plugin's last release works with this TensorFlow alone.
directml: {build: tensorflow-cpu, version: 2.10.0, plugin: tensorflow-directml-plugin==0.4.0.dev230202}

# What some TensorFlow release brings with it. These follow TensorFlow when a search moves it, and share an image layer.
companions: [
  absl-py, astor, astunparse, cached-property, cachetools, certifi, cffi, chardet, charset-normalizer, clang,
  cryptography, dataclasses, dm-tree, enum34, flatbuffers, gast, google-auth, google-auth-oauthlib, google-pasta,
  grpcio, h5py, idna, importlib-metadata, jax, keras, keras-applications, keras-nightly, keras-preprocessing, libclang,
  markdown, markdown-it-py, markupsafe, mdurl, ml-dtypes, namex, numpy, oauthlib, opt-einsum, optree, packaging,
  protobuf, pyasn1, pyasn1-modules, pycparser, pygments, pyparsing, requests, requests-oauthlib, rich, rsa, setuptools,
  six, tb-nightly, tensorboard, tensorboard-data-server, tensorboard-plugin-wit, tensorflow-estimator,
  tensorflow-io-gcs-filesystem, tensorflow-tensorboard, termcolor, tf-estimator-nightly, typing-extensions, urllib3,
  werkzeug, wheel, wrapt, zipp]

# Packages of which each release is made for certain releases of TensorFlow. When a search moves TensorFlow, they move
# with it. Some declare which TensorFlow they need. For the others, each minor has the first release that is too new for
# it, from the project's own table or release notes.
tied:
  tensorflow-addons: {
    2.0: 0.7, 2.1: 0.10, 2.2: 0.12, 2.3: 0.14, 2.4: 0.15, 2.5: 0.16, 2.6: 0.17, 2.7: 0.18, 2.8: 0.19, 2.9: 0.20,
    2.10: 0.21, 2.11: 0.22, 2.12: 0.23}
  tensorflow-io: {
    2.1: 0.13, 2.2: 0.15, 2.3: 0.17, 2.4: 0.18, 2.5: 0.20, 2.6: 0.22, 2.7: 0.24, 2.8: 0.26, 2.9: 0.27, 2.10: 0.28,
    2.11: 0.32, 2.12: 0.33, 2.13: 0.35, 2.14: 0.36, 2.15: 0.37}
  tensorflow-probability: {
    1.12: 0.6, 1.13: 0.7, 1.14: 0.8, 1.15: 0.9, 2.0: 0.9,
    2.1: 0.10, 2.2: 0.11, 2.3: 0.12, 2.4: 0.13, 2.5: 0.14, 2.6: 0.15, 2.7: 0.16, 2.8: 0.17, 2.9: 0.18, 2.10: 0.19,
    2.11: 0.20, 2.12: 0.21, 2.13: 0.22, 2.14: 0.23, 2.15: 0.24, 2.16: 0.25, 2.17: 0.25}
  keras-nightly: {}
  tb-nightly: {}
  tensorflow-decision-forests: {}
  tensorflow-estimator: {}
  tensorflow-text: {}
  tf-agents: {}
  tf-estimator-nightly: {}
  tf-keras: {}

# The minors after which much code broke: 2.0 dropped sessions, 2.11 replaced the optimizers, and 2.16 brought Keras 3.
# Searches look there.
turning_points: [1.15, 2.10, 2.15]
