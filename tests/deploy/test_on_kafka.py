"""An operator's day on a real broker: default ports, a reload, `inspect`, and a rollback."""

import re
import signal

from termsieve.daemon.process.settings import STATUS_DEFAULT
from tests.support.kafka_pipeline import QUICK, Pipeline
from tests.support.kafka_records import reviews
from tests.support.kafka_topics import Topics
from tests.support.piped import fetch


def page_of(pipeline, replica):
    found = r"status page at http://(127\.0\.0\.1):(\d+)/"
    host, port = pipeline.wait(lambda: re.search(found, replica.log), "the status page").groups()
    assert f"{host}:{port}" == STATUS_DEFAULT or "is taken, so this copy uses" in replica.log
    return int(port)


def test_look_change_and_roll_back(broker, tmp_path):
    (words := tmp_path / "words").write_text("")
    with Pipeline(Topics(broker), tmp_path, QUICK | {"stoplist.file": str(words)}) as pipeline:

        def inspect(*arguments):
            done = pipeline.call("inspect", *arguments)
            assert done.returncode == 0, done.stderr
            return done.stdout

        filtering = pipeline.start("--role=filter", "--set=status.listen=null")
        learning = pipeline.start("--role=learn", "--set=status.listen=null")
        ports = [page_of(pipeline, replica) for replica in (filtering, learning)]
        assert ports[0] != ports[1]
        good = pipeline.warm()["termsieve_model"]
        for port in ports:
            pipeline.wait(lambda port=port: "superb" in fetch(port, "/")[1], "the model's terms")

        # Only the learner is told, and no document comes to prompt it.
        pipeline.send(reviews(10, seed=1))
        pipeline.drain()
        words.write_text("worst")
        learning.process.send_signal(signal.SIGHUP)
        pipeline.wait(lambda: "Stopped:" in fetch(ports[0], "/try", b"text=worst")[1], "the list")
        assert pipeline.ask("the worst")["features"] == {}

        assert good in inspect()
        saved = tmp_path / "good.model"
        answer = inspect(good[:8], "--diff", "latest", "--save", saved)
        assert re.search(r"^restored +\d+ +.*\bworst\b", answer, re.M)
        assert "no file and no version" in pipeline.refusal("inspect", "nothing")

        assert [filtering.stop(), learning.stop()] == [0, 0]
        words.write_text("")
        pinned = pipeline.start("--model", saved)
        output = pipeline.ask("the worst")
        assert (output["termsieve_model"], list(output["features"])) == (good, ["worst"])
        assert pinned.metric("model_pinned") == 1
