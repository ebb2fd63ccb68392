import pytest


def get_rows(conversation):
    return [
        (message.id, message.author, message.reply_to, message.text)
        for message in conversation.messages
    ]


def test_webvtt_voices_and_interruptions(load):
    content = (
        "WEBVTT\n\nNOTE made up\n\n"
        "a\n00:01.000 --> 00:03.000\n<v Ann>Could you send\nthe Q&amp;A</v>\n\n"
        "00:02.000 --> 00:02.500 align:left\n<v.loud Bo><i>Yes.</i>\n\n"
        "00:03.000 --> 00:04.000\n<v Ann>notes?</v><v Cy>Note: I will.</v>\n"
    )
    (conversation,), _ = load("a", content)
    expected = [("Ann", "Could you send the Q&A notes?"), ("Bo", "Yes."), ("Cy", "Note: I will.")]
    assert [(message.author, message.text) for message in conversation.messages] == expected
    assert conversation.messages[1].time == "00:00:02.000"


def test_webvtt_from_zoom(load):
    cues = ["Ann (Ops): One", "Ann (Ops): thing: this.", "Bo: Fine."]
    blocks = [f"{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n{cue}" for n, cue in enumerate(cues)]
    (conversation,), (error,) = load("a.vtt", "\n\n".join(["WEBVTT", *blocks, "9\nno time"]))
    assert get_rows(conversation) == [
        (1, "Ann (Ops)", None, "One thing: this."),
        (2, "Bo", None, "Fine."),
    ]
    assert "line 15" in error


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        ("Ann: Can you|send it?|Bob: Yes.", [("Ann", "Can you send it?"), ("Bob", "Yes.")]),
        (
            "Ann: Can you|send|this: it?|Bob: Yes.|I will.|Note: soon.",
            [("Ann", "Can you send this: it?"), ("Bob", "Yes. I will. Note: soon.")],
        ),
        ("<v Ann>Can you|send it?|<v Bob>Yes.", [("Ann", "Can you send it?"), ("Bob", "Yes.")]),
        (">> ANN: Why?|Say.|>> So.|>> Oh.", [("ANN", "Why? Say."), (None, "So."), (None, "Oh.")]),
        ("We go|on to|Paris: a city.|Look.", [(None, "We go on to Paris: a city. Look.")]),
    ],
)
def test_webvtt_with_names_only_at_a_change_of_speaker(load, cues, expected):
    blocks = [f"00:0{n}.000 --> 00:0{n}.900\n{cue}" for n, cue in enumerate(cues.split("|"))]
    (conversation,), _ = load("a.vtt", "\n\n".join(["WEBVTT", *blocks]))
    assert [(message.author, message.text) for message in conversation.messages] == expected


def make_captions(*cues):
    blocks = [f"00:0{n}.000 --> 00:0{n}.900\n{cue}" for n, cue in enumerate(cues)]
    return "\n\n".join(["WEBVTT", *blocks])


@pytest.mark.parametrize("separator", ["\n\n", "\n", "\n \n\n"])
def test_srt_reads_speaker_changes_and_skips_sounds(load, separator):
    cues = ['{\\an8}<font color="red">Who has</font>', "the key?\n- I do.", "[door closes]"]
    blocks = [f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}" for n, cue in enumerate(cues, 1)]
    (conversation,), errors = load("talks/a.txt", separator.join(blocks))
    assert [row[3] for row in get_rows(conversation)] == ["Who has the key?", "I do."]
    assert conversation.messages[0].extra["cue_times"] == [[0, "00:00:01.000"], [8, "00:00:02.000"]]
    assert (conversation.title, conversation.extra, errors) == ("a.txt", {"kind": "transcript"}, [])


