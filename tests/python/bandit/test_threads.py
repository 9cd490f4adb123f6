"""A Bandit among threads, forks and signals. Its contexts are so wide that refits are long."""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from playing import IDS

import tailwise as tw

RNG = np.random.default_rng(0)
WIDE, REWARDS = RNG.normal(size=(100, 600)), RNG.normal(size=100)


def log_of(contexts):
    frame = pd.DataFrame(contexts).assign(action=RNG.choice(IDS, len(contexts)))
    return tw.read_log(frame.assign(reward=RNG.random(len(contexts))), context="all")


@contextlib.contextmanager
def meanwhile(work):
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def any_threads():
    before = tw.threads()
    yield
    tw.set_threads(before)


def test_a_seed_repeats_a_run_with_any_threads_and_across_saving(any_threads):
    def run(threads, between):
        tw.set_threads(threads)
        bandit, chances = tw.Bandit(seed=0), []
        for t in range(40):
            decision = bandit.choose(IDS[:2], WIDE[t])
            bandit.learn(decision, REWARDS[t])
            chances.append(decision.probability)
            bandit = between(bandit) if t % 13 == 7 else bandit
        return chances, bandit.to_bytes()

    assert run(1, lambda bandit: bandit) == run(3, lambda bandit: tw.from_bytes(bandit.to_bytes()))
    with pytest.raises(tw.InputError, match="number of threads is 0"):
        tw.set_threads(0)


def test_choosing_goes_on_while_another_thread_is_in_a_long_call():
    bandit, seen = tw.Bandit(seed=0), []
    batch = bandit.choose_many(IDS[:2], WIDE)
    with meanwhile(lambda: seen.append((bandit.choose(IDS[:2], WIDE[0]), bandit.learned)[1])):
        start = len(seen)
        bandit.learn_many(batch, REWARDS)
        assert seen[start:].count(0) > 100
    assert set(seen) <= {0, 100}


@pytest.mark.parametrize("is_abandoned", [False, True])
def test_rewards_that_come_during_a_fit_are_kept(is_abandoned):
    bandit, ids = tw.Bandit(seed=0), []

    def serve(rows):
        decision = bandit.choose(IDS)
        bandit.learn(decision, 1)
        ids.append(decision.id)
        bandit.learn_many(bandit.choose_many(IDS, [None] * 400_000), np.ones(400_000))
        if is_abandoned:
            raise KeyError

    with contextlib.suppress(KeyError):
        bandit.fit(log_of(np.empty((5000, 0))), progress=serve)
    assert bandit.learned == 400_001 + (0 if is_abandoned else 5000)
    assert bandit.choose(IDS).id not in ids


def test_a_fit_during_a_fit_is_kept():
    bandit, inner = tw.Bandit(seed=0), [log_of(np.empty((70, 0)))]
    bandit.fit(log_of(np.empty((5000, 0))), progress=lambda _: inner and bandit.fit(inner.pop()))
    assert bandit.learned == 5070


@pytest.mark.parametrize("call", ["learn_many", "fit", "choose_many", "rank"])
def test_an_interrupt_leaves_the_bandit_as_it_was(call):
    bandit = tw.Bandit(seed=0)
    contexts = RNG.normal(size=(3000, 1000))
    if call == "choose_many":
        bandit.learn_many(bandit.choose_many(IDS, WIDE[:3]), REWARDS[:3])
        arguments = list(range(3000)), contexts[:, :600]
    elif call == "rank":
        arguments = (list(range(15_000)),)
    elif call == "fit":
        arguments = (log_of(contexts),)
    else:
        arguments = bandit.choose_many(IDS, contexts), contexts[:, 0]
    before, previous = bandit.to_bytes(), signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            getattr(bandit, call)(*arguments)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert bandit.to_bytes() == before
    if call == "learn_many":
        bandit.learn(arguments[0][5], 1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_is_forked_at_any_moment_can_do_everything():
    bandit = tw.Bandit(seed=0)

    def child():
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(60)
        learned = bandit.learned
        bandit.learn_many(bandit.choose_many(IDS[:2], WIDE[:5]), REWARDS[:5])
        tw.Bandit().choose_many(IDS, np.ones((20_000, 1)))
        return tw.from_bytes(bandit.to_bytes()).summary().learned != learned + 5

    with meanwhile(lambda: bandit.learn(bandit.choose(IDS[:2], WIDE[0]), RNG.normal())):
        for _ in range(6):
            if (process := os.fork()) == 0:
                code = 1
                try:
                    code = child()
                finally:
                    os._exit(code)
            assert os.waitpid(process, 0)[1] == 0


def test_a_program_may_end_during_a_refit():
    program = """
import sys, threading, time, numpy as np, tailwise as tw
bandit, contexts = tw.Bandit(), np.random.default_rng(0).normal(size=(3000, 600))
arguments = bandit.choose_many(["a", "b"], contexts), contexts[:, 0]
class SlowToEnd:
    def __del__(self, sleep=time.sleep):
        sleep(0.4)
sys.modules["slow"] = SlowToEnd()
threading.Thread(target=bandit.learn_many, args=arguments, daemon=True).start()
time.sleep(0.3)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
