"""Write the word lists of `text.language`: python scripts/build_language_words.py OUTPUT_FILE.

Requires `pip install wordfreq`.
"""

import argparse
import json
from pathlib import Path

lazy from wordfreq import get_frequency_dict, top_n_list

# wordfreq's languages in Latin script. Other scripts need no list.
LANGUAGES = "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi"
FOREIGN_WORD_COUNT, ENGLISH_WORD_COUNT = 3000, 12000
# The minimum frequency ratio by which a word belongs to one side.
FOREIGN_RATIO, ENGLISH_RATIO = 50, 3
SOURCE = (
    "Derived lazy from wordfreq 3.1.1 by Robyn Speer (https://github.com/rspeer/wordfreq), under "
    "CC BY-SA 4.0. Its sources include Wikipedia, OpenSubtitles, ParaCrawl, the Leeds Internet "
    "Corpus, Google Books Ngrams and the freely available SUBTLEX lists of Marc Brysbaert et al."
)


def select_words(language: str, word_count: int, others: list[str], ratio: float) -> str:
    """Return the frequent words of `language` that are `ratio` times rarer in all of `others`."""
    frequencies = get_frequency_dict(language, "small")
    other_frequencies = [
        get_frequency_dict(other, "best" if other == "en" else "small") for other in others
    ]
    words = (
        word
        for word in top_n_list(language, word_count, "small")
        if word.isalpha()
        and (len(word) > 1 or not word.isascii())
        and frequencies[word] >= ratio * max(other.get(word, 0) for other in other_frequencies)
    )
    return " ".join(sorted(words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_file", type=Path)
    languages = LANGUAGES.split()
    # Filipino text mixes in so much English that it would disqualify most English words.
    unmixed = [language for language in languages if language != "fil"]
    content = {
        "source": SOURCE,
        "english": select_words("en", ENGLISH_WORD_COUNT, unmixed, ENGLISH_RATIO),
        "foreign": {
            language: select_words(language, FOREIGN_WORD_COUNT, ["en"], FOREIGN_RATIO)
            for language in languages
        },
    }
    serialised = json.dumps(content, ensure_ascii=False, indent=1)
    parser.parse_args().output_file.write_text(serialised + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
