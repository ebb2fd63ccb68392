import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_speechact.text import flag_foreign_sentences, is_foreign

FOREIGN = [
    "Pouvez-vous vérifier ?",
    "Envoyez-moi la facture avant vendredi.",
    "Kannst du mir bitte die Rechnung schicken?",
    "no puedo entrar en mi cuenta desde ayer",
    "Mi puoi mandare il file entro domani?",
    "Você pode me enviar o relatório amanhã?",
    "Kun je mij het bestand morgen sturen?",
    "Kan du skicka fakturan till mig i dag?",
    "Czy możesz wysłać mi ten plik?",
    "Bana dosyayı yarın gönderebilir misin?",
    "Bisa tolong kirim laporan itu besok?",
    "Der Server antwortet nicht, ich bekomme immer einen timeout.",
    "Пришлите мне журнал.",
    "У меня не работает docker после обновления",
    "请把日志发给我。",
    "你好",
    "ログを送ってもらえますか",
    "هل يمكنك إرسال الملف؟",
    "क्या आप फ़ाइल भेज सकते हैं?",
]
ENGLISH = [
    "",
    "ok",
    "lol nah bruh",
    "omw",
    "ya da man",
    "u gonna come 2 da party or wat",
    "👍",
    "¯\\_(ツ)_/¯",
    "lol (ノಠ益ಠ)ノ彡┻━┻",
    "c'est la vie",
    "hasta la vista baby",
    "José Núñez, São Paulo office",
    "Meet at Café de la Paix tomorrow?",
    "sudo du -sh /var/lib/os | sed -e s/de/la/",
    "der_x = des.pos + los_vec",
    "λ x, α β γ → Σ",
    'He said "je ne sais pas quoi faire de ma vie" yesterday',
    "What does ich habe keine Lust auf die Arbeit mean?",
    "Translate: Пришлите мне журнал до пятницы",
    "Getting `impossible de trouver le fichier dans ce dossier`",
    "Is 请把日志发给我 polite enough?",
]


@pytest.mark.parametrize("text", FOREIGN)
def test_is_foreign_accepts_other_languages(text):
    assert is_foreign(text)
    assert flag_foreign_sentences([text]) == [True]


@pytest.mark.parametrize("text", ENGLISH)
def test_is_foreign_rejects_english_and_undecidable_text(text):
    assert not is_foreign(text)


def test_flag_foreign_sentences_extends_message_language_to_short_sentences():
    assert flag_foreign_sentences(["Bonjour,", *FOREIGN[:2], "Merci."]) == [True] * 4
    assert flag_foreign_sentences(["Send it today.", "Merci."]) == [False, False]


@given(st.lists(st.sampled_from(FOREIGN), max_size=8), st.integers(0, 8))
def test_flag_foreign_sentences_keeps_english_in_mixed_message(sentences, index):
    english = "Could somebody send a copy by Friday?"
    sentences.insert(index, english)
    assert flag_foreign_sentences(sentences) == [sentence != english for sentence in sentences]
