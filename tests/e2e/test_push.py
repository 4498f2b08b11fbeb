"""`record --push`, against a server of our own."""
import gzip
import json
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from controlled import phases, series, service
from external import conda
from harness import profiler, refusal, run
from receiver import receiver
from recording import EVERY_FAULT, paced, wait_until


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def test_each_interval_is_sent_with_names_labels_and_credentials():
    Path("headers").write_text("\ufeffAuthorization: Bearer s3cret\r\n\r\nX-Scope-OrgID: 7\r\n")
    with receiver() as (url, requests), \
            service("--push", url, "--label", "service_name=shop", "--label", "zone=a b&c",
                    "--push-headers", "headers") as server:
        server.work("jit", 10)
        server.tell("snapshot")
        server.work("third", 10)
        said = server.stop()
    assert "Sent 2 profiles" in said and "s3cret" not in said and not list(Path().glob("perf.*"))
    first, second = (gzip.decompress(request.body) for request in requests)
    assert b"jit_0" in first and b"third" not in first
    assert b"third" in second and b"jit_0" not in second
    address = urlsplit(requests[0].path)
    query = {key: value for key, [value] in parse_qs(address.query).items()}
    assert (address.path, query["format"]) == ("/ingest", "pprof")
    assert query["name"].startswith("shop{zone=a b&c,hostname=")
    assert time.time() - 300 < int(query["from"]) < int(query["until"]) < time.time() + 2
    assert requests[0].headers["Authorization"] == "Bearer s3cret"
    assert requests[0].headers["X-Scope-OrgID"] == "7"


def test_a_busy_server_is_tried_again_when_it_says_and_a_refusal_is_counted():
    with receiver((429, {"Retry-After": "2"}), (200, {}), (401, {})) as (url, requests), \
            service("--push", url) as server:
        server.work("first", 10)
        server.tell("snapshot")
        wait_until(lambda: len(requests) == 2)
        server.work("second", 10)
        said = server.stop()
    assert requests[0].body == requests[1].body and requests[1].time - requests[0].time >= 2
    assert "status 401" in said and "1 of 2 profiles were dropped" in said


def test_a_server_that_hangs_holds_up_nothing():
    with receiver(None) as (url, requests), service("--push", url, "-o", "perf.data") as server:
        for what in ("first", "second"):
            server.work(what, 10)
            server.tell("snapshot")
        server.work("third", 10)
        assert "3 of 3 profiles were dropped" in server.stop()
    assert len(requests) == 1 and phases("-i", series()[1]) == {"second": 10}


@pytest.mark.extended
def test_certificates_are_verified(monkeypatch):
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
        "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem")
    Path("both.pem").write_text(Path("key.pem").read_text() + Path("cert.pem").read_text())
    with receiver(certificate="both.pem") as (url, requests):
        command = ("record", *EVERY_FAULT, "--push", url, paced(), "touch", 5)
        assert "certificate" in profiler(*command).stderr and not requests
        monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
        profiler(*command)
    assert len(requests) == 1


DECODE = """
import sys
from google.protobuf.json_format import MessageToJson
from opentelemetry.proto.collector.profiles.v1development import profiles_service_pb2 as service
print(MessageToJson(service.ExportProfilesServiceRequest.FromString(sys.stdin.buffer.read())))
"""


@pytest.mark.extended
def test_opentelemetry_s_own_definitions_decode_what_is_sent():
    with receiver() as (url, requests):
        profiler("record", *EVERY_FAULT, "--push", f"{url}/v1development/profiles", "--label",
                 "zone=a,b", "--push-lines", paced(), "touch", 40)
    [request] = requests
    assert request.headers["Content-Type"] == "application/x-protobuf"
    python = conda("python=3.12", "opentelemetry-proto=1.45") / "bin/python"
    message = json.loads(run(python, "-c", DECODE, input=gzip.decompress(request.body),
                             text=False).stdout)
    tables, [resource] = message["dictionary"], message["resourceProfiles"]
    strings = tables["stringTable"]
    assert len(tables) == 7 and not any(table[0] for table in tables.values())
    labels = {pair["key"]: pair["value"]["stringValue"]
              for pair in resource["resource"]["attributes"]}
    assert (labels["service.name"], labels["zone"]) == ("paced", "a,b")

    def names(sample):
        return [strings[tables["functionTable"][line["functionIndex"]]["nameStrindex"]]
                for index in tables["stackTable"][sample["stackIndex"]]["locationIndices"]
                for line in tables["locationTable"][index].get("lines", [])]

    [profile] = resource["scopeProfiles"][0]["profiles"]
    [sample] = [sample for sample in profile["samples"] if names(sample)[:1] == ["touch"]]
    assert sample["values"] == ["40"] and "main" in names(sample)
    assert any(text.endswith("paced.c") for text in strings)
    thread = tables["attributeTable"][sample["attributeIndices"][0]]
    assert (strings[thread["keyStrindex"]], thread["value"]) == \
        ("thread.name", {"stringValue": "paced"})
    assert strings[profile["sampleType"]["unitStrindex"]] == "count"
    assert abs(int(profile["timeUnixNano"]) / 1e9 - time.time()) < 1000


@pytest.mark.parametrize("host, flags, message", [
    ("ftp://{}", [], "http://"),
    ("http://me:s3cret@{}", [], "--push-headers"),
    ("http://{}", ["--label", "zone"], "KEY=VALUE"),
    ("http://{}", ["--label", "a=1,b=2"], "one --label for each"),
    ("http://{}", ["--label", "a=1", "--label", "a=2"], "twice"),
    ("http://{}", ["--push-headers", "token"], "must be a header"),
    ("http://{}", ["--heap"], "one file"),
], ids=str)
def test_refusals(host, flags, message):
    Path("token").write_text("s3cret")
    with receiver() as (url, requests):
        said = refusal("record", "--push", host.format(urlsplit(url).netloc), *flags, "true")
    assert message in said and "s3cret" not in said and not requests
