# What envbuild knows about Python packages other than TensorFlow.

# Import names that differ from their package's. Nothing outside this file is ever inferred: a look-alike name
# on the index may belong to anyone.
imports:
  absl: absl-py
  attr: attrs
  Bio: biopython
  bs4: beautifulsoup4
  cv2: opencv-python
  dateutil: python-dateutil
  dotenv: python-dotenv
  fitz: pymupdf
  gin: gin-config
  google.protobuf: protobuf
  grpc: grpcio
  hydra: hydra-core
  imblearn: imbalanced-learn
  IPython: ipython
  kerastuner: keras-tuner
  mpl_toolkits: matplotlib
  PIL: pillow
  pkg_resources: setuptools
  pylab: matplotlib
  pywt: pywavelets
  ruamel: ruamel-yaml
  serial: pyserial
  SimpleITK: simpleitk
  skimage: scikit-image
  sklearn: scikit-learn
  sonnet: dm-sonnet
  tensorboardX: tensorboardx
  tree: dm-tree
  umap: umap-learn
  yaml: pyyaml

# Packages that are imported by their own name, with `_` for `-`.
same_name: [
  albumentations, bokeh, catboost, click, cloudpickle, comet-ml, dask, datasets, dill, easydict, efficientnet, einops,
  emoji, fire, flask, gdown, gensim, gym, gymnasium, h5py, huggingface-hub, hyperopt, imageio, imgaug, imutils,
  ipywidgets, jax, jinja2, joblib, kagglehub, keras, keras-applications, keras-cv, keras-hub, keras-nlp,
  keras-preprocessing, keras-tuner, librosa, lightgbm, livelossplot, loguru, lxml, matplotlib, ml-dtypes, mlflow, mne,
  natsort, networkx, nibabel, nltk, numba, numpy, omegaconf, onnx, onnxruntime, openpyxl, optuna, packaging, pandas,
  plotly, polars, psutil, pyarrow, pycocotools, pydantic, pydicom, pydot, pygame, pytz, rasterio, regex, requests, rich,
  scikeras, scipy, seaborn, segmentation-models, sentencepiece, setuptools, shap, shapely, six, soundfile, spacy,
  statsmodels, sympy, tables, tabulate, tensorboard, tensorflow-addons, tensorflow-datasets, tensorflow-hub,
  tensorflow-io, tensorflow-model-optimization, tensorflow-probability, tensorflow-recommenders, tensorflow-text,
  termcolor, tf-agents, tf-keras, tf-slim, tf2onnx, tifffile, tokenizers, toml, torch, torchvision, tqdm, transformers,
  typing-extensions, wandb, wrapt, xarray, xgboost, yfinance]

# Debian packages that a wheel needs and does not bundle.
system:
  opencv-python: [libgl1, libglib2.0-0]
  opencv-contrib-python: [libgl1, libglib2.0-0]
  lightgbm: [libgomp1]
  pydot: [graphviz]
  soundfile: [libsndfile1]

# Packages of Windows, macOS or conda itself that have no use, and mostly no build, on Linux.
not_for_linux: [
  appnope, comtypes, conda, conda-content-trust, conda-libmamba-solver, conda-package-handling,
  conda-package-streaming, libmambapy, menuinst, mkl-fft, mkl-random, mkl-service, pip, pkg-resources, pypiwin32,
  pyreadline, pyreadline3, pywin32, pywin32-ctypes, pywinpty, tensorflow-metal, win-inet-pton, win32-setctime,
  wincertstore, windows-curses, wmi]

# conda's names for packages that the index calls something else.
conda_names:
  ca-certificates: ""
  keras-base: keras
  keras-gpu: keras
  matplotlib-base: matplotlib
  numpy-base: numpy
  opencv: opencv-python
  py-opencv: opencv-python
  pytables: tables
  python-flatbuffers: flatbuffers
  pytorch: torch
  seaborn-base: seaborn
  tensorflow-base: tensorflow
  tree: ""
  yaml: ""
