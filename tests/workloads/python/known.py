"""known.py LIBRARY SECONDS PART...: runs each part for so much CPU time.

Whatever a line calls is named on it, if only in a comment, so a stack can be checked against
this file. It must run on Python 3.9.
"""
import ctypes
import os
import signal
import sys
import threading
import time

native = ctypes.CDLL(sys.argv[1])
SECONDS = float(sys.argv[2])


def spin(count=2000):
    while count:
        count -= 1


class Parser:
    def __init__(self):
        spin(100)

    def feed(self):
        def größe():
            spin(200)
        größe()

        native.native_left(20000)

    @staticmethod
    def 解析():
        native.native_right(
            20000)


def calls():
    Parser().feed()  # __init__
    Parser.解析()


def numbers():
    for number in range(20):
        spin(100)
        yield number


def generators():
    sum(numbers())


async def leaf():
    spin()


async def request():
    await leaf()


def coroutines():
    try:
        request().send(None)
    except StopIteration:
        pass


@ctypes.CFUNCTYPE(None)
def called_back():
    native.native_right(200000)


def callbacks():
    native.native_relay(called_back)


def bulky():
    native.native_bulky(200000)


def hoard(kept=[]):
    kept.append(bytes(1 << 22))
    spin(100000)


def paced():
    until = time.thread_time() + 0.001
    while time.thread_time() < until:
        spin()
    time.sleep(0.002)


def descend(depth):
    descend(depth - 1) if depth else spin(200000)


def deep():
    descend(400)


def abyss():
    sys.setrecursionlimit(5000)
    descend(3000)


def compiled(names=iter(range(10**9))):
    """Each function is freed at once, and the next one takes its memory."""
    side, scope = ("left", "right")[next(names) % 2], {"native": native}
    exec(f"def {side[:4]}(): native.native_{side}(300000)", scope)
    scope.pop(side[:4])()


def measured(part):
    until = time.thread_time() + SECONDS
    while time.thread_time() < until:
        part()  # any part


def in_thread():
    measured(calls)


def in_child():
    measured(calls)


def threads():
    started = [threading.Thread(target=in_thread) for _ in range(2)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def processes():
    import multiprocessing
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=in_child)
        child.start()  # in_child
        child.join()


def deaf():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])
    measured(calls)


def pause():
    print("ready", flush=True)
    os.read(0, 1)


def pause_in_threads():
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    time.sleep(0.05)
    pause()


def main():
    for name in sys.argv[3:]:
        part = globals()[name]
        part() if part in (threads, processes, deaf, pause, pause_in_threads) else measured(part)


if __name__ == "__main__":
    main()
