"""Train the MLP that picks a request's assignee among the candidates that rules propose.

python scripts/train_assignees.py corpus/bundled spacy_speechact/pretrained/assignees.safetensors
"""

from collections.abc import Iterator
from pathlib import Path

import safetensors.torch
import torch
import typer
from torch.nn.utils.rnn import pad_sequence

from spacy_speechact import Conversation, read
from spacy_speechact.data.links import REQUEST
from spacy_speechact.linker.assignees import AssigneeFinder

_HIDDEN_WIDTH = 48
_STEPS = 1500
_BATCH_SIZE = 128


def collect_requests(conversation: Conversation) -> Iterator[tuple[torch.Tensor, int]]:
    """Yield each request's candidate features and the index of its assignee.

    Where the assignee is no candidate, the target is the first candidate, nobody.
    """
    finder = AssigneeFinder(conversation)
    for message_index, message in enumerate(conversation.messages):
        for sentence in message.sentences:
            if REQUEST in (sentence.fine_act, sentence.second_act) and not sentence.untracked:
                candidates, features = finder.describe_candidates(
                    message_index, sentence.start, sentence.end
                )
                name = sentence.assignee and sentence.assignee.removeprefix("@")
                yield (
                    torch.from_numpy(features),
                    candidates.index(name) if name in candidates else 0,
                )


def train_assignees(corpus: Path, output: Path, seed: int = 0) -> None:
    torch.manual_seed(seed)
    conversations = read(*sorted(corpus.glob("items/*.jsonl")))
    rows, indices = zip(*(row for c in conversations for row in collect_requests(c)), strict=True)
    features, targets = pad_sequence(list(rows), batch_first=True), torch.tensor(indices)
    hidden = torch.nn.Linear(features.shape[-1], _HIDDEN_WIDTH)
    scorer = torch.nn.Linear(_HIDDEN_WIDTH, 1, bias=False)
    network = torch.nn.Sequential(hidden, torch.nn.ReLU(), torch.nn.Dropout(0.3), scorer)
    optimizer = torch.optim.AdamW(network.parameters(), 0.01, weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, _STEPS)
    for _ in range(_STEPS):
        batch = torch.randint(len(targets), (_BATCH_SIZE,))
        scores = network(features[batch])[..., 0].masked_fill(~features[batch].any(-1), -1e4)
        torch.nn.functional.cross_entropy(scores, targets[batch]).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    weights = {
        "hidden_weight": hidden.weight.T.contiguous(),
        "hidden_bias": hidden.bias,
        "output_weight": scorer.weight[0],
    }
    output.write_bytes(safetensors.torch.save(weights))


if __name__ == "__main__":
    typer.run(train_assignees)
