"""Failures that come from the disk, the network or the data. The messages are the libraries' own."""

import pytest

from builder.model.trial import Outcome, ScriptFault
from builder.runtime.facts import Facts, Stall, StallKind
from builder.trial.judge import judge
from builder.trial.outside_world import missing_paths, transient_fault
from tests.unit.stacks import library, locate, own, standard
from tests.unit.trial.test_judge import ON_CPU, failed, raised


def ended_by(error, message, *below, **facts):
    facts = Facts(exit_code=1, exception_chain=(raised(error, message, *below),), **facts)
    return judge(facts, "", locate=locate, environment=ON_CPU).trial, facts


@pytest.mark.parametrize(
    ("error", "message", "words"),
    [
        ("ResourceExhaustedError", "ckpt/a.data; No space left on device [Op:SaveV2]", "disk"),
        ("OSError", "4096 requested and 1008 written", "disk"),
        ("URLError", "<urlopen error [Errno -3] Temporary failure in name resolution>", "download"),
        ("Exception", "URL fetch failure on https://example.com/a.npz: None -- [Errno 104] reset", "download"),
        ("ConnectionError", "HTTPSConnectionPool(host='example.com'): Max retries exceeded with url: /", "download"),
        ("Exception", "URL fetch failure on https://example.com/a.npz: 404 -- Not Found", None),
        ("URLError", "<urlopen error unknown url type: htp>", None),
        ("ConnectionResetError", "[Errno 104] Connection reset by peer", None),
    ],
)
def test_only_the_disk_and_the_network_make_a_passing_fault(error, message, words):
    fault = transient_fault(*ended_by(error, message))
    assert words in fault.message if words else fault is None


def test_a_download_that_breaks_off_or_hangs_is_a_passing_fault():
    assert transient_fault(*ended_by("ConnectionResetError", "reset", standard("http/client.py")))
    hangs = Facts(stall=Stall(StallKind.IDLE, 20), snapshot=((own(3), standard("http/client.py")),))
    assert transient_fault(judge(hangs, "", locate=locate, environment=ON_CPU).trial, hangs)


def test_a_dead_link_is_the_scripts_unless_a_library_chose_the_address():
    message = "URL fetch failure on https://example.com/a.npz: 404 -- Not Found"
    own_address, _ = ended_by("Exception", message, library("keras/utils/data_utils.py"))
    librarys, _ = ended_by("Exception", message, library("keras/datasets/mnist.py"))
    assert (own_address.causes[0].id, own_address.script_fault) == ("dead-link", ScriptFault.CERTAIN)
    assert librarys.script_fault is None


@pytest.mark.parametrize(
    ("error", "message"),
    [
        ("FileNotFoundError", "[Errno 2] No such file or directory: 'data/a'"),
        ("OSError", "data/a not found."),
        ("NotFoundError", "{{function_node __wrapped__ReadFile}} data/a; No such file or directory [Op:ReadFile]"),
        ("OSError", "Unable to open file (unable to open file: name = 'data/a', errno = 2, error message = 'No')"),
        ("OSError", "No file or directory found at data/a"),
        ("ValueError", "File not found: filepath=data/a. Please ensure the file is an accessible `.keras` zip file."),
    ],
)
def test_a_missing_file_is_the_scripts_in_any_librarys_words_until_it_has_trained(error, message):
    trial, facts = ended_by(error, message, library("keras/saving.py"))
    assert (missing_paths(trial, facts), trial.script_fault) == (["data/a"], ScriptFault.CERTAIN)
    assert ended_by(error, message, steps=5)[0].script_fault is ScriptFault.LIKELY


def test_a_missing_file_is_in_doubt_only_if_a_library_turns_it_into_its_own_error():
    missing = raised("FileNotFoundError", "[Errno 2] No such file or directory: 'dark'", library("plots/files.py"))
    by_a_library = raised("OSError", "'dark' is no style and no file", library("plots/style.py"))
    by_the_script = raised("OSError", "Download the data first.")
    assert failed(by_a_library, missing).script_fault is ScriptFault.LIKELY
    assert failed(by_the_script, missing).script_fault is ScriptFault.CERTAIN


def test_a_file_that_is_there_in_an_older_format_is_not_missing():
    message = "File not found: filepath=./m.keras. Please ensure the file is an accessible `.keras` zip file."
    assert ended_by("ValueError", message, consulted=("/project/m.keras",))[0].script_fault is None


def test_no_data_is_the_scripts_only_with_a_search_that_found_nothing():
    message = "need at least one array to concatenate"
    trial, _ = ended_by("ValueError", message, not_found=("/project/shards/*.npy",))
    assert (trial.script_fault, trial.causes[0].evidence) == (
        ScriptFault.CERTAIN,
        ("nothing matches /project/shards/*.npy",),
    )
    assert ended_by("ValueError", message)[0].script_fault is None
    assert ended_by("ValueError", "bad argument", not_found=("/project/checkpoints/*",))[0].script_fault is None


@pytest.mark.parametrize("message", ["[Errno 18] Invalid cross-device link: '/tmp/a' -> 'a'", "Read-only file system"])
def test_what_the_isolation_refuses_is_held_against_nothing(message):
    trial, _ = ended_by("OSError", message)
    assert (trial.outcome, trial.script_fault, trial.causes) == (Outcome.SKIPPED, None, ())


def test_a_file_that_keras_unpacks_elsewhere_in_another_version_is_not_the_scripts_fault():
    assert ended_by("NotFoundError", "Could not find directory /home/ana/.keras/datasets/cats")[0].script_fault is None
