import pytest

TURNS = [
    ("Mira Holt", "0:03", "When does the lease begin?"),
    ("Tomas", "0:11", "In March. I'll book the movers."),
    ("Speaker 3", "1:24", "Who is telling the post office?"),
]


def get_turns(conversation):
    return [(message.author, message.text) for message in conversation.messages]


@pytest.mark.parametrize(
    "layout",
    [
        "{name}  {time}  \n{text}\n",
        "{name} ({time}):\n{text}\n",
        "{name} [{time}]: {text}",
        "[{name}] 00:0{time}\n{text}\n",
        "[00:0{time}] {name}: {text}",
        "@{time} - {name}\n{text}",
        "{time}\n{name}: {text}",
        "{name}\n{time}\n{text}\n",
        "{time}\n{name}\n{text}",
        "00:0{time} {name}\n{text}",
        "{name} {time} {text}",
        "{name}: ({time})\n{text}\n",
        "{name}:  [00:0{time}] {text}",
        "[{time} - 9:59] {name}: {text}",
        "### 00:0{time}\n\n**{name}:** {text}\n",
        "[{name}]: {text}",
        "{name}: {text}",
        "**{name}:** {text}\n",
    ],
)
def test_transcript_reads_each_layout(load, layout):
    content = "\n".join(
        layout.format(name=name, time=time, text=text) for name, time, text in TURNS
    )
    (conversation,), errors = load("a.txt", content)
    assert (get_turns(conversation), errors) == ([(name, text) for name, _, text in TURNS], [])
    assert conversation.messages[2].time == ("00:01:24.000" if "time" in layout else None)


def test_transcript_keeps_preamble_and_labels_as_text(load):
    content = "The team met.\nDate: 3 May\n\nANN: Ready?\nNote: we start.\nBo: Yes.\nAnn: Good."
    (conversation,), _ = load("a.txt", content)
    assert get_turns(conversation) == [
        (None, "The team met.\nDate: 3 May"),
        ("ANN", "Ready?\nNote: we start."),
        ("Bo", "Yes."),
        ("ANN", "Good."),
    ]


def test_transcript_reads_lower_case_nicknames(load):
    (conversation,), _ = load("a.txt", "ann: is it up?\nbo: yes\nann: thanks")
    assert [author for author, _ in get_turns(conversation)] == ["ann", "bo", "ann"]


@pytest.mark.parametrize(
    "content",
    [
        "Note: can you sign this?\nWarning: I leave at five.\nNote: bring your pen.",
        "Expected: I see a page.\nActual: I see nothing. Why?",
        "Apple: A fruit.\nLeek: A vegetable.\nApple: Also a company.",
        "Kitchen: can you fix the tap?\nGarden: I mowed it.",
        "Colour: red\nSize: 4\n\nColour: blue\nSize: 5",
        "Files: a\nLicense: MIT\n"
        + " It is provided as is, and you may copy it.\n" * 40
        + "Files: b",
        "Welcome 9:00\nWe have coffee.\nLunch 12:30\nYou bring your own.",
        "00:00 Intro\nWe say hello.\n01:20 Setup\nYou install it.",
        "John 3:16 For we know.\nMark 4:2 And you hear.\nJohn 5:1 Then I went.",
        "13/03/2024, 14:05:01: worker: started\n13/03/2024, 14:05:02: db: done",
        "Intro 0:00\nVerse 1:20\nChorus 2:10",
        "Can you read this exchange?\nAnn: Is it up?\nBo: Yes.\nAnn: Thanks.",
        "Dear Ann: Can you come?\nIt starts at noon.",
        "Here is the plan: we meet at ten.\nHere is why: you asked.",
        "2026-11-16 10:00:00 - INFO: started\n2026-11-16 10:00:01 - ERROR: can you retry?",
        "[2026-11-16 10:00:00] app.ERROR: failed\n[2026-11-16 10:00:01] app.INFO: done",
        "10:00:00 INFO: Did you mean this?\n10:00:01 WARN: we retry\n10:00:02 INFO: ok",
    ],
)
def test_detection_leaves_other_text_as_one_message(load, content):
    (conversation,), _ = load("a.txt", content)
    assert get_turns(conversation) == [(None, content)]


def test_format_forces_a_transcript(load):
    (conversation,), _ = load("a.txt", "Ann: Up.\nBo: Down.", format="transcript")
    assert get_turns(conversation) == [("Ann", "Up."), ("Bo", "Down.")]
    assert "no line starts a turn" in load("a.txt", "Prose.", format="transcript")[1][0]


@pytest.mark.parametrize(
    ("header", "footer"),
    [
        ("Sync\nSPEAKERS\nMira Holt, Tomas", "Transcribed by https://otter.ai"),
        ("Sync\n32m 10s\nHolt, Mira started transcription", "Bo Roe left the meeting"),
        (
            "Sync - Transcript\nThis editable transcript was computer generated.",
            "### Transcription ended after 00:02:00",
        ),
    ],
)
def test_transcript_excludes_program_text(load, caplog, header, footer):
    turns = [f"{name}   {time}\n{text}" for name, time, text in TURNS]
    (conversation,), _ = load("a.txt", "\n\n".join([header, *turns, footer]))
    assert get_turns(conversation) == [(name, text) for name, _, text in TURNS]
    assert "transcript header: 1" in caplog.text


@pytest.mark.parametrize(
    "name", ["Ann Price", "KIM Cy [EXT]", "Ann - Acme", "Ann's iPhone", "sam roe"]
)
def test_transcript_recognises_speaker_with_one_turn(load, name):
    content = "Mira: Is it up?\nTomas: Yes.\n" * 3 + f"{name}: Thanks."
    (conversation,), _ = load("a.txt", content)
    assert get_turns(conversation)[-1] == (name, "Thanks.")


def test_transcript_parses_12_hour_times(load):
    (conversation,), _ = load(
        "a.txt", "Ann  11:59 AM\nReady?\nBo  1:02 PM\nYes.\nAnn  1:03 PM\nOK."
    )
    assert [message.time[:5] for message in conversation.messages] == ["11:59", "13:02", "13:03"]


def test_irc_log_is_refused_by_name(load):
    conversations, (error,) = load("a.txt", "[10:01] <ann> is it up?\n[10:02] <bo> yes\n")
    assert not conversations and "an IRC log" in error
