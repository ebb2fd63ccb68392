# What `python -m spacy_speechact.experiments run` trains. Settings are overrides of the configs.

source: mrda
# A target is a directory with fold-1/ and fold-2/. Settings are tuned on the small ones.
small_targets: [bc3-acts, qatarliving]
large_targets: [leda]
# Corpora on which only H-LSTM-CRF and H-LSTM-CRF+ are trained.
others: [swda]
# Table 6's models, in the order in which they are run.
adapted_models: [h-lstm-crf, h-lstm, b-lstm, s-lstm]

titles:
  mrda: MRDA
  swda: Switchboard
  bc3-acts: BC3
  qatarliving: QatarLiving
  leda: LEDA

# Longer training for in-domain.cfg, which is sized for a few hundred sentences.
lengths:
  leda: {training.max_steps: 400, training.eval_frequency: 20, training.patience: 100}
  mrda: {training.max_steps: 440, training.eval_frequency: 55, training.patience: 0}
  swda: {training.max_steps: 3600, training.eval_frequency: 1800, training.patience: 0}

# The trial with the best mean dev score is used on every target.
trials:
  in-domain: &rates_and_dropouts
    - {vars.rate: 0.003, training.dropout: 0.3}
    - {vars.rate: 0.003, training.dropout: 0.5}
    - {vars.rate: 0.01, training.dropout: 0.3}
    - {vars.rate: 0.01, training.dropout: 0.5}
  random-vectors: *rates_and_dropouts
  fine-tune:
    - {vars.rate: 0.001, training.dropout: 0.3}
    - {vars.rate: 0.001, training.dropout: 0.5}
    - {vars.rate: 0.003, training.dropout: 0.3}
    - {vars.rate: 0.003, training.dropout: 0.5}
  merge:
    - {vars.rate: 0.001, vars.repeat: 1}
    - {vars.rate: 0.003, vars.repeat: 1}
    - {vars.rate: 0.001, vars.repeat: 10}
    - {vars.rate: 0.003, vars.repeat: 10}
    # Parts of meetings as short as the target's threads, and more of each.
    - vars.rate: 0.003
      vars.repeat: 30
      vars.source_part: 20
      training.batcher.size: 10
      training.max_steps: 200
  adversarial:
    - {vars.rate: 0.01, training.optimizer.@optimizers: spacy_speechact.MomentumSGD.v1}
    - {vars.rate: 0.1, training.optimizer.@optimizers: spacy_speechact.MomentumSGD.v1}
    - {vars.rate: 0.003, training.optimizer.@optimizers: spacy_speechact.Adam.v1}
    - {vars.rate: 0.01, training.optimizer.@optimizers: spacy_speechact.Adam.v1}
    # A weaker adversary than the paper's.
    - vars.rate: 0.003
      training.optimizer.@optimizers: spacy_speechact.Adam.v1
      training.before_update.scale: 0.1
    # As many target conversations as Fine-tune sees, and about as many source sentences.
    - vars.rate: 0.003
      training.optimizer.@optimizers: spacy_speechact.Adam.v1
      vars.source_part: 20
      training.batcher.size: 10
      training.max_steps: 200