@pytest.mark.parametrize(
    "cues",
    [
        [
            " \nWe<00:00:00.100><c> met</c>",
            "We met\n ",
            "We met\non Monday.",
            "on Monday.\nWho pays?",
        ],
        ["We met", "We met\non Monday.", "We met\non Monday.\nWho pays?"],
        ["We", "We met", "We met on Monday.", "Who", "Who pays?"],
    ],
)
def test_rollup_captions_say_each_line_once(load, cues):
    (conversation,), errors = load("a.vtt", make_captions(*cues))
    assert (get_rows(conversation), errors) == (
        [(1, None, None, "We met on Monday. Who pays?")],
        [],
    )


def test_captions_keep_a_real_repetition(load):
    (conversation,), _ = load("a.vtt", make_captions("No.", "No.", "Not now."))
    assert conversation.messages[0].text == "No. No. Not now."


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Is it on the agenda that…", "Bo wrote?", "Is it on the agenda that Bo wrote?"),
        ("Can you send.", "the notes?", "Can you send the notes?"),
        ("Can you send the.", "Notes?", "Can you send the Notes?"),
        ("Can you send...", "...it?", "Can you send it?"),
        ("Let's see…", "Who is here?", "Let's see… Who is here?"),
        ("I did that.", "iPhones work.", "I did that. iPhones work."),
        ("it works.", "who is next?", "it works. who is next?"),
    ],
)
def test_captions_join_fragments_of_a_sentence(load, first, second, expected):
    (conversation,), _ = load("a.vtt", make_captions(f"<v Ann>{first}", f"<v Ann>{second}"))
    (message,) = conversation.messages
    assert message.text == expected
    assert message.text[message.extra["cue_times"][1][0] :] == second.lstrip(".")


def test_webvtt_reads_unpadded_times_and_unnamed_voices(load):
    content = (
        "WEBVTT\n\n0:0:0.0 --> 0:0:2.350\n<v Ida>Can you?</v>\n\n0:0:3.50 --> 0:0:5.7\n<v >Yes."
    )
    (conversation,), _ = load("a.vtt", content)
    actual = [(message.author, message.time) for message in conversation.messages]
    assert actual == [("Ida", "00:00:00.000"), (None, "00:00:03.050")]


@pytest.mark.parametrize(
    "cues",
    [
        "[Ann Lee] Is it up?|[Bo] Yes.",
        "[Ann Lee]: Is it up?|[Bo]: Yes.",
        "(Ann Lee)\nIs it up?|(Bo)\nYes.",
        "Ann Lee\nIs it up?|Bo\nYes.",
        "Ann Lee: Is it up?\nBo: Yes.",
        "Ann Lee: Is it\n\nup?|Bo: Yes.",
    ],
)
def test_srt_reads_each_speaker_style(load, cues):
    blocks = [f"00:00:0{n},000 --> 00:00:0{n},900\n{cue}" for n, cue in enumerate(cues.split("|"))]
    (conversation,), errors = load("a.srt", "\n\n".join(blocks))
    assert get_rows(conversation) == [(1, "Ann Lee", None, "Is it up?"), (2, "Bo", None, "Yes.")]
    assert not errors


def test_captions_read_text_on_the_timing_line(load):
    content = "[00:00.000 --> 00:03.000]  Is it up?\n[00:03.000 --> 00:05.000]  It is.\n"
    (conversation,), _ = load("a.txt", content)
    assert get_rows(conversation) == [(1, None, None, "Is it up? It is.")]


@pytest.mark.parametrize(
    "cues", ["WE ARE\nIN TOWN|AND SO\nARE THEY", "Hello Everyone\nand welcome|New York\nis cold"]
)
def test_srt_keeps_capitalised_first_lines_as_speech(load, cues):
    blocks = [f"00:00:0{n},000 --> 00:00:0{n},900\n{cue}" for n, cue in enumerate(cues.split("|"))]
    (conversation,), _ = load("a.srt", "\n\n".join(blocks))
    assert get_rows(conversation) == [(1, None, None, cues.replace("|", " ").replace("\n", " "))]
