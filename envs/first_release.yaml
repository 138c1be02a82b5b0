# The packages that the first release knew by name. It carried only these over from conda's lists, so the locks that
# it wrote record no others, and are compared with the project's files accordingly. This list never changes.
known_packages: [
  absl-py, albumentations, astor, astunparse, attrs, beautifulsoup4, biopython, bokeh, cached-property, cachetools,
  catboost, certifi, cffi, chardet, charset-normalizer, clang, click, cloudpickle, comet-ml, cryptography, dask,
  dataclasses, datasets, dill, dm-sonnet, dm-tree, easydict, efficientnet, einops, emoji, fire, flask, flatbuffers,
  gast, gdown, gensim, gin-config, google-auth, google-auth-oauthlib, google-pasta, grpcio, gym, gymnasium, h5py,
  huggingface-hub, hydra-core, hyperopt, idna, imageio, imbalanced-learn, imgaug, importlib-metadata, imutils, ipython,
  ipywidgets, jax, jinja2, joblib, kagglehub, keras, keras-applications, keras-cv, keras-hub, keras-nightly, keras-nlp,
  keras-preprocessing, keras-tuner, libclang, librosa, lightgbm, livelossplot, loguru, lxml, markdown, markdown-it-py,
  markupsafe, matplotlib, mdurl, ml-dtypes, mlflow, mne, namex, natsort, networkx, nibabel, nltk, numba, numpy,
  oauthlib, omegaconf, onnx, onnxruntime, opencv-contrib-python, opencv-python, openpyxl, opt-einsum, optree, optuna,
  packaging, pandas, pillow, plotly, polars, protobuf, psutil, pyarrow, pyasn1, pyasn1-modules, pycocotools, pycparser,
  pydantic, pydicom, pydot, pygame, pygments, pymupdf, pyparsing, pyserial, python-dateutil, python-dotenv, pytz,
  pywavelets, pyyaml, rasterio, regex, requests, requests-oauthlib, rich, rsa, ruamel-yaml, scikeras, scikit-image,
  scikit-learn, scipy, seaborn, segmentation-models, sentencepiece, setuptools, shap, shapely, simpleitk, six,
  soundfile, spacy, statsmodels, sympy, tables, tabulate, tb-nightly, tensorboard, tensorboard-data-server,
  tensorboard-plugin-wit, tensorboardx, tensorflow-addons, tensorflow-datasets, tensorflow-estimator, tensorflow-hub,
  tensorflow-io, tensorflow-io-gcs-filesystem, tensorflow-model-optimization, tensorflow-probability,
  tensorflow-recommenders, tensorflow-text, termcolor, tf-agents, tf-estimator-nightly, tf-keras, tf-slim, tf2onnx,
  tifffile, tokenizers, toml, torch, torchvision, tqdm, transformers, typing-extensions, umap-learn, urllib3, wandb,
  werkzeug, wheel, wrapt, xarray, xgboost, yfinance, zipp]
