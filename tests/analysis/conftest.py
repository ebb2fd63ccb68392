import pytest

from spacy_speechact import Conversation


@pytest.fixture(scope="session")
def build_marked():
    """Build a conversation with provided marks, so that a test depends on no model.

    A message is (author, *parts). A part is a dictionary of message fields, or a sentence as
    (fine_act, text) or (fine_act, text, marks). In marks, a link is (message, sentence) indices.
    Message N is sent N hours after 09:00 on Monday 2 March 2026.
    """

    def build_link(index):
        return {"message": f"m{index[0]}", "sentence": index[1]}

    def build_sentence(start, fine_act, text, marks=None):
        sentence = {"start": start, "end": start + len(text), "fine_act": fine_act, "answers": []}
        for name, value in (marks or {}).items():
            if name in ("answers", "resolves"):
                value = [build_link(value)]
            sentence[name] = build_link(value) if name == "same_item" else value
        return sentence

    def build(*posts, **fields):
        messages = []
        for index, (author, *parts) in enumerate(posts):
            time = f"2026-03-{2 + (9 + index) // 24 % 27:02}T{(9 + index) % 24:02}:00:00Z"
            message = {"id": f"m{index}", "author": author, "time": time, "text": ""}
            sentences = []
            for part in parts:
                if isinstance(part, dict):
                    message |= part
                else:
                    sentences.append(build_sentence(len(message["text"]), *part))
                    message["text"] += part[1] + " "
            messages.append(message | {"sentences": sentences})
        return Conversation.from_dict({"id": "c", "title": "Budget", "messages": messages} | fields)

    return build
