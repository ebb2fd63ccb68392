import numpy as np
import pytest
import spacy
from spacy.util import fix_random_seed

from spacy_speechact.doc import make_doc, segment_doc
from spacy_speechact.evaluation.pipeline_scores import evaluate_pipeline
from spacy_speechact.kernels.kernel_sum import KernelSum, ReferenceSet
from spacy_speechact.kernels.sentence_kernels import NgramKernel, TreeKernel
from spacy_speechact.model.kernel_projection import EncoderKernel
from spacy_speechact.model.nystrom_encoder import build_nystrom_encoder
from spacy_speechact.model.windows import Batch, make_windows
from spacy_speechact.model.word_encoder import build_word_encoder
from spacy_speechact.training.corpus import create_parsed_corpus, make_example
from spacy_speechact.training.optimizers import create_adam


def test_nystrom_with_all_landmarks_reproduces_kernel(make_parser, make_dialogues):
    nlp = make_parser()
    conversations = [segment_doc(nlp(make_doc(nlp, dialogue))) for dialogue in make_dialogues(3)]
    parts = {
        "tree": TreeKernel(smoothed=False),
        "words": NgramKernel(gamma=1.0),
        "frozen": EncoderKernel(build_word_encoder(width=4, hidden_width=4, affix_rows=20)),
    }
    kernel = KernelSum(parts, {"tree": 2.0, "tree * words[-1]": 1.0, "frozen": 1.0})
    encoder = build_nystrom_encoder(kernel, scale=1.0).initialize(X=conversations)
    batch = Batch([window for segmented in conversations for window in make_windows(segmented)])
    vectors = encoder.predict(batch)
    samples = kernel.extract_features(
        [(segmented, row) for segmented in conversations for row in range(10)]
    )
    gram = ReferenceSet(kernel, samples, nlp.vocab).compare_samples(samples)
    assert np.allclose(np.diag(gram), 1)
    assert np.allclose(vectors @ vectors.T, gram, atol=1e-3)
    for _ in range(2):
        assert np.allclose(encoder(batch, is_train=True)[0], vectors, atol=1e-4)


@pytest.mark.parametrize("beside", [None, {"@architectures": "spacy_speechact.WordEncoder.v1"}])
def test_the_hybrid_learns_and_reloads(make_parser, make_dialogues, tmp_path, beside):
    fix_random_seed(0)
    nlp = make_parser()
    encoder = {
        "@architectures": "spacy_speechact.NystromEncoder.v1",
        "kernel": {"@misc": "spacy_speechact.KernelSum.v1"},
        "landmarks": 40,
        "beside": beside,
    }
    model = {"@architectures": "spacy_speechact.Tagger.v1", "encoder": encoder, "hidden_width": 16}
    nlp.add_pipe("speech_act", config={"model": model})
    corpus = create_parsed_corpus(
        lambda nlp: [make_example(nlp, dialogue) for dialogue in make_dialogues(8)]
    )
    examples = list(corpus(nlp))
    nlp.initialize(lambda: examples)
    optimizer = create_adam(0.03)
    for _ in range(20):
        nlp.update(examples, sgd=optimizer)
    unseen = make_dialogues(3, seed=1)
    scores = evaluate_pipeline(nlp, unseen)
    assert scores["accuracy"] == 1
    nlp.to_disk(tmp_path)
    assert evaluate_pipeline(spacy.load(tmp_path), unseen) == scores
