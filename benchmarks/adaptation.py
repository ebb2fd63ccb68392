"""What `speechact adapt` gains on LEDA with 10, 50 and all of its training conversations.

    python benchmarks/adaptation.py corpus/leda [--tune] [--unlabelled] [--source CORPUS.jsonl]

The scores are on the dev and test conversations; with `--tune`, on the training conversations
that were not sampled. `--unlabelled` also gives `adapt` the text of those.
"""

import argparse
import random
import resource
import statistics
import time
from pathlib import Path

from spacy_speechact import read
from spacy_speechact.evaluation.pipeline_scores import score_acts
from spacy_speechact.inference.loading import load_pipeline
from spacy_speechact.training.adaptation import adapt_pipeline

_TUNING_CONVERSATIONS = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", help="The starting pipeline; by default the bundled model.")
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--unlabelled", action="store_true")
    parser.add_argument("--source", type=Path, nargs="*", default=[])
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 50, 1000])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    training, source = list(read(options.corpus / "train.jsonl")), list(read(*options.source))
    test = list(read(options.corpus / "dev.jsonl", options.corpus / "test.jsonl"))
    print("| conversations | acts | macro-F1 | after | calibration error | after |", end="")
    print(" kept | fine-tuned | CPU seconds | gains | peak MB so far |")
    for size in options.sizes:
        size = min(size, len(training) - _TUNING_CONVERSATIONS * options.tune)
        runs = []
        for seed in range(options.seeds):
            shuffled = random.Random(seed).sample(training, len(training))
            labelled, rest = shuffled[:size], shuffled[size:]
            gold, nlp = rest if options.tune else test, load_pipeline(options.model)
            before, start = score_acts(nlp, gold), time.process_time()
            result = adapt_pipeline(
                nlp, labelled, unlabelled=rest * options.unlabelled, source=source, seed=seed
            )
            seconds, after = time.process_time() - start, score_acts(nlp, gold)
            act_count = sum(conversation.count_labelled() for conversation in labelled)
            keys = "macro_f1", "calibration_error"
            scores = [100 * scores[key] for key in keys for scores in (before, after)]
            runs.append((act_count, *scores, result.is_improved, result.is_fine_tuned, seconds))
        means = (f"{statistics.fmean(column):.1f}" for column in zip(*runs, strict=True))
        gains = " ".join(f"{run[2] - run[1]:+.1f}" for run in runs)
        peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print("", size, *means, gains, peak_megabytes, "", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
