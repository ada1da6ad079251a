import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import liftmart
from liftmart.runs.delivery import message_of
from tests.project import SIMPLE, TWO_RATES
from tests.test_cli import call

SECRET = "s3cr3t-t0ken"


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.messages.append(body["message"])
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def chat(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Chat) as server:
        server.status, server.messages = 200, []
        monkeypatch.setenv("CHAT_URL", f"http://127.0.0.1:{server.server_port}/{SECRET}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


def configure(project, name="test", **words):
    experiment = SIMPLE["experiments"]["test"] | words
    project.configure(
        SIMPLE | {"notify": [{"url_from_env": "CHAT_URL"}], "experiments": {name: experiment}}
    )


def test_each_change_is_told_once_and_kept_whatever_fails(project, chat, caplog):
    def run(*options):
        done = call("run", "--config", project.config, *options)
        assert SECRET not in done.output + caplog.text
        return done

    caplog.set_level(logging.DEBUG)
    configure(project.derive("ledger.csv", TWO_RATES), owner="<!channel> @here")
    liftmart.lock(project.config)
    chat.status = 500
    done = run("--fail-on-harm")
    assert (done.exit_code, "Nothing was sent to CHAT_URL" in done.stderr) == (0, True)
    project.write("liftmart.yml", project.config.read_text() + "alpha: 7\n")
    assert run().exit_code == 2

    # New words rebuild nothing and break no lock. What could not be sent goes now, in one message.
    chat.status = 200
    configure(project, owner="growth", hypothesis="More is better")
    assert "not rebuilt: test" in run().stdout
    assert project.rows("select owner, hypothesis, state from experiments") == [
        ("growth", "More is better", "ended")
    ]
    [shipped, stopped] = chat.messages.pop().splitlines()
    assert shipped.startswith(
        "test (\u2039!channel\u203a \uff20here): Ship b. The metric y is better: 25.00% against the "
        "control's 20.00%, a lift of +25.0% (95% interval +6."
    )
    assert stopped.startswith("A run of liftmart.yml stopped.")
    run()
    assert chat.messages == []

    project.derive("ledger.csv", TWO_RATES.replace("250", "100"))
    published = project.database.read_bytes(), (project.folder / "report/index.html").read_bytes()
    done = run("--preview", "--fail-on-harm")
    assert (done.exit_code, "Do not ship b." in done.stdout, chat.messages) == (4, True, [])
    assert published == (
        project.database.read_bytes(),
        (project.folder / "report/index.html").read_bytes(),
    )

    assert run("--fail-on-harm").exit_code == 4
    [(reason,)] = project.rows("select reason from experiment_recommendations")
    assert chat.messages == [f"test (growth): Do not ship b. (It was: ship.) Alarm on y. {reason}"]
    assert project.rows(
        "select previous, recommendation from decision_history order by change_number"
    ) == [
        (None, "ship"),
        ("ship", "do_not_ship"),
    ]
    assert project.rows("select distinct status from run_history") == [("published",)]

    project.write("ledger.csv", "variant,z\na,1\n")
    assert run().exit_code == 2
    assert chat.messages[1].startswith("A run of liftmart.yml stopped.")
    assert SECRET.encode() not in project.database.read_bytes()


def test_a_message_stays_short_and_says_what_it_leaves_out():
    message = message_of([f"experiment {n}: " + "long " * 200 for n in range(200)])
    assert len(message) < 2000
    assert "experiment 199" in message
    assert message.endswith("And 196 more. See decision_history and run_history.")


def test_an_address_in_the_config_is_refused_and_not_repeated(project):
    project.configure(SIMPLE | {"notify": [{"url_from_env": f"https://chat.invalid/{SECRET}"}]})
    with pytest.raises(liftmart.InputError, match="name of an environment variable") as refusal:
        project.validate()
    assert SECRET not in str(refusal.value)
