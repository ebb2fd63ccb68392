from spacy_speechact.data.conversation import Answer
from spacy_speechact.evaluation.pipeline_scores import evaluate_pipeline
from spacy_speechact.writers.scores import format_scores


def test_links_are_scored_only_if_the_gold_has_them(linking_nlp, export_conversation):
    assert "answers" not in evaluate_pipeline(linking_nlp, [export_conversation])
    # No model would predict this link, so a score of 0 shows that the gold did not leak.
    export_conversation.messages[2].sentences[2].answers = [Answer("m1", 0)]
    scores = evaluate_pipeline(linking_nlp, iter([export_conversation]))
    assert scores["answers"]["links"] == {"p": 0, "r": 0, "f": 0, "support": 1}
    assert "items" not in scores["end_to_end"]
    assert "links, end to end" in format_scores(scores)


def test_items_are_scored_if_the_gold_has_their_marks(linking_nlp, export_conversation):
    export_conversation.messages[1].sentences[1].assignee = "nobody in this conversation"
    export_conversation.messages[2].sentences[0].due_text = "tonight"
    scores = evaluate_pipeline(linking_nlp, [export_conversation])
    items = scores["end_to_end"]["items"]
    assert items["action_items"] == {"p": 1, "r": 1, "f": 1, "support": 2}
    assert (items["assignees"]["f"], items["due_texts"]["f"]) == (0, 1)
    assert "calibration error of open_probability" in format_scores(scores)
