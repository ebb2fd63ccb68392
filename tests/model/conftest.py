import pytest
from thinc.api import fix_random_seed
lazy from transformers import BertConfig, BertModel, BertTokenizer


@pytest.fixture
def small_bert(tmp_path, make_synthetic_conversations):
    text = " ".join(m.text.lower() for c in make_synthetic_conversations(30) for m in c.messages)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "#", "|", ".", "!"]
    words += sorted({word.strip(".!") for word in text.split()})
    directory = tmp_path / "bert"
    fix_random_seed(0)
    vocabulary = {word: index for index, word in enumerate(words)}
    BertTokenizer(vocab=vocabulary, model_max_length=512).save_pretrained(directory)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    sizes |= {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    BertModel(BertConfig(vocab_size=len(words), num_hidden_layers=2, **sizes)).save_pretrained(
        directory
    )
    return str(directory)
