"""The inputs of the speed benchmark: unlabelled conversations from every source in turn."""

from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from spacy_speechact import Conversation, read
from spacy_speechact.text import own_words, split_sentences


def sample_conversations(data: Path, sentences: int) -> list[Conversation]:
    sources = [read(path) for path in sorted((data / "unlabelled").glob("*.jsonl.xz"))]
    conversations = []
    for conversation in filter(None, chain.from_iterable(zip_longest(*sources))):
        conversations.append(conversation)
        sentences -= len(extract_sentence_texts([conversation]))
        if sentences <= 0:
            return conversations
    raise SystemExit(f"{data} has too few unlabelled sentences")


def extract_sentence_texts(conversations: list[Conversation]) -> list[str]:
    return [
        message.text[start:end]
        for conversation in conversations
        for message in conversation.messages
        for passage in own_words(message.text)
        for start, end in split_sentences(message.text, *passage)
    ]


def join_conversations(conversations: list[Conversation]) -> Conversation:
    messages = (message for conversation in conversations for message in conversation.messages)
    return Conversation([replace(item, id=n, reply_to=None) for n, item in enumerate(messages)])


def format_mbox(conversations: list[Conversation]) -> str:
    mails = []
    for thread_id, conversation in enumerate(conversations):
        for index, message in enumerate(conversation.messages):
            parent = f"In-Reply-To: <{thread_id}.{index - 1}@example.org>\n" if index else ""
            body = message.text.replace("\nFrom ", "\n>From ")
            mails.append(
                "From list@example.org Mon Jan  6 10:00:00 2025\n"
                f"From: {message.author} <{message.author}@example.org>\n"
                "Date: Mon, 6 Jan 2025 10:00:00 +0000\n"
                f"Subject: Thread {thread_id}\nMessage-ID: <{thread_id}.{index}@example.org>\n"
                f"{parent}Content-Type: text/plain; charset=utf-8\n\n{body}\n\n"
            )
    return "".join(mails)
