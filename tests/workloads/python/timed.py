"""timed.py ROUNDS: prints the seconds that so much call-heavy work takes, 22 frames deep."""
import sys
import time


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def work():
    began = time.perf_counter()
    for _ in range(int(sys.argv[1])):
        fibonacci(10)
    print(time.perf_counter() - began)


def layer(inner):
    """Each has code of its own, as the layers of a framework do."""
    return eval("lambda: inner()", {"inner": inner})


for _ in range(14):
    work = layer(work)
work()
