"""pymix.py ROUNDS: a fixed amount of mixed work for Debian's Python.

Each round handles a page of a web server's log. The interpreter is a real optimised binary without
frame pointers, and it loads several of these modules, and their libraries, with dlopen.
"""
import json
import re
import sqlite3
import sys
import zlib
from collections import Counter
from decimal import Decimal

LINES = 400
LINE = re.compile(r"(\S+) GET (/\S*) (\d{3}) ([\d.]+)")


def make_log(page):
    serials = (serial * 2654435761 % 2 ** 32 for serial in range(page * LINES, (page + 1) * LINES))
    return "\n".join(f"10.0.0.{n % 251} GET /item/{n} {404 if n % 7 else 200} {n % 997 / 13}"
                     for n in serials)


def count_nodes(depth):
    return 1 + count_nodes(depth - 1) + count_nodes(depth - 1) if depth else 1


def handle_page(page, database):
    requests = [(host, path, int(status), float(took))
                for host, path, status, took in LINE.findall(make_log(page))]
    requests.sort(key=lambda request: request[3])
    Counter(host for host, *_ in requests).most_common(5)
    sum(Decimal(status).sqrt() for _, _, status, _ in requests[:30])
    count_nodes(9)

    packed = zlib.compress(json.dumps(requests).encode())
    database.executemany("insert into requests values (?, ?, ?, ?)",
                         json.loads(zlib.decompress(packed)))
    database.execute("select status, avg(took) from requests group by status").fetchall()
    database.rollback()


def main():
    database = sqlite3.connect(":memory:")
    database.execute("create table requests (host, path, status, took)")
    for page in range(int(sys.argv[1])):
        handle_page(page, database)


main()
