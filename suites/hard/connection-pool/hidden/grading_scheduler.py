"""Runs threads one at a time, in an order that a seed decides, on a clock that moves only when told to.

Importing it replaces the lock beneath `threading`, so conditions, events, semaphores and queues all follow.
"""
import _thread
import os
import queue
import random
import sys
import threading
import time

WATCHED = os.path.abspath("mailpool")
MAX_SWITCHES = 20_000
current = None


class Abandoned(BaseException):
    """Unwinds a thread whose scenario is over."""


def taken_lock():
    lock = _thread.allocate_lock()
    lock.acquire()
    return lock


class Task:
    def __init__(self, name):
        self.name, self.baton = name, taken_lock()
        self.ready, self.deadline = lambda: True, None
        self.done, self.value, self.error = False, None, None
        self.has_called = self.claims = False  # For the scenarios.


class Scheduler:
    def __init__(self, seed):
        global current
        current = self
        self.rng, self.baton = random.Random(seed), taken_lock()
        self.switch_chance = (0.03, 0.1, 0.3)[seed % 3]
        self.tasks, self.running, self.now, self.over = [], None, 1000.0, False

    def spawn(self, name, function):
        task = Task(name)

        def on_line(_frame, event, _arg):
            if event == "line":
                self.preempt()
            return on_line

        def body():
            task.baton.acquire()
            sys.settrace(lambda frame, *_: on_line if frame.f_code.co_filename.startswith(WATCHED) else None)
            try:
                task.value = function()
            except BaseException as error:
                task.error = error
            sys.settrace(None)
            task.done = True
            self.tasks.remove(task)
            self.baton.release()

        self.tasks.append(task)
        _thread.start_new_thread(body, ())
        return task

    def block(self, ready, timeout=None):
        task = self.running
        if not self.over:
            task.ready, task.deadline = ready, None if timeout is None else self.now + timeout
            self.baton.release()
            task.baton.acquire()
        if self.over:
            raise Abandoned()
        return ready()

    def preempt(self):
        if self.running and len(self.tasks) > 1 and self.rng.random() < self.switch_chance:
            self.block(lambda: True)

    def resume(self, task):
        self.running = task
        task.baton.release()
        self.baton.acquire()
        self.running = None

    def settle(self):
        """Runs until every thread has ended or is blocked."""
        for _ in range(MAX_SWITCHES):
            ready = [task for task in self.tasks if task.ready() or task.deadline is not None and task.deadline <= self.now]
            if not ready:
                return
            self.resume(self.rng.choice(ready))
        raise AssertionError("a thread spins instead of waiting")

    def abandon(self):
        self.over = True
        while self.tasks:
            self.resume(self.tasks[0])


class Lock:
    held = False

    def acquire(self, blocking=True, timeout=-1):
        if self.held and not (blocking and current.block(lambda: not self.held, None if timeout < 0 else timeout)):
            return False
        self.held = True
        return True

    def release(self):
        if not self.held:
            raise RuntimeError("release unlocked lock")
        self.held = False

    def locked(self):
        return self.held

    __enter__ = acquire

    def __exit__(self, *_):
        self.release()


def refuse_thread(_thread):
    raise AssertionError("the pool started a thread")


# Only one thread runs at a time, and handing over is far quicker on one core.
os.sched_setaffinity(0, {random.choice(sorted(os.sched_getaffinity(0)))})
threading.Lock = threading._allocate_lock = Lock
threading.RLock = threading._PyRLock
threading.Thread.start = refuse_thread
queue.SimpleQueue = queue._PySimpleQueue
time.monotonic = threading._time = queue.time = lambda: current.now if current else 0.0
time.sleep = lambda seconds: current.block(lambda: False, seconds) or None
