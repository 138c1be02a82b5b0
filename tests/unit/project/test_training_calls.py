"""Reading from the source whether a program trains, and which `except` blocks stand around its training."""

import pytest

from builder.project.code.imports import Entries, read_code
from tests.support import write


def training_in(folder, script, **other_files):
    write(folder, {"train.py": script, **{f"{name}.py": text for name, text in other_files.items()}})
    return read_code(Entries(folder / "train.py"), [folder], []).training


@pytest.mark.parametrize(
    "script",
    [
        "net.fit(data, epochs=3)",
        "net.compile('sgd', 'mse')\nnet.fit(x, y)",
        "load_model('a.h5').fit(data)",
        "for batch in data: net.train_on_batch(*batch)",
        "def step():\n with tf.GradientTape(): pass\n optimizer.apply_gradients(pairs)\nstep()",
        "with tf.GradientTape(): pass\noptimizer.apply(gradients, weights)",
        "def main(): net.fit_generator(data)\nif __name__ == '__main__': app.run(main)",
        "class Job:\n def __init__(self): self.go()\n def go(self): self.net.fit(data, epochs=1)\nJob()",
        "def work(): net.fit(data, epochs=1)\nmultiprocessing.Process(target=work).start()",
    ],
)
def test_a_program_that_reaches_a_training_call_trains(script, tmp_path):
    assert training_in(tmp_path, script).present


@pytest.mark.parametrize(
    "script",
    [
        "def unused(): net.fit(data, epochs=3)\nnet.predict(x)",
        "net.compile('sgd', 'mse')\nscaler.fit(x)\nnet.predict(x)",
        "re.compile('a')\nforest.fit(x, y)",
        "session.run(optimizer.apply_gradients(pairs))",
        "def run(): net.fit(data, epochs=1)\nsubprocess.run(['ls'])",
        "net = load_model('a.h5')\nSVC().fit(net.predict(x), y)",
        "def train(): net.fit(data, epochs=1)\ndef load(train): print(train)\nload('a')",
        "class Job:\n def run(self): self.net.fit(data, epochs=1)\nJob()",
        "import helper",
    ],
)
def test_other_calls_are_not_training(script, tmp_path):
    helper = "if __name__ == '__main__': net.fit(data, epochs=1)"
    assert not training_in(tmp_path, script, helper=helper).present


def test_only_a_handler_of_errors_around_training_is_a_guard(tmp_path):
    script = """
        from helper import train
        try: net.load_weights("a.h5")
        except OSError: train()
        try: train()
        except KeyboardInterrupt: pass
        except Exception:
            print("gave up")
    """
    (guard,) = training_in(tmp_path, script, helper="def train(): net.fit(data, epochs=1)").guards
    assert (guard.file, guard.line, guard.tries_again) == (f"{tmp_path.name}/train.py", 7, False)


@pytest.mark.parametrize(
    "script",
    [
        "try: net.fit(data, epochs=1, workers=4)\nexcept TypeError: net.fit(data, epochs=1)",
        "for size in (512, 32):\n try:\n  net.fit(data, epochs=1)\n  break\n except MemoryError: pass",
        "def go():\n try: return net.fit(data, epochs=1)\n except TypeError: pass\n net.fit(other, epochs=1)",
        "while not done:\n try:\n  net.fit(data, epochs=1)\n  done = True\n except MemoryError: size //= 2",
        "try: net.fit(data, epochs=1)\nexcept ValueError: ok = False\nif not ok: net.fit(other, epochs=1)",
    ],
    ids=["fallback", "attempts", "after-the-block", "until-done", "flag"],
)
def test_a_guard_may_try_again(script, tmp_path):
    assert [guard.tries_again for guard in training_in(tmp_path, script).guards] == [True]


def test_a_helper_that_guards_something_other_than_what_it_is_given_has_no_guard(tmp_path):
    script = """
        def resume(work, path):
            try: load(path)
            except OSError: pass
            work()
        resume(lambda: net.fit(data, epochs=1), "a.h5")
    """
    assert training_in(tmp_path, script).guards == ()
