"""One small fault each. A fault edits the reply in place, or returns the text to send in its place."""

import json
import os
import signal
import subprocess
import sys
import time

ALL = []


def fault(code, mode="", interrupted=False):
    def register(function):
        function.code, function.mode, function.interrupted = code, mode, interrupted
        ALL.append(function)
        return function

    return register


def first(reply):
    return next(iter(reply["observations"].values()))


def metrics(reply):
    return first(reply)["measurement"]["metrics"]


def complain():
    print("the last words", file=sys.stderr, flush=True)


@fault("protocol.staleDigest")
def stale_digest(reply):
    reply["requestDigest"] = "0" * 64


@fault("protocol.staleDigest", "--measure")
def repeats_its_first_answer(reply, answers=[]):  # noqa: B006
    answers.append(json.dumps(reply))
    return answers[0]


@fault("protocol.identityChanged")
def changed_identity(reply):
    reply["implementation"] = {"id": "fake", "version": "2"}


@fault("protocol.identityChanged", "--measure")
def changed_identity_while_measuring(reply):
    changed_identity(reply)


@fault("protocol.version")
def other_version(reply):
    reply["formatVersion"] = 2


@fault("protocol.missingCase")
def missing_case(reply):
    reply["observations"].clear()


@fault("protocol.extraCase")
def extra_case(reply):
    reply["observations"]["s/other"] = {"status": "ok"}


@fault("protocol.repeatedKey")
def repeated_case(reply):
    return json.dumps(reply).replace('"observations": {', '"observations": {"s/a": {"status": "ok"}, ')


@fault("protocol.status")
def says_pass(reply):
    first(reply)["status"] = "pass"


@fault("protocol.shape")
def rejects_without_diagnostics(reply):
    first(reply)["status"] = "rejected"


@fault("protocol.shape")
def not_an_object(reply):
    return "[]"


@fault("protocol.trailingBytes")
def trailing_bytes(reply):
    return json.dumps(reply) + " done"


@fault("protocol.trailingBytes", "--measure")
def answers_twice(reply):
    return f"{json.dumps(reply)}\n{json.dumps(reply)}"


@fault("protocol.notJson")
def logs_to_stdout(reply):
    return "starting\n" + json.dumps(reply)


@fault("protocol.noReply")
def says_nothing(reply):
    return " "


@fault("protocol.notUtf8")
def latin_1(reply):
    return json.dumps(reply).replace("ok", "\udce9")


@fault("protocol.notUtf8")
def half_a_character(reply):
    first(reply)["value"] = "\ud800"


@fault("protocol.tooDeep")
def nests_deeply(reply):
    return json.dumps(reply).replace('"value": 1', '"value": ' + "[" * 300 + "]" * 300)


@fault("protocol.tooDeep")
def nests_without_end(reply):
    return "[" * 200_000


@fault("protocol.badNumber")
def endless_digits(reply):
    return json.dumps(reply).replace('"value": 1', '"value": ' + "9" * 5000)


@fault("protocol.shape", "--measure")
def no_measurement(reply):
    del first(reply)["measurement"]


@fault("protocol.missingMetric", "--measure")
def missing_metric(reply):
    metrics(reply).clear()


@fault("protocol.extraMetric", "--measure")
def extra_metric(reply):
    metrics(reply).append({"id": "other", "unit": "B", "value": 1})


@fault("protocol.repeatedMetric", "--measure")
def repeated_metric(reply):
    metrics(reply).append(metrics(reply)[0])


@fault("protocol.wrongUnit", "--measure")
def other_unit(reply):
    metrics(reply)[0]["unit"] = "ms/iteration"


@fault("protocol.wrongProfile", "--measure")
def other_profile(reply):
    first(reply)["measurement"]["profile"] = "any"


@fault("protocol.badNumber", "--measure")
def bare_nan(reply):
    metrics(reply)[0]["value"] = float("nan")


@fault("protocol.badNumber", "--measure")
def nan_as_text(reply):
    metrics(reply)[0]["value"] = "NaN"


@fault("protocol.badNumber", "--measure")
def negative(reply):
    metrics(reply)[0]["value"] = -1


@fault("protocol.shape", "--measure")
def boolean_reading(reply):
    metrics(reply)[0]["value"] = False


@fault("adapter.exitStatus")
def answers_and_fails(reply):
    print(json.dumps(reply), flush=True)
    complain()
    sys.exit(3)


@fault("adapter.killed", "--measure", interrupted=True)
def dies_mid_slice(reply):
    print(json.dumps(reply)[:40], end="", flush=True)
    complain()
    os.kill(os.getpid(), signal.SIGKILL)


@fault("limit.timeout", interrupted=True)
def hangs_with_children(reply):
    sleeper = [sys.executable, "-c", "import time; time.sleep(100)", os.environ["FAKE_LOG"]]
    subprocess.Popen(sleeper, env={})
    subprocess.Popen(sleeper, start_new_session=True)
    complain()
    time.sleep(100)


@fault("limit.timeout", interrupted=True)
def never_reads(reply):
    complain()
    time.sleep(100)


@fault("limit.output", interrupted=True)
def floods_stdout(reply):
    complain()
    while True:
        os.write(1, b"x" * 65536)


@fault("limit.output", "--measure", interrupted=True)
def floods_stderr(reply):
    while True:
        os.write(2, b"the last words\n" * 4096)


@fault("limit.memory", interrupted=True)
def eats_memory(reply):
    complain()
    held = b"x" * (200 << 20)
    time.sleep(100)
    return held


def leaves_a_child(reply):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)", os.environ["FAKE_LOG"]])


def announces_and_dawdles(reply):
    for name in reply["observations"]:
        print(f"perfgate-case: {name}", file=sys.stderr, flush=True)
        time.sleep(100 if name == "s/stuck" else 0.6)


def tells_secrets(reply):
    first(reply)["stdout"] = first(reply)["evidence"] = f"token {os.environ['DEPLOY_TOKEN']}"


def dies_telling_secrets(reply):
    sys.exit(f"cannot reach {os.environ['DATABASE_URL']} from {os.getcwd()}")  # noqa: PTH109


leaves_a_child.mode = announces_and_dawdles.mode = tells_secrets.mode = dies_telling_secrets.mode = ""
