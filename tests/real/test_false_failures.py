"""Scripts that would fail in a trial because of envbuild or its surroundings, and not because of a version."""

import json

import pytest

from tests.real.running import DOCKER, assert_outcome, both_kerases, everywhere, run
from tests.support import KERAS_2, KERAS_3, LOCAL, assert_refused, envbuild, write

pytestmark = pytest.mark.real

SERVER = """
    import http.server, threading, urllib.request
    class Answering(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error({status})
    server = http.server.HTTPServer(("127.0.0.1", 0), Answering)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    urllib.request.build_opener(urllib.request.ProxyHandler({{}})).open("http://127.0.0.1:%d" % server.server_port)
"""


def logged_trials(project):
    (log,) = project.glob(".envbuild/envbuild-trials/*/trials.jsonl")
    return [json.loads(line) for line in log.read_text().splitlines()[1:]]


@everywhere
@pytest.mark.long_cases("keras3-local")
def test_a_script_that_needs_all_its_epochs_is_run_whole(where, project):
    script = """
        from small import model, np, x, y
        history = model().fit(x, y, epochs=12, verbose=0).history
        np.column_stack([range(12), history["loss"]])
    """
    result = run(script, "--max-steps", 5, **where)
    assert_outcome(result, "pass")
    assert (result.json["steps"], result.json["shortened"]) == (24, False)


@both_kerases
@pytest.mark.long_cases("keras2")
def test_one_that_is_too_long_for_that_gets_every_epoch_at_one_step_and_is_not_blamed_for_the_rest(versions, project):
    script = """
        from small import model, np, tf, x, y
        data = tf.data.Dataset.from_tensors((x, y)).repeat()
        history = model().fit(data, epochs=6, steps_per_epoch=10**8, verbose=0).history
        print("plotted", len(np.column_stack([range(6), history["loss"]])))
        assert history["loss"][-1] < -1, "not good enough"  # here
    """
    result = run(script, "--max-steps", 5, versions=versions)
    assert_outcome(result, "skipped")
    assert "plotted 6" in result.err
    assert (result.json["steps"], result.json["causes"]) == (5 + 5, [])
    assert result.json["message"].endswith("cut training short, which may be why: AssertionError: not good enough")


@pytest.mark.parametrize("isolation", [DOCKER, LOCAL], ids=["docker", "local-copies"])
@pytest.mark.docker
def test_a_file_that_only_the_trial_lacks_is_mounted(isolation, project, tmp_path, monkeypatch):
    write(tmp_path, {"elsewhere/rows.csv": "1,2"})
    monkeypatch.setenv("ENVBUILD_NO_OVERLAY", "1" if isolation == LOCAL else "")
    script = "print('read', open('/'.join(reversed(['rows.csv', 'elsewhere', '.' * 2]))).read())"
    result = run(script, "--no-build", runtime=isolation, command="bisect")
    assert result.json["verdict"] == "passes", result
    is_mounted = f"--mount {tmp_path / 'elsewhere'}" in (project / ".envbuild/report.md").read_text()
    assert is_mounted == (isolation == DOCKER)  # A local trial reads the whole machine, with an overlay or without.


@pytest.mark.docker
def test_a_hidden_folder_is_mounted_only_if_the_user_says_so(project, tmp_path):
    write(tmp_path, {".keys/token": "1"})
    result = run("open('/'.join(reversed(['token', '.keys', '.' * 2])))", runtime=DOCKER, command="bisect")
    assert_refused(result, 2, f"--mount {tmp_path / '.keys'}")


@pytest.mark.parametrize(
    ("script", "words"),
    [("with open('/dev/full', 'w') as file: file.write('x')", "disk filled up"), (SERVER.format(status=503), "503")],
    ids=["disk", "download"],
)
@pytest.mark.long_cases("local-disk", "docker-download")
def test_a_passing_fault_is_exit_4_and_no_trial(script, words, runtime, project):
    assert_refused(run(script, runtime=runtime, command="bisect"), 4, words)
    assert logged_trials(project) == []


@pytest.mark.parametrize(
    ("script", "words"),
    [(SERVER.format(status=404), "an address that is gone"), ("input('Epochs? ')", "a trial has no terminal")],
    ids=["dead-link", "input"],
)
@pytest.mark.long_cases("docker-dead-link", "local-input")
def test_what_no_version_mends_is_named_at_once(script, words, runtime, project):
    answer = run(script, runtime=runtime, command="bisect").json
    assert (answer["verdict"], len(answer["trials"])) == ("script", 1)
    assert words in answer["summary"]


