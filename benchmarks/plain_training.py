"""The bundled network written plainly in PyTorch, with padded batches, as a peer for training."""

import time

import torch
from spacy.language import Language
from spacy.training import Example
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from spacy_speechact.model.torch_wrapper import get_module
from spacy_speechact.pipeline.targets import segment_example


class PlainTagger(nn.Module):
    def __init__(self, words: dict[str, int], head: dict[str, int]) -> None:
        super().__init__()
        lstm_options = {"bidirectional": True, "batch_first": True}
        self.embed = nn.Embedding(words["rows"], words["width"])
        self.words = nn.LSTM(words["width"], words["hidden_width"], **lstm_options)
        self.sentences = nn.LSTM(head["input_width"], head["hidden_width"], **lstm_options)
        self.emit = nn.Linear(2 * head["hidden_width"], head["labels"])
        self.crf = CRF(head["labels"], batch_first=True)
        self.drop = nn.Dropout(0.2)

    def forward(self, features: Tensor, sizes: list[int]) -> Tensor:
        """Return the loss of `(sentences, longest, features)`, with synthetic labels."""
        vectors = self.words(self.drop(self.embed(features).sum(2)))[0].amax(1)
        padded = pad_sequence(list(vectors.split(sizes)), batch_first=True)
        mask = torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]
        emissions = self.emit(self.drop(self.sentences(self.drop(padded))[0]))
        return -self.crf(emissions, mask.long(), mask)


def measure_plain_training_rate(nlp: Language, batches: list[list[Example]]) -> float:
    """Return sentences a second. The tensors are made beforehand and are not timed."""
    encoder, head = nlp.get_pipe("speech_act").model.layers
    model = PlainTagger(get_module(encoder).settings, get_module(head).settings)
    optimizer = torch.optim.Adam(model.parameters())
    steps = []
    for batch in batches:
        conversations = [segment_example(example) for example in batch]
        lengths = [
            end - start
            for segmented in conversations
            for start, end in zip(segmented.starts, segmented.ends, strict=True)
        ]
        features = [torch.randint(model.embed.num_embeddings, (size, 4)) for size in lengths]
        steps.append((pad_sequence(features, batch_first=True), list(map(len, conversations))))
    start = time.perf_counter()
    for features, sizes in steps:
        optimizer.zero_grad()
        model(features, sizes).backward()
        optimizer.step()
    return sum(len(features) for features, _ in steps) / (time.perf_counter() - start)
