import io
import zipfile

import pytest


def get_rows(conversations):
    messages = [message for conversation in conversations for message in conversation.messages]
    return [(message.author, message.time, message.text) for message in messages]


@pytest.mark.parametrize(
    "header",
    [
        "11/16/26, 6:41\u202fPM - ",
        "16/11/2026, 18:41 - ",
        "16/11/26, 6:41 p.\xa0m. - ",
        "16/11/2026 6:41 da tarde - ",
        "16/11/2026, 6:41 in the evening - ",
        "16.11.26, 6:41 abends - ",
        "16.11.2026 klo 18.41 - ",
        "16/11/2026 à 18:41 - ",
        "16-11-2026 18:41 - ",
        "2026-11-16, 18 h 41 - ",
        "2026/11/16 下午6:41 - ",
        "2026. 11. 16. 오후 6:41 - ",
        "١٦\u200f/١١\u200f/٢٠٢٦، ٦:٤١ م - ",
        "[11/16/26, 6:41:00\u202fPM] ",
        "[16.11.26, 18:41:00] ",
        "[2026-11-16 18:41:00] ",
        "[16/11/26 18.41.00] ",
        "[18:41, 16/11/2026] ",
        "18:41 16/11/26 - ",
        "16/11/2026, 18:41:00: ",
        "16/11/69 18:41 - ",
        "16/11/2569 BE, 18:41 - ",
        "16.11.26 г., 18:41 ч. - ",
    ],
)
def test_whatsapp_parses_locale_times(load, header):
    conversations, errors = load("a.txt", f"{header}Ann Lee: Ready?\nAt 5: go\n")
    assert get_rows(conversations) == [("Ann Lee", "2026-11-16T18:41:00", "Ready?\nAt 5: go")]
    assert not errors


@pytest.mark.parametrize(("clock", "expected"), [("12:05 AM", "00:05"), ("12:05 PM", "12:05")])
def test_whatsapp_parses_hour_twelve(load, clock, expected):
    ((_, time, _),) = get_rows(load("a.txt", f"1/13/26, {clock} - Ann: Hi")[0])
    assert time == f"2026-01-13T{expected}:00"


@pytest.mark.parametrize(
    ("later_date", "day_first", "expected"),
    [
        ("2/2/26", None, "1/2/26, 09:00"),
        ("2/2/26", True, "2026-02-01T09:00:00"),
        ("2/2/26", False, "2026-01-02T09:00:00"),
        ("13/2/26", None, "2026-02-01T09:00:00"),
        ("1/13/26", True, "2026-01-02T09:00:00"),
    ],
)
def test_whatsapp_resolves_date_order(load, caplog, later_date, day_first, expected):
    content = f"1/2/26, 09:00 - Ann: One\n{later_date}, 09:00 - Bo: Two\n"
    assert get_rows(load("a.txt", content, day_first=day_first)[0])[0][1] == expected
    assert ("--day-first" in caplog.text) == ("T" not in expected)


def test_whatsapp_android_keeps_only_speech(load, caplog):
    bodies = [
        'Ann created group "Trip: Rome"',
        "Ann: This message was deleted",
        "Ann: Diese Nachricht wurde gelöscht",
        "Ann: Missed voice call",
        "Bo: Cy.vcf (Datei angehängt)\nWer? <Diese Nachricht wurde bearbeitet.>",
        "Bo: <Medien ausgeschlossen>",
        "Bo: IMG-20261116-WA0001.jpg (Datei angehängt)\nIs this it?",
        "Bo: See notes.txt (second part) <This message was edited>",
        "\u202a+44 7700 900123\u202c: <3",
    ]
    conversations, _ = load("a.txt", "".join(f"16/11/26, 09:00 - {body}\n" for body in bodies))
    assert [(author, text) for author, _, text in get_rows(conversations)] == [
        ("Bo", "Wer?"),
        ("Bo", ""),
        ("Bo", "Is this it?"),
        ("Bo", "See notes.txt (second part)"),
        ("+44 7700 900123", "<3"),
    ]
    assert "event: 2" in caplog.text and "deleted: 2" in caplog.text


def test_whatsapp_reads_ios_archive(load):
    lines = [
        "[16.11.26, 09:00:00] Choir: \u200eNachrichten und Anrufe sind verschlüsselt.",
        "[16.11.26, 09:01:00] ~\u202fAnn: Who has it, @\u2068Bo\u2069? \u200e<Bearbeitet>",
        "16/11/26, 08:00 - Cy: pasted",
        "\u200e[16.11.26, 09:02:00] Bo: \u200eBild weggelassen",
        "\u200e[16.11.26, 09:03:00] Bo: Here \u200e<attached: 1-PHOTO.jpg>",
        "\u200e[16.11.26, 09:04:00] Bo: a.pdf • \u200e3 pages \u200edocument omitted",
        "[16.11.26, 09:05:00] Ann: Thanks \u200e<Diese Nachricht wurde bearbeitet.>",
    ]
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("_chat.txt", "\r\n".join(lines))
        archive.writestr("1-PHOTO.jpg", bytes(range(32)))
    (conversation,), errors = load("WhatsApp Chat - Choir.zip", buffer.getvalue())
    first, *others = [(message.author, message.text) for message in conversation.messages]
    assert first[0] == "Ann" and first[1].startswith("Who has it, @Bo?") and "pasted" in first[1]
    assert others == [("Bo", ""), ("Bo", "Here"), ("Bo", ""), ("Ann", "Thanks")]
    assert conversation.title.startswith("Choir: Who") and not errors


def test_whatsapp_reports_only_the_oversized_message(load):
    bodies = ["One", "word\n" * 500_000, "Two"]
    content = "".join(f"16/11/26, 09:00 - Ann: {body}\n" for body in bodies)
    conversations, (error,) = load("a.txt", content)
    assert [text for *_, text in get_rows(conversations)] == ["One", "Two"]
    assert "line 2: the limit" in error


@pytest.mark.parametrize(
    ("prefix", "body", "expected"),
    [
        ("", "Trip: Rome: \u200eMessages are encrypted.", []),
        ("", "Trip: \u200eAnn changed the group name to “Where to?”", []),
        ("", "Ann: \u200e@Bo please call", ["@Bo please call"]),
        ("\u200e", "Ann: \u200e<attached: 1-PHOTO.jpg>\nIs this it?", ["Is this it?"]),
        ("\u200e", "Ann: \u200e@Bo please look \u200eimage omitted", ["@Bo please look"]),
        ("\u200e", "Ann: plan.xlsx \u200edocument omitted", [""]),
    ],
)
def test_whatsapp_ios_separates_notices_from_speech(load, prefix, body, expected):
    conversations, _ = load("a.txt", f"{prefix}[16/11/26, 09:00:00] {body}\n")
    assert [text for *_, text in get_rows(conversations)] == expected
