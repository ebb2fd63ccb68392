import pytest
import spacy
import srsly

from spacy_speechact import ModelError
from spacy_speechact.evaluation.pipeline_scores import evaluate_pipeline
from spacy_speechact.model.safe_hf_shim import check_saved_transformer
from spacy_speechact.training.corpus import make_example
from spacy_speechact.training.optimizers import create_adam


def test_transformer_encoder_trains_saves_and_loads(
    small_bert, make_synthetic_conversations, tmp_path
):
    encoder = {"@architectures": "spacy_speechact.TransformerEncoder.v1", "name": small_bert}
    encoder["frozen_layers"] = 1
    model = {"@architectures": "spacy_speechact.Tagger.v1", "encoder": encoder, "hidden_width": 16}
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("speech_act", config={"model": model})
    examples = [make_example(nlp, c) for c in make_synthetic_conversations(12)]
    nlp.initialize(lambda: examples)
    layers = pipe.model.layers[0].layers[0].transformer.encoder.layer
    weights = [layer.output.dense.weight for layer in layers]
    before = [weight.detach().clone() for weight in weights]
    optimizer = create_adam(0.01)
    for _ in range(40):
        nlp.update(examples, sgd=optimizer)
    assert [new.equal(old) for new, old in zip(weights, before, strict=True)] == [True, False]
    nlp.to_disk(tmp_path / "model")
    loaded = spacy.load(tmp_path / "model")
    assert evaluate_pipeline(loaded, make_synthetic_conversations(5, seed=1))["accuracy"] > 0.9
    doc = loaded("Bring the soup. " * 300)
    assert len(doc.spans["speech_acts"]) == 300


@pytest.mark.parametrize(
    "tokenizer", [{"kwargs": {"trust_remote_code": True}}, {"../x.json": b""}, {"code.py": b""}]
)
def test_check_saved_transformer_rejects_remote_code(tokenizer):
    saved = {"config": {}, "_init_tokenizer_config": {}, "_init_transformer_config": {}}
    with pytest.raises(ModelError, match="could run code"):
        check_saved_transformer(srsly.msgpack_dumps(saved | {"tokenizer": tokenizer}))
