# What `explain` infers from the structure of an error in a pasted log. Trials do not use this file.
#
# For each error, the first rule that fits counts. Every trait in `when` must match its regular expression, none in
# `unless` may, and the circumstances in `given` (see causes.yaml) must hold. `then` has the causes with their weights,
# on the scale of causes.yaml. A list of regular expressions matches if one of them does.
# Below 62, `explain` says that it is not sure.
#
# The traits of an exception:
#   type, message   the class, and the message in lower case and on one line
#   status, op      TensorFlow's status code and op
#   importing       yes if a library was being imported
#   raiser          whose code the deepest frame is: user, unknown, "framework keras" or "library scipy"
#   caller          whose code called the raiser's, in the same words
#   file, source    the deepest frame's path and line of code
#   stack           the path and the function of every frame, the outermost first
#   kind, missing   what is missing (module, name, attribute or keyword), and its dotted name
#   asker           whose code asked for it, or "itself" where a package lacks a part of its own
#   provider        known if packages.yaml has the package that lacks it, and otherwise other
# The traits of a line of native code: severity (W, E or F), file (the source file or the library), status, message.
# The traits of an installer's error: problem (no-release, no-wheel, conflict or build), package, message.
exceptions:
  # A file of the user's hides a package of the same name.
  - when: {message: "'\\w+' is not a package|partially initialized module '\\w+'", raiser: user}
    then: {script-error: 72}

  # Native code that does not load.
  - when: {message: 'dll load failed|winerror (126|127|193|1114)'}
    unless: {asker: ., file: 'h5py|numpy|scipy|protobuf'}
    then: {windows-dll-load: 76}
  - when: {message: 'dll load failed'}
    then: {broken-install: 62, package-version-mismatch: 60, windows-dll-load: 58}
  - when: {message: 'could not find the dll.{0,40}(msvcp|vcruntime)'}
    then: {windows-dll-load: 90}
  - when: {message: '(libcu|libnccl|libnv)\S*: (undefined symbol|symbol \S+ version|version)|undefined symbol: _*(cu|nccl|nv)'}
    then: {cuda-library-missing: 70, package-version-mismatch: 60}
  - when: {message: 'incompatible architecture|wrong architecture|glibc_[\d.]+. not found|not a valid win32 application'}
    then: {python-unsupported: 64, broken-install: 58}
  - when: {message: '(undefined symbol|symbol not found|library not loaded)', file: 'pywrap_tensorflow|self_check'}
    then: {broken-install: 64, package-version-mismatch: 62}
  - when: {message: 'undefined symbol|symbol not found|library not loaded|(glibcxx|cxxabi)_[\d.]+. not found'}
    then: {package-version-mismatch: 76}
  - when: {message: '(tensorflow_io|tensorflow_addons|tensorflow_text|custom_ops)\S*\.(so|dll|dylib)'}
    then: {package-version-mismatch: 68}
  - when: {message: 'in opdef|addons>'}
    unless: {message: 'kernel|unsupported op|unknown (layer|optimizer|loss|metric|activation)'}
    then: {package-version-mismatch: 62}
  - when: {stack: 'load_(op_)?library'}
    unless: {message: 'no such file|not found$'}
    then: {package-version-mismatch: 64}
  - when: {message: 'could not find registered platform'}
    then: {package-version-mismatch: 66, op-unsupported-on-device: 62}
  - when: {message: 'libnccl\S*: cannot open'}
    then: {multi-gpu-communication: 70, cuda-library-missing: 68}
  - when: {message: 'lib(gl|glib|sm|xext|xrender|gthread|gomp|sndfile)[-.\d]*so\S*: cannot open'}
    then: {package-missing: 64}
  - when: {message: 'another metric with the same name|already registered|already been registered|duplicate registrations'}
    unless: {message: 'optimizer|custom>'}
    then: {package-version-mismatch: 68, broken-install: 66}
  - when: {message: 'invalid elf header|file too short|bad magic number|source code (string )?cannot contain null bytes'}
    then: {broken-install: 68}

  # A whole package is missing.
  - when: {kind: module, missing: '^(distutils|imp|cgi|imghdr|pipes|asyncore)\b'}
    then: {python-unsupported: 60, package-missing: 58, package-version-mismatch: 56}
  - when: {kind: module, missing: '^_pywrap'}
    then: {windows-dll-load: 60, broken-install: 58}
    given: [windows]
  - when: {kind: module, missing: '^tensorflow_(core|estimator)\b'}
    then: {package-version-mismatch: 68, broken-install: 62}
  - when: {kind: module, missing: '^\w+$|^google\.\w+$'}
    then: {package-missing: 72}

  # NumPy and protobuf have causes of their own.
  - when: {missing: '^google\.protobuf\.'}
    then: {protobuf-incompatible: 80}
  - when: {missing: '^(\w*Descriptor\w*|MessageFactory|SymbolDatabase|Repeated\w+Container)\.'}
    then: {protobuf-incompatible: 76}
  - when: {message: '^bases must be types'}
    then: {protobuf-incompatible: 70}
  - when: {missing: '^numpy\.', asker: itself}
    then: {broken-install: 66, numpy-incompatible: 63}
  - when: {missing: '^numpy\.', asker: user}
    then: {numpy-incompatible: 60, script-error: 52}
  - when: {missing: '^numpy\.'}
    then: {numpy-incompatible: 80}
  - when: {message: 'protobuf|descriptor pool|generated code is out of date|file already exists in database', importing: 'yes'}
    then: {protobuf-incompatible: 74}
  - when: {file: '_pb2\.py$|google/protobuf/', importing: 'yes'}
    then: {protobuf-incompatible: 70}
  - when: {message: 'numpy (\d|version|[<>])|numpy\.dtype|np\.\w+. was a deprecated|unable to convert function return value|unable to avoid copy|_dtypemeta|initialization of _pywrap\w+ raised'}
    unless: {message: 'failed to convert|cannot convert'}
    then: {numpy-incompatible: 74}

  # TensorFlow or Keras lacks a name that every release has.
  - when:
      missing: '^tensorflow\.(__version__|version|constant|Variable|python|python\.(platform|framework|util|tools|client|eager)|_\w+|nn|float32)$'
      kind: module|name
    then: {broken-install: 72}
  - when: {missing: '^tensorflow\.keras$', kind: module, asker: user|unknown}
    then: {package-version-mismatch: 56, broken-install: 55}
  - when: {missing: '^tensorflow\.(keras|compat|compat\.v[12]|config|data|io|function|Tensor)$', asker: user|unknown}
    then: {broken-install: 58, package-version-mismatch: 56, tf-api-moved: 52}

  # A package lacks a part of its own. TensorFlow's copy of Keras is left over, and may ask for what has gone.
  - when: {asker: itself|unknown, missing: '^tensorflow\.python\.distribute\.input_lib\.'}
    then: {tf-api-moved: 66, package-version-mismatch: 62}
  - when: {asker: itself, missing: '^tensorflow\.(keras|estimator)\b'}
    then: {package-version-mismatch: 66, broken-install: 62}
  - when: {asker: itself, importing: 'yes'}
    then: {broken-install: 72, package-version-mismatch: 60}
  - when: {asker: itself}
    then: {broken-install: 60, package-version-mismatch: 58}

  # TensorFlow 1's names.
  - when:
      missing:
        - ^tensorflow\.(compat\.v1\.)?(contrib|examples|models|estimator|app|flags|gfile|logging|layers|python_io)\b
        - ^tensorflow\.(placeholder\w*|\w*Session|ConfigProto|GPUOptions|Graph\w+|Run\w+|Summary|Dimension|AUTO_REUSE)$
        - ^tensorflow\.\w*(default_graph|variables?|_scope|_initializer|_collection|_seed|_eager_execution|Feature|Reader)$
        - ^tensorflow\.(random|truncated|to|sparse|assign|matrix|parse|decode|read|is)_\w+$
        - ^tensorflow\.(assign|ceil|log|div|rsqrt|py_func|mul|sub|pack|unpack|lin_space)$
        - ^tensorflow\.train\.(\w+Optimizer|Saver|\w+_decay|\w+global_step|\w+_producer|import_meta_graph|\w+Hook)$
        - ^tensorflow\.(summary\.(FileWriter|merge\w*)|nn\.(rnn_cell|dynamic_rnn|\w+_v2|xw_plus_b)|image\.resize_\w+)\b
    then: {tf-api-moved: 78}
  - when: {message: 'eager execution is enabled|compatible with eager execution|session graph is empty|only (supported|available) (in|when) (graph|tf ?1)|not available when using tensorflow 2|in tensorflow 2\.0|tensor is unhashable|variable is unhashable'}
    unless: {message: 'numpy\(\) is only'}
    then: {tf-api-moved: 66}

  # Keras's inner modules before 2.13, and what it dropped on the way there.
  - when:
      missing: &old_keras
        - ^(tensorflow\.)?keras\.(engine|legacy|wrappers|objectives|optimizer_v[12]|utils\.(\w+_utils|multi_gpu_model))\b
        - ^(tensorflow\.)?keras\.layers\.(core|convolutional\w*|normalization|recurrent|advanced_activations|merge)\b
        - ^(tensorflow\.)?keras\.layers\.(embeddings|wrappers|pooling|noise|local|CuDNN\w+|Merge)\b
        - ^(tensorflow\.)?keras\.backend\.(tensorflow_backend|[gs]et_session|\w+dim_ordering|tf)\b
        - ^keras\.(optimizers\.(Adam|SGD|RMSprop|adam|rmsprop)|utils\.(to_categorical|plot_model|Sequence|get_file))$
        - ^keras\.preprocessing\.(image\.(load_img|img_to_array|array_to_img)|sequence\.pad_sequences)$
        - ^keras\.applications\.(resnet50\.\w+|imagenet_utils\._\w+|[A-Z]\w+)$
      asker: library|framework
    then: {package-version-mismatch: 74, tf-api-moved: 68}
  - when: {missing: *old_keras}
    then: {tf-api-moved: 74, package-version-mismatch: 60}
  - when: {missing: '\.(predict_classes|predict_proba)$', message: "'(sequential|functional|model)' object"}
    then: {tf-api-moved: 74}
  - when: {message: 'legacy (keras )?optimizer|new keras optimizer|optimizers\.legacy|optimizer cannot recognize variable'}
    unless: {message: keras 3}
    then: {tf-api-moved: 76}
  - when: {missing: '^(Adam\w*|SGD|RMSprop|Nadam|Ada\w+)\.(get_updates|_\w+|weights|get_weights|get_gradients)$'}
    then: {tf-api-moved: 70, package-version-mismatch: 62}

  # What Keras 3 dropped, and what only Keras 3 has.
  - when: {missing: '^(tensorflow\.)?keras\.(ops|random|tree|config|src\.(ops|legacy|trainers|tree|backend\.\w+)|KerasTensor|layers\.TFSMLayer)\b'}
    unless: {message: _tf_keras}
    then: {package-version-mismatch: 72}
  - when:
      missing:
        - ^(tensorflow\.)?keras\.(__internal__|estimator|(\w+\.)?experimental|src\.(engine|preprocessing|utils\.\w+_utils))\b
        - ^(tensorflow\.)?keras\.preprocessing\.(text|image\.ImageDataGenerator|sequence\.TimeseriesGenerator)\b
        - ^(tensorflow\.)?keras\.layers\.(LocallyConnected\w+|ThresholdedReLU|AbstractRNNCell|DenseFeatures|Random(Height|Width))
    then: {keras3-api: 78}
  - when: {missing: '^keras\.backend\.[a-z_]+$', asker: user|unknown|library}
    unless: {missing: 'is_tensor|slice|observe_object_name|control_flow_ops'}
    then: {keras3-api: 68, package-version-mismatch: 60}
  - when: {missing: '^(tensorflow\.)?keras\.', kind: module|name}
    given: [keras-3]
    then: {keras3-api: 74, package-version-mismatch: 62}
  - when: {missing: '^(tensorflow\.)?keras\.src\b|^keras\.__version__'}
    then: {package-version-mismatch: 72}

  # Any other name that TensorFlow or Keras lacks: it depends on who asks.
  - when: {missing: &of_the_framework '^(tensorflow|keras|tf_keras)\.', kind: module|name, asker: library|framework}
    then: {package-version-mismatch: 76, tf-api-moved: 60}
  - when: {missing: '^tensorflow\.(.*__internal__|compat\.v2|tsl|core|python)\b', asker: unknown}
    then: {package-version-mismatch: 68, tf-api-moved: 58}
  - when: {missing: *of_the_framework, kind: module|name, asker: user}  # It may be a typo.
    then: {tf-api-moved: 61, package-version-mismatch: 58, script-error: 50}
  - when: {missing: '^(keras|tf_keras)\.', kind: module|name}
    then: {package-version-mismatch: 60, tf-api-moved: 58}
  - when: {missing: *of_the_framework, kind: module|name}
    then: {tf-api-moved: 60, package-version-mismatch: 58}

  # A name that Python or another package lacks.
  - when: {missing: '^(collections|inspect|typing|time|asyncio|fractions|pkgutil|importlib)\.', kind: name}
    then: {package-version-mismatch: 58, python-unsupported: 56}
  - when: {kind: module|name, missing: '^\w+\.', asker: library|framework}
    then: {package-version-mismatch: 74}
  - when: {kind: module|name, provider: known}
    then: {package-version-mismatch: 66}
  - when: {type: ImportError|NotInstalledError, message: 'pip install|not installed|must install|please install|requires the \w+ library|could not import'}
    unless: {message: 'upgrade|version|[<>]=|or higher|source directory'}
    then: {package-missing: 70}
  - when: {message: '(requires?|needs?|expected|supports?|install|upgrade)\b.{0,60}(tensorflow|keras|jax\w*|ml.dtypes|h5py|tensorboard)\W{0,3}( version)?\W{0,4}(\d+\.\d|or higher)|version.{0,60}(incompatible|not compatible|or (higher|newer|later))|incompatible.{0,40}version'}
    then: {package-version-mismatch: 74}
  - when: {message: 'at least one of tensorflow.{0,30}should be installed'}
    then: {package-missing: 68}
  - when: {type: PackageNotFoundError|DistributionNotFound}
    then: {package-missing: 68}
  - when: {type: VersionConflict}
    then: {package-version-mismatch: 74}

  # TensorFlow's status codes.
  - when: {status: RESOURCE_EXHAUSTED, message: 'device:cpu:0 by allocator|allocator (mkl)?cpu'}
    then: {host-out-of-memory: 88}
  - when: {status: RESOURCE_EXHAUSTED}
    unless: {message: 'no space left|too many open files|quota'}
    then: {gpu-out-of-memory: 72}
  - when: {type: OutOfMemoryError}
    then: {gpu-out-of-memory: 91}
  - when: {op: Nccl|Collective}
    unless: {message: shape}
    then: {multi-gpu-communication: 82}
  - when: {message: '\bnccl|collective ops is aborted'}
    then: {multi-gpu-communication: 80}
  - when: {message: 'op type not registered|nodedef mentions attr'}
    then: {package-version-mismatch: 62, package-missing: 52}
  - when:
      message:
        - no (registered|supported) .{0,40}kernel|no opkernel was registered|could not find device for node|unsupported op\b
        - could not satisfy explicit device|multiple opkernel registrations|trying to access resource.{0,200}from device
        - only supports? (the )?nhwc|(nchw|channels_first).{0,60}(not supported|cpu)
        - not (currently )?(supported|implemented) (on|for|by|in|with) (the )?(cpu|gpu|xla|tpu|device)
        - unsupported operations|must be a compile-time constant|xla compilation requires|tf2xla conversion failed
        - crossing the xla/tf boundary|could not find compiler for platform
        - deterministic.{0,60}(implementation|not (yet )?(supported|available))|determinism is not yet supported
        - neither a custom op nor a flex op|select tensorflow op|not supported by the (native|standard) \w+ ?\w* runtime
    unless: {message: 'cast string to'}
    then: {op-unsupported-on-device: 79}
  - when: {message: 'cannot assign a device for operation'}
    then: {op-unsupported-on-device: 64}
  - when: {status: UNIMPLEMENTED, message: 'does not support|only supports?|not supported|not implemented'}
    unless: {message: 'cast \w+ to|file system scheme|dnn library'}
    then: {op-unsupported-on-device: 68}
  - when: {message: 'jit compilation failed'}
    then: {ptxas-libdevice-missing: 68}
  - when: {message: 'dnn library is not found'}
    then: {cudnn-version-mismatch: 57, cuda-library-missing: 56}
  - when: {message: 'dnn library initialization failed|no dnn (in stream executor|support for stream)'}
    then: {cudnn-version-mismatch: 58, cuda-library-missing: 57}
  - when: {status: INTERNAL, message: 'status: out of memory'}
    then: {gpu-memory-init-failure: 70, gpu-out-of-memory: 66}
  - when: {message: 'no algorithm worked'}
    then: {gpu-memory-init-failure: 56, gpu-out-of-memory: 52}
  - when: {message: 'failed to call thenrnn'}
    then: {gpu-memory-init-failure: 46, gpu-out-of-memory: 44}
  - when: {message: 'found no nvidia driver|no cuda-capable device|no cuda gpus are available|gpu device not found'}
    then: {driver-missing: 54}

  # Anything else that stops a library's import. The script has had no say yet.
  - when: {type: SyntaxError, raiser: framework}
    then: {python-unsupported: 64, package-version-mismatch: 56}
  - when: {type: SyntaxError, raiser: library}
    then: {package-version-mismatch: 58, python-unsupported: 56}
  - when: {importing: 'yes', type: '^(Type|Attribute|Import|Value|Runtime|Name|Key|System|Assertion)Error', raiser: library|framework}
    then: {package-version-mismatch: 64, broken-install: 54}

  # Old code, or an old saved model, on a newer Keras.
  - when: {message: "'str' object has no attribute 'decode'"}
    then: {package-version-mismatch: 72}
  - when: {message: "'inputlayer'.{0,400}batch_shape|unrecognized keyword arguments: ..(batch_shape|optional)|dtypepolicy|no module named 'keras\\.src|'str' object has no attribute 'as_list'"}
    then: {package-version-mismatch: 83, keras3-api: 70}
  - when: {message: 'bad marshal data|unknown opcode'}
    then: {package-version-mismatch: 52, python-unsupported: 50}
  - when: {kind: keyword, missing: '(^|\.)(lr|decay)$'}
    given: [keras-3]
    then: {keras3-api: 76, tf-api-moved: 66}
  - when: {kind: keyword, asker: framework|unknown|library}
    given: [keras-3]
    then: {keras3-api: 72}
  - when: {kind: keyword, missing: '^(compile\.(sample_weight_mode|target_tensors)|(save|save_weights|load_weights|__init__)\.(save_format|save_freq|period|by_name|options)|reset_states?\.)'}
    then: {keras3-api: 66, tf-api-moved: 58}
  - when: {kind: keyword, message: 'not understood'}
    then: {tf-api-moved: 60, package-version-mismatch: 56, script-error: 50}
  - when: {kind: keyword, raiser: library}
    then: {package-version-mismatch: 68}
  - when: {kind: keyword, raiser: framework, caller: library}
    then: {package-version-mismatch: 66}
  - when: {kind: keyword, missing: '(^|\.)(keep_dims|keep_prob|dim|reduction_indices|nb_\w+|samples_per_epoch|border_mode|init|lr|decay)$'}
    then: {tf-api-moved: 66}
  - when: {kind: keyword}
    then: {package-version-mismatch: 52, tf-api-moved: 50, script-error: 48}
  - when:
      message:
        - could not (locate|deserialize) (class|function)|could not be deserialized|file format not supported
        - cannot convert '\d+' to a shape|kerastensor|keras_tensor|could not interpret \w+ identifier
    given: [keras-3]
    then: {keras3-api: 68}
  - when:
      message:
        - only input tensors may be passed as positional|add_weight\(\) got multiple values.{0,16}shape|has never been called
        - cannot contain character ./|not a kerassaveable|symbolic kerastensor|received. reduction=auto
        - as many entries as the model has outputs|output_signature. must contain objects|keras cannot be imported
        - "'tuple' object has no attribute '(as_list|rank)'|object has no attribute '(reset_states|(out|in)put_shape)'"
        - "'kerastensor' object has no attribute 'get_shape'|'(adam\\w*|sgd|rmsprop)' object has no attribute 'lr'"
    then: {keras3-api: 68}
  - when:
      message:
        - intermediate keras symbolic input|cannot convert a symbolic keras input|in graph mode is not supported
        - add_weight\(\) got multiple values
        - "'int' object has no attribute 'value'|'node' object has no attribute|argument passed to optimizer"
    then: {tf-api-moved: 58, script-error: 50}
  - when:
      message:
        - _dictwrapper' object|duplicate plugins for name|__sklearn_tags__|arg specs do not match
        - 'unknown layer: .?functional|older version of this builtin'
    then: {package-version-mismatch: 68}
  - when: {message: 'could not interpret (optimizer|loss|metric) identifier: <|must be an instance of class layer'}
    then: {package-version-mismatch: 58, tf-api-moved: 54, script-error: 50}

  # A mistake needs evidence: a complaint about shapes, types, data or the use of an API, or an error in the user's line.
  - when:
      message: &about_shapes
        - '\bshapes?\b.{0,120}(incompatible|mismatch|must|expect|but|not (compatible|aligned)|vs\.? |unknown rank|which has shape)'
        - '(incompatible|invalid|expect\w*|mismatch\w*|same|requires?|matching|broadcast\w*|wrong)\b.{0,80}\b(shapes?|rank|ndim|dimensions?|size)\b'
        - size-incompatible|negative dimension|cannot reshape|input to reshape|can ?not squeeze|input depth must be
        - must be \d-dimensional|found array with dim|(cannot|can't) batch tensors|dimension.{0,40}should be defined
        - (logits|target). and .?(labels|output)|expects? \d+ (named )?input|no data provided for|missing data for input
      importing: 'no'
    unless: {type: &not_about_values 'Internal|Unknown|Import|Attribute|Memory'}
    then: {script-error: 67}
  - when:
      message:
        - is not in \[|out of bounds|inconsistent numbers of samples|contains nan|empty sequence|zero-size array
        - failed to convert a numpy array|unsupported object type|setting an array element|could not convert string
        - invalid literal|invalid dtype|failed to find data adapter|unrecognized data type|none values not supported
        - does not match type|expected to be a \w+ tensor|conversion requested dtype|has datatype \w+ not in list
        - unknown image file format|input is empty|no images found|!\w+\.empty\(\)|can't parse serialized example
        - layer count mismatch|weight file containing \d+ layers|not found in checkpoint|must feed a value for placeholder
        - no gradients provided|none. for gradient|graph disconnected|sequential model should have a single
        - not yet been built|not created its variables|must be the output of a \w+ .layer|must override .get_config
        - non-first call|only supports singleton tf\.variables|(iterating over|using) a (symbolic )?.tf\.tensor
        - cannot be modified after being initialized|attempting to use uninitialized value|already exists, disallowed
        - is not an element of this graph|finish its bootstrapping phase|finished its bootstrapping phase
      importing: 'no'
    unless: {type: *not_about_values}
    then: {script-error: 66}
  - when: {missing: '^(Symbolic)?Tensor\.numpy$'}
    then: {script-error: 56}
  - when: {message: 'unknown (layer|loss function|metric function|activation function|optimizer)\b.{0,200}custom_object'}
    unless: {message: 'functional'}
    then: {script-error: 56, package-version-mismatch: 50}
  - when: {message: 'no such file|file not found|no file or directory found|does not exist|failed to find any matching files|cannot find the (file|path)|errno (2|13|20|21)\]|winerror [235]\]|cannot identify image|(findfirstfile|newrandomaccessfile) failed|failed to create a (dir|newwrit)|file signature not found|truncated (file|record)|corrupted record|not a zip file|not an sstable'}
    unless: {message: '\.(so|dll|dylib)\b|shared object|-packages|ptxas|libdevice|nvidia|nvcc'}
    then: {script-error: 63}
  - when: {status: NOT_FOUND|PERMISSION_DENIED|DATA_LOSS, stack: 'file_io\.py|checkpoint_reader\.py', importing: 'no'}
    then: {script-error: 62}
  - when: {type: '^(Name|UnboundLocal|Syntax|Indentation|Tab|ZeroDivision)Error', raiser: user|unknown}
    then: {script-error: 70}
  - when: {type: IndexError, source: 'gpu|GPU|device'}
    then: {}
  - when: {type: KeyError, message: "^'(val_)?acc'"}
    then: {tf-api-moved: 60, script-error: 58}
  - when: {type: '^(Index|Key)Error', raiser: 'user|library (pandas|numpy)'}
    then: {script-error: 65}
  - when: {message: "'(nonetype|list|tuple|dict|str|int|float|numpy\\.\\w+|dataframe|series)' object", raiser: user}
    then: {script-error: 62}

  # An interface that does not fit, where the frames show which two sides met.
  - when: {type: '^(Type|Attribute)Error', stack: '-packages/(tf_)?keras/.*/python/keras/|/python/keras/.*-packages/(tf_)?keras/'}
    then: {package-version-mismatch: 62, tf-api-moved: 54}
  - when: {kind: attribute, missing: '\._[a-z]'}
    unless: {missing: '^(NoneType|list|tuple|dict|str|int|float)\.'}
    then: {package-version-mismatch: 54, tf-api-moved: 52}
  - when: {type: &about_an_interface '^(Type|Attribute|NotImplemented)Error', raiser: library}
    unless: {raiser: &data_libraries 'library (numpy|pandas|sklearn|matplotlib|PIL|cv2|scipy)$', message: "'nonetype'"}
    given: [keras-3]
    then: {keras3-api: 60, package-version-mismatch: 58}
  - when: {type: *about_an_interface, raiser: library}
    unless: {raiser: *data_libraries, message: "'nonetype'"}
    then: {package-version-mismatch: 56}
  - when: {type: *about_an_interface, raiser: framework, caller: library}
    given: [keras-3]
    then: {keras3-api: 60, package-version-mismatch: 58}
  - when: {type: *about_an_interface, raiser: framework, caller: library}
    then: {package-version-mismatch: 54}
  - when: {type: AttributeError}
    unless: {message: "'(nonetype|list|dict|str|int|float|numpy\\.\\w+)' object"}
    given: [keras-3]
    then: {keras3-api: 56}
  - when: {type: ValueError|TypeError, raiser: *data_libraries, caller: user}
    then: {script-error: 54}

  # A value is refused, in the user's own line or by an op, and nothing speaks of versions.
  - when: {type: ValueError|AssertionError|UnicodeDecodeError, raiser: user}
    unless: {message: &about_versions 'version|deprecat|no longer|not supported|unknown|unrecognized|gpu|cuda', source: 'import |version|[Gg]pu|GPU|device'}
    then: {script-error: 52}
  - when: {status: INVALID_ARGUMENT, op: ., importing: 'no'}
    unless: {message: 'version|xla|kernel|cuda|cudnn'}
    then: {script-error: 50}
  - when: {type: ValueError, raiser: framework, caller: user, source: '^raise ValueError', importing: 'no'}
    unless: {message: *about_versions, stack: 'keras/src/|deserialize_keras|from_config'}
    then: {script-error: 48}

native:
  - when: {file: metal_plugin, severity: F}
    then: {package-version-mismatch: 58, op-unsupported-on-device: 56}
  - when: {file: '^(dml_|.*directml)', severity: '[EF]'}
    then: {directml-device-removed: 56}
  - when: {file: nccl, severity: '[EF]'}
    then: {multi-gpu-communication: 74}
  - when: {file: bfc_allocator, message: '^\s*[*_x]{20}'}
    then: {gpu-out-of-memory: 64}
  - when: {status: RESOURCE_EXHAUSTED}
    then: {gpu-out-of-memory: 64}
  - when: {message: 'no registered .{0,40}opkernel|unsupported op|only supports? (the )?nhwc', file: op_kernel|executor|xla}
    then: {op-unsupported-on-device: 70}
  - when: {file: op_kernel, status: INVALID_ARGUMENT, message: *about_shapes}
    then: {script-error: 56}
  - when: {severity: E, file: 'cuda_(dnn|blas)', message: '(create|initialize) cu\w+ handle'}
    then: {gpu-memory-init-failure: 56}
  - when: {severity: F, message: 'getconvolvealgorithms'}
    then: {gpu-memory-init-failure: 52, cudnn-version-mismatch: 50}
  - when: {severity: F, message: 'already registered|file already exists in database|same name'}
    then: {package-version-mismatch: 62, broken-install: 58}

installs:
  - when: {problem: no-release|no-wheel, package: '^(tensorflow(-(gpu|cpu|macos|intel|rocm|directml\S*|metal))?|tf-nightly\S*)$'}
    then: {python-unsupported: 76}
  - when: {problem: no-release|no-wheel, package: '^(tensorflow|tflite|tf)-'}
    then: {python-unsupported: 66, package-version-mismatch: 56}
  - when: {problem: no-release|no-wheel, package: ^nvidia-nccl}  # It has wheels for Linux alone.
    then: {windows-native-no-gpu: 60, python-unsupported: 52}
  - when: {problem: no-wheel}
    then: {python-unsupported: 60}
  - when: {problem: conflict, package: '^numpy$'}
    then: {numpy-incompatible: 60, package-version-mismatch: 59}
  - when: {problem: conflict, package: '^protobuf$'}
    then: {protobuf-incompatible: 60, package-version-mismatch: 59}
  - when: {problem: conflict}
    then: {package-version-mismatch: 62}
  - when: {problem: build, package: '^(numpy|h5py|grpcio|scipy)$'}
    then: {python-unsupported: 48}
