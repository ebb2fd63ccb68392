import json
import shutil
import sys
from datetime import datetime

import pyarrow.parquet
import pytest
lazy from pyspark.sql import SparkSession

from spacy_speechact.errors import SpeechActError
lazy from spacy_speechact.spark import label_messages

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java 17")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.session.timeZone": "Europe/Rome",
        # Smaller than a conversation, which must then be joined across batches.
        "spark.sql.execution.arrow.maxRecordsPerBatch": "2",
    }
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
        monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


def test_label_messages_matches_label_command_and_reports_errors(
    spark, speechact, sample_messages, tmp_path
):
    conversations = [
        {"id": name, "messages": [message | {"id": n} for n, message in enumerate(messages)]}
        for name, messages in (("a", sample_messages * 4), ("b", sample_messages[1:]))
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, conversations)))
    speechact("label", tmp_path / "in.jsonl", "-o", tmp_path / "out.parquet")
    expected = pyarrow.parquet.read_table(tmp_path / "out.parquet").drop(["other_fields"])
    rows = [
        (conversation["id"], message["id"], message["author"], message["text"])
        for conversation in conversations
        for message in conversation["messages"]
    ]
    rows += [("null", 0, "x", None), ("huge", 0, "x", "word " * 999), (None, 0, "x", "Hi.")]
    messages = spark.createDataFrame(rows[::-1], "thread string, n int, author string, text string")
    result = label_messages(messages, conversation="thread", order="n", max_characters=2000)
    actual = [row.asDict() for row in result.collect()]
    errors = {row["conversation"]: error for row in actual if (error := row.pop("error"))}
    assert errors == {
        "null": 'message 1: "text" is required',
        "huge": "the conversation has more than 2,000 characters",
        None: "1 messages have no conversation id",
    }
    actual = sorted((row for row in actual if row["text"]), key=lambda row: row["conversation"])
    assert actual == [pytest.approx(row, abs=2e-4) for row in expected.to_pylist()]


@pytest.mark.parametrize("command", ["questions", "actions", "waiting"])
def test_label_messages_matches_item_commands(spark, speechact, tmp_path, command):
    posts = [
        ("ann", "How do I export a table to CSV?", None),
        ("bo", "Use the export button. Please send me the table by Friday.", "m0"),
        ("cy", "Is there a size limit for uploads?", "m0"),
    ]
    messages = [
        {"id": f"m{n}", "author": author, "text": text, "reply_to": parent}
        | {"time": f"2024-03-0{n + 1}T09:00:00+01:00"}
        for n, (author, text, parent) in enumerate(posts)
    ]
    record = {"id": "t", "title": "Export", "messages": messages}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    speechact(command, tmp_path / "in.jsonl", "-o", tmp_path / "out.parquet")
    expected = pyarrow.parquet.read_table(tmp_path / "out.parquet").drop(["other_fields"])
    rows = [
        message | {"time": datetime.fromisoformat(message["time"]), "conversation": "t"}
        for message in messages
    ]
    frame = spark.createDataFrame([row | {"subject": "Export"} for row in rows])
    columns = {"order": "time", "id": "id", "time": "time", "reply_to": "reply_to"}
    result = label_messages(frame, records=command, title="subject", **columns)
    assert expected.num_rows
    assert [row.asDict() for row in result.collect()] == [
        pytest.approx(row | {"error": None}, abs=2e-4) for row in expected.to_pylist()
    ]


def test_label_messages_rejects_unknown_record_type():
    with pytest.raises(SpeechActError, match="got 'threads'"):
        label_messages(None, records="threads")