@everywhere
@pytest.mark.long_cases("keras3-local")
def test_a_logged_trial_is_stale_once_a_file_that_tensorflow_missed_or_read_has_changed(where, project):
    script = """
        from small import tf
        (line,) = tf.data.TextLineDataset("rows" + ".csv")
        assert line == "good"
    """
    missing = run(script, command="bisect", **where).json
    assert (missing["verdict"], len(missing["trials"])) == ("script", 1)
    assert missing["trials"][0]["message"].startswith("NotFoundError")

    def first_trial_after(files):
        write(project, files)
        options = (*where["versions"], *where["runtime"], "--max-trials", 1, "--no-build", "--json")
        trial = envbuild("bisect", "train.py", *options).json["trials"][0]
        return trial["outcome"], trial["cached"]

    assert first_trial_after({"notes.txt": "unrelated"}) == ("exception", True)
    assert first_trial_after({"rows.csv": "bad"}) == ("exception", False)
    assert first_trial_after({"rows.csv": "good"}) == ("pass", False)


@pytest.mark.parametrize(
    "reading",
    [
        "next(iter(tf.data.TextLineDataset([path])))",
        "tf.io.read_file(path)",
        "next(iter(tf.data.Dataset.from_tensors(path).map(tf.io.read_file)))",
    ],
    ids=["dataset", "eager", "graph"],
)
def test_a_file_that_tensorflow_reads_where_nothing_watches_counts_too(reading, project, tmp_path):
    script = f"from small import tf\npath = open('where').read()\nassert {reading} == 'good'"
    write(project, {"train.py": script, "where": str(tmp_path / "elsewhere/rows")})
    outcomes = []
    for content in ("bad", "good"):
        write(tmp_path, {"elsewhere/rows": content})
        answer = envbuild("bisect", "train.py", *KERAS_2, *LOCAL, "--max-trials", 1, "--no-prefetch", "--json").json
        outcomes.append(answer["trials"][0]["outcome"])
    assert outcomes == ["exception", "pass"]


def test_training_that_waits_for_a_sleeping_thread_is_not_a_stall(runtime, project):
    script = """
        import queue, threading, time
        rows = queue.Queue()
        def load():
            time.sleep(5)
            rows.put(1)
        threading.Thread(target=load, daemon=True).start()
        rows.get()
    """
    assert_outcome(run(script, "--stall-timeout", 1.5, runtime=runtime), "pass")


@pytest.mark.long
def test_a_second_xla_compilation_is_not_a_stall(project):
    """Tracing is made slow, so that each compilation takes longer than the limit between steps on any machine."""
    script = """
        import time
        from small import tf, x, y
        class SlowToCompile(tf.keras.layers.Layer):
            @tf.autograph.experimental.do_not_convert
            def call(self, rows, training=None):
                is_new = training not in compiled_for
                compiled_for.add(training)
                end = time.monotonic() + 10 * is_new
                while time.monotonic() < end: pass
                return rows
        compiled_for = {None, False}
        m = tf.keras.Sequential([tf.keras.Input((4,)), SlowToCompile(), tf.keras.layers.Dense(1)])
        m.compile("sgd", "mse", jit_compile=True)
        validating = tf.keras.callbacks.LambdaCallback(on_test_begin=lambda logs: compiled_for.discard(False))
        m.fit(x, y, batch_size=24, validation_data=(x, y), callbacks=[validating], verbose=0)
        print("compiled again", False in compiled_for)
    """
    result = run(script, "--stall-timeout", 1.5, versions=KERAS_3)
    assert_outcome(result, "pass")
    assert "Compiled cluster using XLA" in result.err and "compiled again True" in result.err


def test_the_summary_of_an_error_in_a_layer_inside_tf_function_is_the_real_message(project):
    script = """
        from small import tf, x
        class Scale(tf.keras.layers.Layer):
            def call(self, rows):
                return rows * None  # here
        class Net(tf.keras.Model):
            def call(self, rows):
                return layer(rows)
        layer, net = Scale(), Net()
        tf.function(lambda rows: net(rows))(x)
    """
    result = run(script, versions=KERAS_3)
    assert_outcome(result, "exception")
    assert result.json["message"].startswith("ValueError: Tried to convert 'y' to a tensor and failed.")
